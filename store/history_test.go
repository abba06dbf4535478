package store

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func TestGenerationsReadBackAfterARestart(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	h := must(OpenHistory(dir, forever))
	all := []*fabric.Snapshot{small()}
	for range maxChainLength + 5 {
		recordAndWait(t, h, all[len(all)-1])
		all = append(all, mutate(all[len(all)-1], random))
	}
	h.Record(all[len(all)-1]) // Close writes this one
	h.Close()

	h = must(OpenHistory(dir, forever))
	defer h.Close()
	for i, want := range all {
		if i < 20 || i%50 == 0 || i >= maxChainLength-1 {
			requireSame(t, must(h.Snapshot(t.Context(), want.Generation)), want)
		}
	}
	requireSame(t, must(h.SnapshotAt(t.Context(), all[7].Time)), all[7])
	requireSame(t, must(h.SnapshotAt(t.Context(), all[7].Time.Add(-time.Second))), all[6])
	if _, err := h.SnapshotAt(t.Context(), epoch.Add(-time.Second)); !errors.Is(err, ErrNoSnapshot) {
		t.Errorf("before the first snapshot: %v", err)
	}
	if _, err := h.Snapshot(t.Context(), 9999); !errors.Is(err, ErrNoSnapshot) {
		t.Errorf("after the last snapshot: %v", err)
	}
}

func TestASnapshotLargerThanOneBatch(t *testing.T) {
	s, random := small(), rand.NewChaCha8([32]byte{})
	for guid := range fabric.GUID(100) {
		table := (*routing.Table)(nil).Edit()
		table.SetTop(routing.MaxUnicastLID)
		for index := range int(routing.MaxUnicastLID)/routing.BlockSize + 1 {
			var block routing.Block
			must(random.Read(block[:]))
			table.SetBlock(index, block)
		}
		s.Tables[0x100+guid] = table.Table()
	}
	h := must(OpenHistory(t.TempDir(), forever))
	defer h.Close()
	recordAndWait(t, h, s)
	if size := slices.Collect(h.Snapshots())[0].Bytes; size <= batchSize {
		t.Fatalf("the snapshot has only %d bytes", size)
	}
	requireSame(t, must(h.Snapshot(t.Context(), 1)), s)
}

func TestAStalledDiskHoldsNothingUp(t *testing.T) {
	dir := t.TempDir()
	h := must(OpenHistory(dir, forever))
	stall := must(h.file.db.Begin(true))
	s, random := small(), rand.New(rand.NewPCG(3, 4))
	for range 100 {
		s = mutate(s, random)
		h.Record(s)
		h.Log(fabric.Event{Kind: fabric.LinkDown})
	}
	requireSame(t, must(h.Snapshot(t.Context(), s.Generation)), s)
	if queued, events := len(generations(h)), len(must(h.Events(0, 1000))); queued != queuedSnapshots || events != 100 {
		t.Errorf("%d snapshots and %d events can be read, want %d and 100", queued, events, queuedSnapshots)
	}
	if err := errors.Join(stall.Rollback(), h.Close()); err != nil {
		t.Fatal(err)
	}
	h = must(OpenHistory(dir, forever))
	defer h.Close()
	requireSame(t, must(h.Snapshot(t.Context(), s.Generation)), s)
}

func TestAFullDiskIsReportedAndLosesNothingQueued(t *testing.T) {
	h := must(OpenHistory(t.TempDir(), forever))
	h.file.db.MaxSize = 1
	s := small()
	s.Cause = strings.Repeat("too long for the room that is left ", 10000)
	h.Record(s)
	eventually(t, h, func() bool { return h.Err() != nil })
	if !strings.Contains(h.Err().Error(), "history.db") {
		t.Errorf("the error does not name the file: %v", h.Err())
	}
	requireSame(t, must(h.Snapshot(t.Context(), 1)), s)
	if h.Close() == nil {
		t.Error("Close did not say that the snapshot is lost")
	}
}

func TestRetention(t *testing.T) {
	const recorded = 100
	for name, c := range map[string]struct {
		keep Retention
		fits func(oldest SnapshotInfo, bytes int64) bool
	}{
		"bytes": {Retention{48 << 10, forever.MaxAge}, func(_ SnapshotInfo, bytes int64) bool { return bytes <= 48<<10 && bytes > 24<<10 }},
		"age": {Retention{1 << 30, time.Hour}, func(oldest SnapshotInfo, _ int64) bool {
			return time.Since(oldest.Time) >= time.Hour && time.Since(oldest.Time) < 75*time.Minute
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, s, random := t.TempDir(), small(), rand.New(rand.NewPCG(5, 6))
			h := must(OpenHistory(dir, c.keep))
			s.Time = time.Now().Add(-recorded * time.Minute)
			all := map[uint64]*fabric.Snapshot{}
			for range recorded {
				s = mutate(s, random)
				all[s.Generation] = s
				recordAndWait(t, h, s)
			}
			h.Close()
			h = must(OpenHistory(dir, c.keep))
			defer h.Close()
			kept, bytes := slices.Collect(h.Snapshots()), int64(0)
			for _, info := range kept {
				bytes += info.Bytes
				requireSame(t, must(h.Snapshot(t.Context(), info.Generation)), all[info.Generation])
			}
			if kept[0].Generation != s.Generation || len(kept) == recorded || !c.fits(kept[len(kept)-1], bytes) {
				t.Errorf("kept %d bytes: %v", bytes, generations(h))
			}
		})
	}
}

