package etcd

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/test/peers"
)

var _ engine.SharedStore = (*Intents)(nil)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func configFor(t *testing.T, server *peers.Etcd) Config {
	state := must(store.OpenState(t.TempDir()))
	t.Cleanup(func() { state.Close() })
	return Config{Endpoints: []string{server.Endpoint}, CAFile: server.CertFile, CertFile: server.CertFile, KeyFile: server.KeyFile, Cache: state}
}

func open(t *testing.T, c Config) *Intents {
	t.Helper()
	s, err := Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func with(before *fabric.Intent, key fabric.PKey) *fabric.Intent {
	return &fabric.Intent{Revision: before.Revision + 1, Partitions: append(slices.Clone(before.Partitions), fabric.Partition{Key: key})}
}

func add(t *testing.T, s engine.IntentStore, key fabric.PKey) {
	t.Helper()
	if err := s.SaveIntent(t.Context(), with(s.Intent(), key)); err != nil {
		t.Fatal(err)
	}
}

func awaitKeys(t *testing.T, s *Intents, keys ...fabric.PKey) {
	t.Helper()
	peers.Await(t, "the partitions", func() bool {
		return slices.EqualFunc(s.Intent().Partitions, keys, func(p fabric.Partition, key fabric.PKey) bool { return p.Key == key })
	})
}

func TestRefreshLeavesNothingToWaitFor(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	writer, reader := open(t, configFor(t, server)), open(t, configFor(t, server))
	reader.stop() // so that only Refresh can tell it
	reader.stopped.Wait()
	add(t, writer, 1)
	reader.Refresh(t.Context())
	if reader.Intent().Revision != 1 || reader.Err() != nil {
		t.Errorf("after a change it has revision %d, and %v", reader.Intent().Revision, reader.Err())
	}
	server.Kill()
	reader.Refresh(t.Context())
	if !errors.Is(reader.Err(), ErrAway) {
		t.Errorf("with etcd gone it has %v", reader.Err())
	}
}

func TestRacingManagersLoseNoChange(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	managers := []*Intents{open(t, configFor(t, server)), open(t, configFor(t, server))}
	var racing sync.WaitGroup
	for i, s := range managers {
		racing.Go(func() {
			for key := fabric.PKey(1); key <= 10; {
				switch err := s.SaveIntent(t.Context(), with(s.Intent(), key+fabric.PKey(i)*10)); {
				case err == nil:
					key++
				case !errors.Is(err, ErrConflict):
					t.Error(err)
					return
				}
			}
		})
	}
	racing.Wait()
	for _, s := range managers {
		peers.Await(t, "all twenty", func() bool { return len(s.Intent().Partitions) == 20 && s.Intent().Revision == 20 })
		before := s.Intent()
		s.Refresh(t.Context())
		if s.Err() != nil || s.Intent() != before {
			t.Error("an unchanged Intent has another pointer")
		}
	}
}

func TestWhileEtcdIsAway(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	c := configFor(t, server)
	a, b := open(t, configFor(t, server)), open(t, c)
	add(t, a, 1)
	awaitKeys(t, b, 1)
	b.Close()
	server.Kill()

	if _, err := Open(t.Context(), configFor(t, server)); !errors.Is(err, ErrAway) || !strings.Contains(err.Error(), "connection refused") {
		t.Errorf("with no cache: %v", err)
	}
	b = open(t, c)
	awaitKeys(t, b, 1)
	peers.Await(t, "the outage to show", func() bool { return errors.Is(a.Err(), ErrAway) })
	if err := b.SaveIntent(t.Context(), with(b.Intent(), 9)); !errors.Is(err, ErrAway) || b.Intent().Revision != 1 {
		t.Errorf("a change: %v", err)
	}

	server.Start(t)
	peers.Await(t, "the return to show", func() bool { return a.Err() == nil })
	add(t, a, 2)
	must(a.client.Compact(t.Context(), must(a.client.Get(t.Context(), a.key)).Header.Revision))
	add(t, a, 3)
	awaitKeys(t, b, 1, 2, 3)
}

func TestSeedingWipingAndRollingBack(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	c := configFor(t, server)
	add(t, c.Cache.(*store.State), 1)
	a := open(t, c)
	early := must(a.client.Get(t.Context(), a.key)).Kvs[0].Value
	add(t, a, 2)
	a.Close()

	server.Kill()
	must(0, os.RemoveAll(server.Directory))
	server.Start(t)
	fresh := open(t, configFor(t, server)) // the first to come knows nothing
	a = open(t, c)
	awaitKeys(t, fresh, 1, 2)
	fresh.Close()

	must(a.client.Put(t.Context(), a.key, string(early)))
	peers.Await(t, "the rollback to be undone", func() bool {
		return must(decode(must(a.client.Get(t.Context(), a.key)).Kvs[0].Value)).Intent.Revision == 2
	})
	a.Close()

	add(t, c.Cache.(*store.State), 3) // a spell without etcd
	open(t, c)
	awaitKeys(t, open(t, configFor(t, server)), 1, 2, 3)
}

func TestAnIntentThatIsWrittenBackIsUnconfirmedUntilAMasterSaysOtherwise(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	a := open(t, configFor(t, server))
	add(t, a, 1)
	if a.Caveats().Unconfirmed {
		t.Error("a change that was made in etcd is unconfirmed")
	}
	must(a.client.Delete(t.Context(), a.key))
	a.Refresh(t.Context())
	b := open(t, configFor(t, server))
	add(t, b, 2)
	awaitKeys(t, a, 1, 2)
	if !a.Caveats().Unconfirmed || !b.Caveats().Unconfirmed {
		t.Errorf("after a wipe and a change, the caveats are %+v and %+v", a.Caveats(), b.Caveats())
	}

	before, want := b.Intent(), fabric.IntentCaveats{BesideFile: true}
	must(0, a.SaveCaveats(t.Context(), want))
	b.Refresh(t.Context())
	if b.Caveats() != want || b.Intent() != before {
		t.Errorf("another manager has %+v, and revision %d", b.Caveats(), b.Intent().Revision)
	}
}

func TestAnUnrelatedIntentDropsNoTenant(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	c := configFor(t, server)
	a := open(t, c)
	add(t, a, 1)
	unrelated := record{}.then(&fabric.Intent{Revision: 7, Partitions: []fabric.Partition{{Key: 9}}})
	for want, value := range map[string][]byte{ErrDiverged.Error(): must(unrelated.encode()), "is not an Intent": []byte("someone else's")} {
		must(a.client.Put(t.Context(), a.key, string(value)))
		peers.Await(t, want, func() bool { err := a.Err(); return err != nil && strings.Contains(err.Error(), want) })
		awaitKeys(t, a, 1)
		if _, err := Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("starting: %v, want %s", err, want)
		}
	}
	must(a.client.Delete(t.Context(), a.key))
	peers.Await(t, "the cure", func() bool { return a.Err() == nil })
	awaitKeys(t, open(t, configFor(t, server)), 1)
}

