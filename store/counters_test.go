package store

import (
	"math/rand/v2"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
)

func somePorts(count int) (ports []fabric.PortID) {
	for i := range count {
		ports = append(ports, fabric.PortID{Node: fabric.GUID(0x1000 + 7*(i/3)), Number: uint8(1 + i%3)})
	}
	return ports
}

func sampleOf(port fabric.PortID, to time.Time, sent, symbolErrors uint64) fabric.CounterSample {
	s := fabric.CounterSample{Port: port, Span: fabric.Span{From: to.Add(-time.Minute), To: to}, Watched: time.Minute, Sent: sent}
	if symbolErrors > 0 {
		s.Errors, s.Shown = &fabric.ErrorRise{Counts: fabric.Counts{symbolErrors}, Span: s.Span}, &fabric.Counts{symbolErrors}
	}
	return s
}

func symbolErrors(s fabric.CounterSample) uint64 {
	if s.Errors == nil {
		return 0
	}
	return s.Errors.Counts[fabric.SymbolErrors]
}

func TestOldCountersAreCoarserAndLoseNoError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const budget = 48 << 10
		dir, ports, random, start := t.TempDir(), somePorts(20), rand.New(rand.NewPCG(1, 2)), time.Now()
		keep := Retention{MaxBytes: budget, MaxAge: forever.MaxAge}
		h := must(OpenHistory(dir, keep))
		errors, lastHour := map[fabric.PortID]uint64{}, map[fabric.PortID]uint64{}
		const polls, pause = 200, 37 * time.Minute
		for poll := range polls {
			<-time.After(pause)
			for _, port := range ports {
				s := sampleOf(port, time.Now(), random.Uint64N(1<<40), random.Uint64N(50)/48*random.Uint64N(9))
				errors[port] += symbolErrors(s)
				if poll >= polls-2 {
					lastHour[port] += s.Sent
				}
				h.RecordCounters([]fabric.CounterSample{s})
			}
			if poll == polls/2 {
				must(0, h.Close())
				h = must(OpenHistory(dir, keep))
			}
		}
		defer h.Close()
		all := must(h.SumCounters(t.Context(), ports, fabric.Span{From: start, To: time.Now()}))
		recent := must(h.SumCounters(t.Context(), ports, fabric.Span{From: time.Now().Add(-time.Hour), To: time.Now()}))
		for i, port := range ports {
			if symbolErrors(all[i]) != errors[port] || recent[i].Sent != lastHour[port] {
				t.Errorf("%v: %d of %d errors, and %d of the last hour's %d bytes", port, symbolErrors(all[i]), errors[port], recent[i].Sent, lastHour[port])
			}
		}
		stored := &writer{History: newHistory()}
		must(0, h.file.view(stored.measureCounters))
		if total := stored.tiers.total(); total > budget/2 || stored.tiers[errorTier] == 0 {
			t.Errorf("the tiers have %v bytes", stored.tiers)
		}
	})
}

func TestALongSampleKnowsWhenItsErrorsFell(t *testing.T) {
	dir, ports, start := t.TempDir(), somePorts(1), time.Now().Truncate(24*time.Hour).Add(-24*time.Hour)
	h := must(OpenHistory(dir, Retention{MaxBytes: 1, MaxAge: forever.MaxAge}))
	h.RecordCounters([]fabric.CounterSample{
		sampleOf(ports[0], start.Add(time.Hour), 1, 0), sampleOf(ports[0], start.Add(2*time.Hour), 1, 5), sampleOf(ports[0], start.Add(3*time.Hour), 1, 0),
	})
	must(0, h.Close())
	h = must(OpenHistory(dir, forever))
	defer h.Close()
	for from, want := range map[time.Duration]uint64{30 * time.Minute: 0, 90 * time.Minute: 5, 150 * time.Minute: 0} {
		span := fabric.Span{From: start.Add(from), To: start.Add(from + time.Hour)}
		if got := symbolErrors(must(h.SumCounters(t.Context(), ports, span))[0]); got != want {
			t.Errorf("in the hour from %v: %d errors, want %d", from, got, want)
		}
	}
	if shown, at, err := h.ShownErrors(); err != nil || at.IsZero() || *shown[ports[0]] != (fabric.Counts{5}) {
		t.Errorf("%v at %v: %v", shown, at, err)
	}
}