func TestAKillInTheMiddleOfASnapshotLeavesNoTrace(t *testing.T) {
	h := must(OpenHistory(t.TempDir(), forever))
	defer h.Close()
	unfinished := &chunkWriter{file: h.file, generation: 1}
	must(unfinished.Write(make([]byte, batchSize)))
	if listed := generations(h); listed != nil {
		t.Errorf("listed %v", listed)
	}
	recordAndWait(t, h, small())
	requireSame(t, must(h.Snapshot(t.Context(), 1)), small())
}

func sequences(events []fabric.Event) (numbers []uint64) {
	for _, e := range events {
		numbers = append(numbers, e.Sequence)
	}
	return numbers
}

func TestEventsAreNumberedAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	h := must(OpenHistory(dir, forever))
	h.Log(make([]fabric.Event, 3)...)
	h.Close()

	h = must(OpenHistory(dir, forever))
	defer h.Close()
	stall := must(h.file.db.Begin(true))
	defer func() { _ = stall.Rollback() }()
	last, newer := h.LastEvent()
	if last != 3 {
		t.Errorf("the last event is %d, want 3", last)
	}
	h.Log(make([]fabric.Event, 3)...)
	<-newer
	if got := sequences(must(h.Events(1, 4))); !slices.Equal(got, []uint64{2, 3, 4, 5}) {
		t.Errorf("across the file and the queue, read %v", got)
	}
}

func TestEventsExpire(t *testing.T) {
	dir, keep := t.TempDir(), Retention{MaxBytes: 1 << 20, MaxAge: time.Hour}
	for _, c := range []struct {
		log    []fabric.Event
		oldest uint64
	}{
		{[]fabric.Event{{Time: time.Now().Add(-2 * time.Hour)}, {}}, 2},
		{make([]fabric.Event, 1498), 501},
	} {
		h := must(OpenHistory(dir, keep))
		h.Log(c.log...)
		eventually(t, h, func() bool { return h.queuedEventsAfter(0) == nil })
		if got := must(h.Events(0, 1))[0].Sequence; got != c.oldest {
			t.Errorf("the oldest event is %d, want %d", got, c.oldest)
		}
		h.Close()
	}
}

func TestWithoutHistoryKeepsTheLatestInMemory(t *testing.T) {
	h := WithoutHistory(ErrDamaged)
	defer h.Close()
	h.Record(small())
	h.Log(make([]fabric.Event, queuedEvents+1)...)
	requireSame(t, must(h.Snapshot(t.Context(), 1)), small())
	if got := sequences(must(h.Events(0, 2))); !slices.Equal(got, []uint64{2, 3}) || !errors.Is(h.Err(), ErrDamaged) {
		t.Errorf("read events %v, with the error %v", got, h.Err())
	}
}

func TestNoEventNumberIsUsedAgainAfterAKill(t *testing.T) {
	dir, killed := t.TempDir(), t.TempDir()
	h := must(OpenHistory(dir, forever))
	defer h.Close()
	h.Log(make([]fabric.Event, 3)...)
	eventually(t, h, func() bool { return h.queuedEventsAfter(0) == nil })
	stall := must(h.file.db.Begin(true))
	h.Log(make([]fabric.Event, 2)...)
	seen := must(h.Events(0, 10))[4].Sequence
	if err := errors.Join(os.CopyFS(killed, os.DirFS(dir)), stall.Rollback()); err != nil {
		t.Fatal(err)
	}

	next := must(OpenHistory(killed, Retention{MaxBytes: 1 << 20, MaxAge: time.Hour}))
	defer next.Close()
	next.Log(fabric.Event{Message: "after the kill"})
	eventually(t, next, func() bool { return next.queuedEventsAfter(0) == nil })
	if resumed := must(next.Events(seen, 10)); len(resumed) != 1 {
		t.Errorf("a reader that had seen event %d gets %v", seen, resumed)
	}
	if all, tail := must(next.Events(0, 10)), must(next.BeforeLast(2)); len(all) != 4 || tail != 2 {
		t.Errorf("the gap left events %v, of which the last two come after %d", sequences(all), tail)
	}
}
