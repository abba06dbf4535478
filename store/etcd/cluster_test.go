package etcd

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

// A cluster is three members of etcd, and two SMs.
type cluster struct {
	t       *testing.T
	members []*peers.Etcd
	intents [2]*Intents
	tokens  [2]*Tokens

	keys   []fabric.PKey // all that were stored
	secret string        // of the one token that is not revoked
}

// startCluster gives the first SM every member, and the second only those listed.
func startCluster(t *testing.T, secondUses ...int) *cluster {
	c := &cluster{t: t, members: peers.StartEtcdCluster(t, 3)}
	for i, uses := range [][]int{{0, 1, 2}, secondUses} {
		config := configFor(t, c.members[0])
		config.Endpoints = nil
		for _, member := range uses {
			config.Endpoints = append(config.Endpoints, c.members[member].Endpoint)
		}
		c.intents[i], c.tokens[i] = open(t, config), followTokens(t, config, t.TempDir())
	}
	c.changeAndAwait(0)
	return c
}

// change has one SM add a partition and replace the token. It retries as an operator would, since an election refuses requests.
func (c *cluster) change(on int) (revoked string) {
	c.t.Helper()
	ctx, intents, tokens := c.t.Context(), c.intents[on], c.tokens[on]
	key := fabric.PKey(len(c.keys) + 1)
	peers.Await(c.t, "a change to be stored", func() bool {
		return len(intents.Intent().Partitions) == int(key) || intents.SaveIntent(ctx, with(intents.Intent(), key)) == nil
	})
	c.keys, revoked = append(c.keys, key), c.secret
	peers.Await(c.t, "the token to be replaced", func() bool {
		_ = tokens.Remove(ctx, "grafana") // if it is still there, Add fails
		secret, err := tokens.Add(ctx, viewer("grafana"))
		c.secret = secret
		return err == nil
	})
	return revoked
}

func (c *cluster) await(revoked string) {
	c.t.Helper()
	for i := range c.intents {
		awaitKeys(c.t, c.intents[i], c.keys...)
		awaitVerdict(c.t, c.secret, true, c.tokens[i])
		awaitVerdict(c.t, revoked, false, c.tokens[i])
	}
}

func (c *cluster) changeAndAwait(on int) {
	c.t.Helper()
	c.await(c.change(on))
}

func (c *cluster) leader() *peers.Etcd {
	at := -1
	peers.Await(c.t, "a leader", func() bool {
		at = slices.IndexFunc(c.members, func(member *peers.Etcd) bool {
			status, err := c.intents[0].client.Status(c.t.Context(), member.Endpoint)
			return err == nil && status.Leader == status.Header.MemberId
		})
		return at >= 0
	})
	return c.members[at]
}

func TestAClusterThatLosesItsLeaderAndThenItsQuorum(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 0, 1, 2)
	leader := c.leader()
	leader.Kill()
	c.changeAndAwait(1)
	c.changeAndAwait(0)

	c.members[(slices.Index(c.members, leader)+1)%3].Kill()
	for i, intents := range c.intents {
		peers.Await(t, "the lost quorum to show", func() bool {
			_, known, err := c.tokens[i].Find(c.secret)
			return errors.Is(intents.Err(), ErrAway) && errors.Is(err, ErrAway) && !known
		})
		if err := intents.SaveIntent(t.Context(), with(intents.Intent(), 99)); !errors.Is(err, ErrAway) {
			t.Errorf("a change without a quorum: %v", err)
		}
		awaitKeys(t, intents, c.keys...)
	}
	if secret, err := c.tokens[0].Add(t.Context(), viewer("late")); !errors.Is(err, ErrAway) || secret != "" {
		t.Errorf("a token without a quorum: %v", err)
	}

	leader.Start(t) // which has missed two changes
	awaitVerdict(t, c.secret, true, c.tokens[:]...)
	c.changeAndAwait(1)
}

func TestChangesThatWereCompactedWhileAManagerWasCutOff(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	c.members[2].Kill()
	revoked := c.change(0)
	c.change(0)
	client := c.intents[0].client
	revision := must(client.Put(t.Context(), "another", "key")).Header.Revision
	must(client.Compact(t.Context(), revision))
	if _, err := client.Get(t.Context(), c.tokens[0].key, clientv3.WithRev(revision-1)); fmt.Sprint(err) != "etcdserver: mvcc: required revision has been compacted" {
		t.Fatalf("the history is still there: %v", err)
	}
	c.members[2].Start(t)
	c.await(revoked)
	c.changeAndAwait(1)
	c.changeAndAwait(0)
}