func TestASampleCountsOnceWhileItIsBeingStored(t *testing.T) {
	h, ports := must(OpenHistory(t.TempDir(), forever)), somePorts(1)
	defer h.Close()
	for count, deadline := uint64(1), time.Now().Add(time.Minute); time.Now().Before(deadline); count++ {
		h.RecordCounters([]fabric.CounterSample{sampleOf(ports[0], time.Now(), 0, 1)})
		h.wakeWriter()
		if got := symbolErrors(must(h.SumCounters(t.Context(), ports, fabric.Span{From: epoch, To: time.Now()}))[0]); got != count {
			t.Fatalf("%d errors after %d", got, count)
		}
		h.mu.Lock()
		writes := h.counters.writes
		h.mu.Unlock()
		if writes >= 2 {
			return
		}
	}
	t.Error("the samples were not stored")
}

func TestASeriesHasOneSampleForEachStep(t *testing.T) {
	h, port, start := WithoutHistory(nil), somePorts(1)[0], epoch
	for minute := range 30 {
		s := sampleOf(port, start.Add(time.Duration(minute)*time.Minute), 100, 0)
		if minute == 12 {
			s.Waited, s.PeakWait = 30*time.Second, 0.5
		}
		h.RecordCounters([]fabric.CounterSample{s})
	}
	series := must(h.CounterSeries(t.Context(), port, fabric.Span{From: start.Add(-time.Hour), To: start.Add(time.Hour)}, 10*time.Minute))
	if len(series) != 3 || series[1].Sent != 1000 || series[1].WaitShare() != 0.05 || series[1].PeakWait != 0.5 || series[2].PeakWait != 0 {
		t.Errorf("%+v", series)
	}
}

func FuzzDecodeRows(f *testing.F) {
	f.Add(appendRows(nil, []row{newRow(new(sampleOf(somePorts(1)[0], epoch, 5, 3)))}, epoch.UnixMilli()))
	f.Fuzz(func(t *testing.T, data []byte) {
		rows := 0
		_ = decodeRows(data, epoch.UnixMilli(), func(fabric.PortID) bool { return true }, func(*row) { rows++ })
		if rows > len(data)/11 {
			t.Errorf("%d rows in %d bytes", rows, len(data))
		}
	})
}

func TestStoredCountersAreStillRead(t *testing.T) {
	const fixture = "testdata/format2-counters"
	port, span := fabric.PortID{Node: 0x10, Number: 3}, fabric.Span{From: minute(1).Truncate(time.Second), To: minute(2).Truncate(time.Second)}
	counts := fabric.Counts{fabric.SymbolErrors: 7, fabric.XmitDiscards: 1 << 40}
	want := fabric.CounterSample{
		Port: port, Span: span, Watched: 50 * time.Second, Sent: 4 << 30, Received: 12 << 20,
		WaitTicks: 99, Waited: 3 * time.Second, PeakWait: 0.25, Errors: &fabric.ErrorRise{Counts: counts, Span: span},
	}
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		history, first := must(OpenHistory(fixture, forever)), want
		first.Shown = &counts
		history.RecordCounters([]fabric.CounterSample{first})
		must(0, history.Close())
	}
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(fixture)))
	history := must(OpenHistory(dir, forever))
	defer history.Close()
	if got := must(history.SumCounters(t.Context(), []fabric.PortID{port}, span)); !cmp.Equal(got[0], want) {
		t.Error(cmp.Diff(want, got[0]))
	}
	shown, _, err := history.ShownErrors()
	requireValue(t, "what the port showed", []any{shown, err}, []any{map[fabric.PortID]*fabric.Counts{port: &counts}, nil})
}
