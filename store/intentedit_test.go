package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

func largeIntent(members int, random *rand.Rand) *fabric.Intent {
	intent := &fabric.Intent{Revision: 1, Partitions: []fabric.Partition{{Key: 1}, {Key: 2}}}
	for i := range members {
		p := &intent.Partitions[i%2]
		p.Members = append(p.Members, fabric.Member{GUID: fabric.GUID(random.Uint64())})
	}
	return intent
}

func shaken[T any](list []T, added T, random *rand.Rand) []T {
	list = slices.Clone(list)
	if len(list) > 0 && random.IntN(3) == 0 {
		at := random.IntN(len(list))
		return append([]T(nil), slices.Delete(list, at, at+1)...)
	}
	return slices.Insert(list, random.IntN(len(list)+1), added)
}

// revised makes one small change to each list.
func revised(old *fabric.Intent, random *rand.Rand) *fabric.Intent {
	next, port := *old, fabric.PortID{Node: fabric.GUID(random.IntN(9))}
	next.Revision++
	next.Partitions = slices.Concat(old.Partitions[:2], shaken(old.Partitions[2:], fabric.Partition{Key: fabric.PKey(3 + random.IntN(9))}, random))
	p := &next.Partitions[random.IntN(len(next.Partitions))]
	p.Name, p.Members = fmt.Sprint(random.IntN(2)), shaken(p.Members, fabric.Member{Host: fmt.Sprint(random.IntN(9))}, random)
	next.Drains, next.Enable = shaken(old.Drains, fabric.Drain{Port: port, Since: minute(1)}, random), shaken(old.Enable, port, random)
	next.Audit = shaken(old.Audit, fabric.Event{Revision: next.Revision, Caller: "ops"}, random)
	return &next
}

func TestEveryRevisionReadsBack(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
	intent, s := largeIntent(2000, random), small()
	history, recorded := must(OpenHistory(dir, forever)), map[uint64]*fabric.Intent{}
	for range 60 {
		intent, s = revised(intent, random), following(s)
		state := must(OpenState(dir))
		if err := errors.Join(state.SaveIntent(t.Context(), intent), state.Close()); err != nil {
			t.Fatal(err)
		}
		state = must(OpenState(dir))
		requireValue(t, "Intent", state.Intent(), intent)
		state.Close()
		s.Intent, recorded[s.Generation] = intent, intent
		recordAndWait(t, history, s)
	}
	defer history.Close()
	for generation, want := range recorded {
		requireValue(t, "snapshot's Intent", must(history.Snapshot(t.Context(), generation)).Intent, want)
	}
}

func TestASmallChangeIsASmallWrite(t *testing.T) {
	const changes, pages = 20, 64 << 10 // the Intent takes 600 kB
	dir, random := t.TempDir(), rand.New(rand.NewPCG(7, 8))
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer state.Close()
	defer history.Close()
	written := func() int64 {
		stats := state.file.db.Stats()
		return stats.TxStats.GetPageAlloc()
	}
	s := small()
	s.Intent = largeIntent(50_000, random)
	for i := range changes {
		before := written()
		s = following(s)
		s.Intent = revised(s.Intent, random)
		if err := errors.Join(state.SaveIntent(t.Context(), s.Intent), state.SaveGeneration(s.Generation)); err != nil {
			t.Fatal(err)
		}
		recordAndWait(t, history, s)
		stored, _ := history.contents()
		if i > 0 && (written()-before > pages || stored[i].Bytes > 4<<10) {
			t.Fatalf("change %d wrote %d bytes of state, and %d of history", i, written()-before, stored[i].Bytes)
		}
	}
}

func TestFormat1BecomesFormat2AtItsFirstChange(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(releasedFixture)); err != nil {
		t.Fatal(err)
	}
	state := must(OpenState(dir))
	requireFormat := func(want uint64) {
		_ = state.file.view(func(tx *bolt.Tx) error {
			requireValue(t, "format", must(bucketOf(tx, metaBucket).get([]byte("state"))), number(want))
			return nil
		})
	}
	requireFormat(1)
	if err := state.SaveIntent(t.Context(), releasedIntent); err != nil {
		t.Fatal(err)
	}
	requireFormat(2)
	state.Close()
	requireReleasedState(t, dir, releasedMKeys)
}

// format2Intents are what testdata/format2 was given, in turn. The second is stored as an edit, in both files.
func format2Intents() (first, second *fabric.Intent) {
	first, second = new(*releasedIntent), new(*releasedIntent)
	first.Partitions = append(slices.Clone(first.Partitions), fabric.Partition{Key: 0xa13})
	for guid := range fabric.GUID(500) {
		first.Partitions[3].Members = append(first.Partitions[3].Members, fabric.Member{GUID: 0x1000 + guid})
	}
	second.Revision, second.Partitions = 42, slices.Clone(first.Partitions[1:])
	second.Partitions[2].Members = append(slices.Clone(first.Partitions[3].Members[7:]), fabric.Member{Host: "node9", Full: true})
	second.Drains, second.Enable = first.Drains[1:], []fabric.PortID{first.Drains[0].Port}
	second.Audit = []fabric.Event{{Time: minute(30), Kind: "intent_changed", Caller: "token ops", Action: "undrain", Target: "leaf/2", Revision: 42}}
	return first, second
}

func TestFormat2IsStillRead(t *testing.T) {
	const fixture = "testdata/format2"
	first, second := format2Intents()
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		state, history, s := must(OpenState(fixture)), must(OpenHistory(fixture, forever)), small()
		for _, intent := range []*fabric.Intent{first, second} {
			s = following(s)
			s.Intent = intent
			history.Record(s)
			history.Log(intent.Audit...)
			requireValue(t, "saving", state.SaveIntent(t.Context(), intent), nil)
		}
		requireValue(t, "closing", errors.Join(state.Close(), history.Close()), nil)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer state.Close()
	defer history.Close()
	_ = state.file.view(func(tx *bolt.Tx) error {
		requireValue(t, "edits", bucketOf(tx, editsBucket).Stats().KeyN, 1)
		return nil
	})
	requireValue(t, "Intent", state.Intent(), second)
	requireValue(t, "first snapshot's Intent", must(history.Snapshot(t.Context(), 2)).Intent, first)
	requireValue(t, "second snapshot's Intent", must(history.Snapshot(t.Context(), 3)).Intent, second)
	audit := second.Audit[0]
	audit.Sequence = 1
	requireValue(t, "last audit event", history.LastAudit(), audit)
}
