package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sm/heddle/store"
)

// tokenLifetime is how long tokens are believed without word from etcd, and so how long a
// revoked one can work on an SM that is cut off. It outlasts the election of a new leader.
const tokenLifetime = 10 * time.Second

// Tokens are those that the SMs of a fabric share, in one key. Each SM's operator.token stays
// its own, and is the way in while etcd is away. They are safe for concurrent use.
type Tokens struct {
	client      *clientv3.Client
	credentials *reloadable // nil for plain text
	key         string
	own         *store.Tokens
	log         *slog.Logger

	remembering sync.Mutex // held to write last
	last        atomic.Pointer[tokenReading]
}

// A tokenReading is the key as a quorum of etcd had it, no earlier than at.
type tokenReading struct {
	tokenRecord
	at time.Time
}

// OpenTokens does not wait for etcd. The tokens of the data folder are shared at each contact.
func OpenTokens(c Config, own *store.Tokens) (*Tokens, error) {
	client, secured, err := connect(c)
	if err != nil {
		return nil, err
	}
	t := &Tokens{
		client: client, credentials: secured, key: strings.TrimRight(cmp.Or(c.Prefix, DefaultPrefix), "/") + "/tokens",
		own: own, log: cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
	}
	t.last.Store(new(tokenReading))
	return t, nil
}

// Close ends the connection to etcd.
func (t *Tokens) Close() error { return t.client.Close() }

// Find returns the token that has the secret, without waiting. It fails with ErrAway if it cannot know.
func (t *Tokens) Find(secret string) (_ store.Token, ok bool, _ error) {
	last := t.last.Load()
	if time.Since(last.at) > tokenLifetime {
		return store.Token{}, false, fmt.Errorf("%w, so shared tokens cannot be checked", ErrAway)
	}
	at := last.indexOf(store.HashSecret(secret))
	if at < 0 {
		return store.Token{}, false, nil
	}
	return last.Tokens[at].Token, true, nil
}

// List returns the folder's operator.token, if it has one, and then the shared tokens.
func (t *Tokens) List(ctx context.Context) ([]store.Token, error) {
	if err := t.Refresh(ctx); err != nil {
		return nil, err
	}
	tokens, err := t.own.List()
	tokens = slices.DeleteFunc(tokens, func(token store.Token) bool { return token.Name != store.OperatorName })
	return append(tokens, t.last.Load().list()...), err
}

// Add makes a token for every SM, and returns its secret.
func (t *Tokens) Add(ctx context.Context, token store.Token) (secret string, _ error) {
	err := t.update(ctx, func(r *tokenRecord) (err error) {
		secret, err = r.add(token)
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Remove revokes a token on every SM.
func (t *Tokens) Remove(ctx context.Context, name string) error {
	if name == store.OperatorName {
		return t.own.Remove(name)
	}
	return t.update(ctx, func(r *tokenRecord) error { return r.remove(name) })
}

// Refresh reads the tokens for Find.
func (t *Tokens) Refresh(ctx context.Context) error {
	return t.update(ctx, func(*tokenRecord) error { return nil })
}

// Follow refreshes the tokens at each change, and every second, until ctx ends.
func (t *Tokens) Follow(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	changed := make(chan struct{}, 1)
	watching.Go(func() { watchKey(ctx, t.client, t.key, changed) })
	for failing := false; ; {
		err := t.Refresh(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			t.log.Error("the shared tokens cannot be read; if that lasts, only operator.token will work", "error", err)
		case err == nil && failing:
			t.log.Info("following the shared tokens again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(pollInterval):
		}
	}
}

var errTokensChanged = errors.New("others keep changing the tokens: try again")

func (t *Tokens) update(ctx context.Context, edit func(*tokenRecord) error) (err error) {
	const attempts = 20
	for range attempts {
		err = t.tryUpdate(ctx, edit)
		if !errors.Is(err, errTokensChanged) {
			break
		}
	}
	return err
}

func (t *Tokens) tryUpdate(ctx context.Context, edit func(*tokenRecord) error) error {
	began := time.Now()
	stored, revision, err := t.read(ctx)
	if err != nil {
		return err
	}
	own, err := t.own.Hashed()
	if err != nil {
		return err
	}
	next := stored.merged(own, t.last.Load().Revoked)
	if err := edit(&next); err != nil {
		return err
	}
	if !next.equal(stored) {
		if err := t.write(ctx, next, revision); err != nil {
			return err
		}
	}
	t.remember(&tokenReading{next, began})
	return t.removeRevokedFiles(own, next.Revoked)
}

// remember never lets a slow reading replace a later one.
func (t *Tokens) remember(reading *tokenReading) {
	t.remembering.Lock()
	defer t.remembering.Unlock()
	if !t.last.Load().at.After(reading.at) {
		t.last.Store(reading)
	}
}

// removeRevokedFiles keeps a revoked token from working again if this SM is started without etcd.
func (t *Tokens) removeRevokedFiles(own []store.HashedToken, revoked []string) (err error) {
	for _, token := range own {
		if slices.Contains(revoked, token.Hash) {
			err = errors.Join(err, t.own.Discard(token.Token))
		}
	}
	return err
}

func (t *Tokens) read(ctx context.Context) (_ tokenRecord, revision int64, _ error) {
	var reply *clientv3.GetResponse
	err := request(ctx, t.client, func(ctx context.Context) (err error) {
		reply, err = t.client.Get(ctx, t.key)
		return err
	})
	if err != nil || len(reply.Kvs) == 0 {
		return tokenRecord{}, 0, err
	}
	r, err := decodeTokens(reply.Kvs[0].Value)
	if err != nil {
		return tokenRecord{}, 0, fmt.Errorf("etcd's key %s does not hold tokens (%w): delete it, or choose another prefix", t.key, err)
	}
	return r, reply.Kvs[0].ModRevision, nil
}

func (t *Tokens) write(ctx context.Context, r tokenRecord, revision int64) error {
	var reply *clientv3.TxnResponse
	err := request(ctx, t.client, func(ctx context.Context) (err error) {
		reply, err = t.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(t.key), "=", revision)).Then(clientv3.OpPut(t.key, r.encode())).Commit()
		return err
	})
	if err == nil && !reply.Succeeded {
		return errTokensChanged
	}
	return err
}