func TestAnIntentTooLarge(t *testing.T) {
	t.Parallel()
	s, random := open(t, configFor(t, peers.StartEtcd(t, "--max-request-bytes", "100000"))), rand.New(rand.NewPCG(1, 1))
	for _, members := range []int{20_000, 200_000} { // over etcd's limit, and over ours
		next := with(s.Intent(), 1)
		for range members {
			next.Partitions[0].Members = append(next.Partitions[0].Members, fabric.Member{GUID: fabric.GUID(random.Uint64())})
		}
		if err := s.SaveIntent(t.Context(), next); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d members: %v", members, err)
		}
	}
	add(t, s, 1)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcdWithTLS(t)
	add(t, open(t, configFor(t, server)), 1)
	awaitKeys(t, open(t, configFor(t, server)), 1)
	for want, spoil := range map[string]func(*Config){
		"unknown authority": func(c *Config) { c.CAFile, _ = peers.SelfSigned(t) },
		"together":          func(c *Config) { c.KeyFile = "" },
		"plain text":        func(c *Config) { c.Endpoints[0] = strings.Replace(c.Endpoints[0], "https", "http", 1) },
		"HOST:PORT":         func(c *Config) { c.Endpoints[0] = "127.0.0.1" },
		"TLS files":         func(c *Config) { c.CAFile += ".absent" },
	} {
		c := configFor(t, server)
		spoil(&c)
		if _, err := Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAManagerFarBehindStillFollows(t *testing.T) {
	old := record{}.then(&fabric.Intent{}).then(&fabric.Intent{Revision: 1})
	for now := old; now.Intent.Revision < 2*maxStamps; {
		now = now.then(&fabric.Intent{Revision: now.Intent.Revision + 1})
		if !now.includes(old) || old.includes(now) || len(now.Stamps) > maxStamps {
			t.Fatalf("at revision %d, with %d stamps", now.Intent.Revision, len(now.Stamps))
		}
	}
}

func TestTLSFilesAreReadAgain(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcdWithTLS(t)
	c := configFor(t, server)
	open(t, c).Close() // so that it can start without etcd
	c.CAFile, _ = peers.SelfSigned(t)
	s := open(t, c)
	if !errors.Is(s.Err(), ErrAway) {
		t.Fatalf("with the wrong CA: %v", s.Err())
	}
	if err := errors.Join(os.WriteFile(c.CAFile, must(os.ReadFile(server.CertFile)), 0o600), s.ReloadTLS(), os.Remove(c.CAFile)); err != nil {
		t.Fatal(err)
	}
	if s.ReloadTLS() == nil {
		t.Error("a missing CA was read")
	}
	peers.Await(t, "the last good CA to be used", func() bool { return s.Err() == nil })
}

func TestAuditEventsTravelWithTheIntent(t *testing.T) {
	t.Parallel()
	server := peers.StartEtcd(t)
	a := open(t, configFor(t, server))
	next := with(a.Intent(), 1)
	next.Audit = []fabric.Event{{Revision: 1, Caller: "token ops"}}
	if err := a.SaveIntent(t.Context(), next); err != nil {
		t.Fatal(err)
	}
	if got := open(t, configFor(t, server)).Intent().Audit; !slices.Equal(got, next.Audit) {
		t.Errorf("another manager reads %v", got)
	}
}
