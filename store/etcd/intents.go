// Package etcd keeps what all of a fabric's SMs share, such as the Intent and the tokens, each in one key of etcd.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	// DefaultPrefix starts the key, unless Config says otherwise.
	DefaultPrefix = "/heddle"

	// A watch is silent about an etcd that is away, or that has gone back in time.
	pollInterval  = time.Second
	watchLifetime = time.Minute
)

// A Cache keeps the last Intent on this SM's own disk. *store.State is one.
type Cache interface {
	Intent() *fabric.Intent
	CacheIntent(intent *fabric.Intent, lineage []byte) error
	IntentLineage() ([]byte, error)
}

// Config says where the Intent is.
type Config struct {
	Endpoints                 []string
	Prefix                    string // one for each fabric
	CAFile, CertFile, KeyFile string
	Cache                     Cache
	Log                       *slog.Logger // nil logs nothing
}

// Intents is the shared Intent. It is safe for concurrent use.
type Intents struct {
	client      *clientv3.Client
	credentials *reloadable // nil for plain text
	key         string
	cache       Cache
	log         *slog.Logger

	stop    context.CancelFunc
	stopped sync.WaitGroup

	known atomic.Pointer[record] // current, for readers without mu
	err   atomic.Pointer[error]

	mu          sync.Mutex // held across requests to etcd; guards the rest
	current     record
	value       []byte // of the key, when it last held current
	modified    int64  // etcd's revision of the key when it was last read; zero if absent
	cachedStamp uint64
	cacheFailed bool
}

// Open reads the Intent from etcd, or gives an empty etcd the cache's. If etcd is
// away it starts from the cache, and fails if that has never followed etcd. It
// also fails if following etcd would drop partitions or drains that only the cache knows.
func Open(ctx context.Context, c Config) (*Intents, error) {
	if c.Cache == nil {
		return nil, errors.New("etcd needs a state.db to cache the Intent in")
	}
	last, followed, err := cached(c.Cache)
	if err != nil {
		return nil, err
	}
	client, secured, err := connect(c)
	if err != nil {
		return nil, err
	}
	s := &Intents{
		client: client, credentials: secured, key: strings.TrimRight(cmp.Or(c.Prefix, DefaultPrefix), "/") + "/intent",
		cache: c.Cache, log: cmp.Or(c.Log, slog.New(slog.DiscardHandler)), current: last,
	}
	s.known.Store(&last)
	s.err.Store(new(error))
	err = s.read(ctx)
	if errors.Is(err, ErrAway) && !followed {
		err = fmt.Errorf("%w; this manager has no copy of the shared partitions and drains, so it cannot start without etcd", err)
	} else if errors.Is(err, ErrAway) {
		err = ctx.Err()
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	changed := make(chan struct{}, 1)
	s.stopped.Go(func() { watchKey(ctx, client, s.key, changed) })
	s.stopped.Go(func() { s.follow(ctx, changed) })
	return s, nil
}

// Close stops following etcd. It leaves the cache open.
func (s *Intents) Close() error {
	s.stop()
	s.stopped.Wait()
	return s.client.Close()
}

// Intent returns the latest that is known: the same pointer for as long as it is the same.
func (s *Intents) Intent() *fabric.Intent { return s.known.Load().Intent }

// Caveats returns the latest that are known.
func (s *Intents) Caveats() fabric.IntentCaveats { return s.known.Load().Caveats }

// SaveCaveats replaces them, and leaves the Intent as it is. It fails with ErrConflict if the key has changed since it was last read.
func (s *Intents) SaveCaveats(ctx context.Context, caveats fabric.IntentCaveats) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Err(); err != nil {
		return err
	}
	next := s.current
	next.Caveats = caveats
	return s.publish(ctx, next)
}

// Shared is true.
func (s *Intents) Shared() bool { return true }

// Err returns why changes are refused just now, or nil.
func (s *Intents) Err() error { return *s.err.Load() }

// Refresh reads the Intent from a quorum, unless etcd is known to be failing. Err has the result.
func (s *Intents) Refresh(ctx context.Context) {
	if s.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Err() == nil { // the request that held the lock may have failed
		_ = s.read(ctx)
	}
}

// SaveIntent replaces the revision before next's. If another SM got there
// first it fails with ErrConflict, and Intent returns what that one saved.
func (s *Intents) SaveIntent(ctx context.Context, next *fabric.Intent) error {
	if err := s.Err(); err != nil {
		return err
	}
	basis := s.Intent()
	s.mu.Lock()
	defer s.mu.Unlock()
	// A caller that gives up must not leave the outcome unknown, nor etcd blamed.
	ctx = context.WithoutCancel(ctx)
	if err := s.report(s.reconcile(ctx)); err != nil {
		return err
	}
	if s.current.Intent != basis || next.Revision != basis.Revision+1 {
		return ErrConflict
	}
	proposed := s.current.then(next)
	err := s.publish(ctx, proposed)
	if err == nil || errors.Is(err, ErrTooLarge) {
		return err
	}
	unknown := s.report(s.reconcile(ctx))
	switch {
	case s.current.includes(proposed): // only the answer was lost
		return nil
	case unknown != nil && errors.Is(err, ErrAway):
		return fmt.Errorf("%w; if etcd took the change before it fell silent, it will appear when etcd returns", err)
	}
	return err
}

// watchKey only says when to look, so it has no place in etcd's history that compaction could take away.
func watchKey(ctx context.Context, client *clientv3.Client, key string, changed chan<- struct{}) {
	for ctx.Err() == nil {
		limited, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), watchLifetime)
		for range client.Watch(limited, key, clientv3.WithCreatedNotify()) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
		cancel()
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

func (s *Intents) follow(ctx context.Context, changed <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pollInterval):
		}
		s.mu.Lock()
		_ = s.read(ctx) // Err has it
		s.mu.Unlock()
	}
}

// read is for a caller that holds mu, or is alone.
func (s *Intents) read(ctx context.Context) error {
	err := s.reconcile(ctx)
	if ctx.Err() != nil {
		return err
	}
	return s.report(err)
}

// report makes err what Err returns, and logs only a change.
func (s *Intents) report(err error) error {
	was := *s.err.Swap(&err)
	switch {
	case err == nil && was != nil:
		s.log.Info("following etcd again", "revision", s.current.Intent.Revision)
	case err != nil && (was == nil || errors.Is(was, ErrAway) != errors.Is(err, ErrAway)):
		s.log.Error("partitions and drains cannot be changed", "error", err)
	}
	return err
}
