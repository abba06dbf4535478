package smp

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A link answers each request after a millisecond, as its agent decides.
type link struct {
	agent  func(*mad.MAD) (answer bool)
	in     chan transport.Packet
	closed chan struct{}

	mu             sync.Mutex
	flying         map[uint8]int // by first hop
	total          int
	most, mostEach int
}

func onWire(t *testing.T, agent func(*mad.MAD) bool, story func(*testing.T, *link, Client)) {
	synctest.Test(t, func(t *testing.T) {
		w := &link{agent: agent, in: make(chan transport.Packet, 4096), closed: make(chan struct{}), flying: map[uint8]int{}}
		mux := New(w)
		go func() { _ = mux.Run(nil) }()
		defer w.Close()
		story(t, w, Client{Mux: mux})
	})
}

func (w *link) Send(p *transport.Packet) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	m := mad.MAD(p.MAD)
	device := m.InitialPath()[1]
	m.SetTID(m.TID() | 0xABCD<<32)
	m.Answer(0)
	if !w.agent(&m) {
		return nil
	}
	w.flying[device]++
	w.total++
	w.most, w.mostEach = max(w.most, w.total), max(w.mostEach, w.flying[device])
	time.AfterFunc(time.Millisecond, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.flying[device]--
		w.total--
		w.in <- transport.Packet{MAD: m[:]}
	})
	return nil
}

func (w *link) Receive(p *transport.Packet) error {
	select {
	case *p = <-w.in:
		return nil
	case <-w.closed:
		return transport.ErrClosed
	}
}

func (w *link) Claim() error { return nil }
func (w *link) Close() error { close(w.closed); return nil }

func always(*mad.MAD) bool { return true }

// load reads count blocks from each of some devices, and returns how each request ended.
func load(t *testing.T, c Client, devices, count int, isSwitch bool) (outcomes []error) {
	b := c.Batch()
	for device := range devices {
		b.Add(&Job{
			To: Target{Path: mad.Path("").Extend(uint8(device)), Switch: isSwitch}, Count: count,
			Ask:   func(i int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrLinearTable, uint32(i)) },
			Reply: func(_ int, _ *mad.Data, err error) { outcomes = append(outcomes, err) },
		})
	}
	if err := b.Wait(t.Context()); err != nil || len(outcomes) != devices*count {
		t.Errorf("%d outcomes, %v", len(outcomes), err)
	}
	return outcomes
}

func TestTheWindowGrowsToItsLimitAndNoFurther(t *testing.T) {
	for isSwitch, each := range map[bool]int{true: 2, false: 1} {
		onWire(t, always, func(t *testing.T, w *link, c Client) {
			load(t, c, 3, 1, isSwitch)
			load(t, c, 1, 10, isSwitch)
			if w.most > minWindow {
				t.Errorf("it began with %d in flight", w.most)
			}
			load(t, c, 100, 20, isSwitch)
			if w.most != maxWindow || w.mostEach != each {
				t.Errorf("%d in flight, and %d to one device", w.most, w.mostEach)
			}
		})
	}
}

func TestBatchesShareADevicesLimit(t *testing.T) {
	onWire(t, always, func(t *testing.T, w *link, c Client) {
		var batches sync.WaitGroup
		for range 100 {
			batches.Go(func() { load(t, c, 2, 10, true) })
		}
		batches.Wait()
		if w.mostEach != 2 {
			t.Errorf("%d in flight to one switch", w.mostEach)
		}
	})
}

func TestABusyBatchLetsAnotherHaveItsDevice(t *testing.T) {
	onWire(t, always, func(t *testing.T, _ *link, c Client) {
		var busy sync.WaitGroup
		busy.Go(func() { load(t, c, 1, 1000, false) })
		synctest.Wait()
		start := time.Now()
		load(t, c, 1, 20, false)
		if took := time.Since(start); took > 41*time.Millisecond {
			t.Errorf("20 requests took %v, beside a batch that should have had every other turn", took)
		}
		busy.Wait()
	})
}

func TestEveryDeviceIsAskedLongBeforeTheFirstIsDone(t *testing.T) {
	var order []uint8
	note := func(m *mad.MAD) bool {
		order = append(order, m.InitialPath()[1])
		return true
	}
	onWire(t, note, func(t *testing.T, _ *link, c Client) {
		load(t, c, 100, 4*turnLength, true)
		if lastBegins := slices.Index(order, 99); lastBegins > len(order)/4 {
			t.Errorf("the last device waited for %d requests of %d", lastBegins, len(order))
		}
	})
}

func TestALossIsRetriedAndHalvesTheWindow(t *testing.T) {
	drop := 0
	onWire(t, func(*mad.MAD) bool { drop--; return drop < 0 }, func(t *testing.T, _ *link, c Client) {
		load(t, c, 100, 20, true)
		drop = 1
		if err := load(t, c, 1, 1, true)[0]; err != nil || c.Mux.window.size != maxWindow/2 || c.Mux.Counts().Timeouts != 1 {
			t.Errorf("%v, with a window of %d after %+v", err, c.Mux.window.size, c.Mux.Counts())
		}
	})
}

func TestASilentDeviceCostsOneWait(t *testing.T) {
	onWire(t, func(m *mad.MAD) bool { return m.InitialPath()[1] != 0 }, func(t *testing.T, _ *link, c Client) {
		start := time.Now()
		failed := slices.DeleteFunc(load(t, c, 3, 700, true), func(err error) bool { return !errors.Is(err, wire.ErrTimeout) })
		if took := time.Since(start); len(failed) != 700 || took > 2*wire.DefaultTiming.Patience() {
			t.Errorf("%d timeouts in %v", len(failed), took)
		}
	})
}

func TestBadRepliesAreErrorsThatNameTheRequest(t *testing.T) {
	for want, spoil := range map[string]func(*mad.MAD){
		"Get LinearForwardingTable[0] at route 0,0: invalid value (status 0x001c)":     func(m *mad.MAD) { m.SetStatus(mad.StatusInvalidValue) },
		"Get LinearForwardingTable[0] at route 0,0: the reply is about something else": func(m *mad.MAD) { m.Ask(mad.GetResp, mad.AttrLinearTable, 9) },
		"Get LinearForwardingTable[0] at route 0,0: no answer":                         func(m *mad.MAD) { m.SetTID(m.TID() + maxFlights) },
	} {
		onWire(t, func(m *mad.MAD) bool { spoil(m); return true }, func(t *testing.T, _ *link, c Client) {
			if err := load(t, c, 1, 1, true)[0]; err == nil || err.Error() != want {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestSetsNeedALiveTerm(t *testing.T) {
	onWire(t, always, func(t *testing.T, _ *link, c Client) {
		set := func() error {
			b := c.Batch()
			b.Set(Target{}, mad.AttrPortInfo, 1, mad.Data{}, func(*mad.Data, error) {})
			return b.Wait(t.Context())
		}
		without := set()
		term, end := context.WithCancel(t.Context())
		c.Term = term
		during := set()
		end()
		if after := set(); !errors.Is(without, wire.ErrNotMaster) || during != nil || !errors.Is(after, wire.ErrNotMaster) || c.Mux.Counts().Sent != 1 {
			t.Errorf("without a term %v, during %v, after %v; %+v", without, during, after, c.Mux.Counts())
		}
	})
}

func TestAnExpiredLeaseStopsSetsBeforeTheTermEnds(t *testing.T) {
	onWire(t, always, func(t *testing.T, _ *link, c Client) {
		c.Term, c.Lease = t.Context(), new(wire.Lease)
		c.Lease.Renew(time.Second)
		<-time.After(2 * time.Second)
		b := c.Batch()
		b.Set(Target{}, mad.AttrPortInfo, 1, mad.Data{}, func(*mad.Data, error) {})
		if err := b.Wait(t.Context()); !errors.Is(err, wire.ErrNotMaster) || c.Mux.Counts().Sent != 0 {
			t.Errorf("%v, after %+v", err, c.Mux.Counts())
		}
	})
}

func TestKeysAreTriedInTurnAndRemembered(t *testing.T) {
	onWire(t, func(m *mad.MAD) bool { return m.MKey() == 3 }, func(t *testing.T, _ *link, c Client) {
		c.Keys = []uint64{1, 2, 3}
		var key uint64
		for range 2 {
			b := c.Batch()
			b.Get(Target{Key: &key}, mad.AttrNodeInfo, 0, func(*mad.Data, error) {})
			if err := b.Wait(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if sent := c.Mux.Counts().Sent; key != 3 || sent != 4 {
			t.Errorf("key %d after %d packets", key, sent)
		}
	})
}

func TestOnlyABrokenWayCostsWhatLiesBeyondIt(t *testing.T) {
	const hosts, each = 200, 300
	for name, c := range map[string]struct {
		answers func(*mad.MAD) bool
		failed  int
	}{
		"a cut":         {func(*mad.MAD) bool { return false }, 1 + hosts*each},
		"a deaf switch": {func(m *mad.MAD) bool { return m.HopCount() > 1 }, 1},
	} {
		onWire(t, c.answers, func(t *testing.T, _ *link, client Client) {
			b, way, failed, start := client.Batch(), mad.Path("").Extend(1), 0, time.Now()
			count := func(_ *mad.Data, err error) {
				if err != nil {
					failed++
				}
			}
			b.Get(Target{Path: way, Switch: true}, mad.AttrSwitchInfo, 0, count)
			for i := range hosts * each {
				b.Get(Target{Path: way.Extend(uint8(i % hosts))}, mad.AttrPortInfo, 0, count)
			}
			if err := b.Wait(t.Context()); err != nil || failed != c.failed || failed > 1 && time.Since(start) > 3*wire.DefaultTiming.Patience() {
				t.Errorf("%s: %d failed in %v: %v", name, failed, time.Since(start), err)
			}
		})
	}
}

func TestAFeedKeepsTheWindowFullAndFewRequestsWaiting(t *testing.T) {
	const devices, each = 250, 200
	feed := func(t *testing.T, c Client, way mad.Path) (failed, mostWaiting int) {
		c.Progress = new(wire.Progress)
		b, waiting := c.Batch(), 0
		b.Feed(devices*each, func(i int) {
			waiting++
			mostWaiting = max(mostWaiting, waiting)
			b.Get(Target{Path: way.Extend(uint8(i / each))}, mad.AttrPortInfo, 0, func(_ *mad.Data, err error) {
				waiting--
				if err != nil {
					failed++
				}
			})
		})
		if err := b.Wait(t.Context()); err != nil || waiting != 0 || c.Progress.Done.Load() < devices*each || c.Progress.Total.Load() != c.Progress.Done.Load() {
			t.Errorf("%d requests had no reply, and %d of %d are done: %v", waiting, c.Progress.Done.Load(), c.Progress.Total.Load(), err)
		}
		return failed, mostWaiting
	}
	var fullWindow int
	onWire(t, always, func(t *testing.T, w *link, c Client) {
		load(t, c, devices, each, false)
		fullWindow = w.most
	})
	onWire(t, always, func(t *testing.T, w *link, c Client) {
		if failed, waiting := feed(t, c, ""); failed > 0 || waiting > devices*each/2 || w.most != fullWindow {
			t.Errorf("%d failed, %d waited at once, and %d of %d flew", failed, waiting, w.most, fullWindow)
		}
	})
	onWire(t, func(*mad.MAD) bool { return false }, func(t *testing.T, _ *link, c Client) {
		start := time.Now()
		if failed, _ := feed(t, c, mad.Path("").Extend(1)); failed != devices*each || time.Since(start) > 3*wire.DefaultTiming.Patience() {
			t.Errorf("behind a cut, %d failed in %v", failed, time.Since(start))
		}
	})
}

func TestASilenceAsksTheSwitchesOnTheWayByTheirOwnJobsEvenIfThoseAreYetToBeFed(t *testing.T) {
	const others = 60_000
	way := mad.Path("").Extend(1)
	agent := func(m *mad.MAD) bool {
		if m.Attribute() == mad.AttrNodeInfo {
			t.Error("the switch was probed, with no regard to its pace")
		}
		return m.InitialPath()[1] != 1 || m.HopCount() == 1
	}
	onWire(t, agent, func(t *testing.T, _ *link, c Client) {
		b := c.Batch()
		b.Feed(1+others+1, func(i int) {
			to := Target{Path: mad.Path("").Extend(uint8(2 + i/64%200))}
			switch i {
			case 0:
				to.Path = way.Extend(1)
			case 1 + others:
				to = Target{Path: way, Switch: true}
			}
			b.Get(to, mad.AttrPortInfo, 0, func(_ *mad.Data, err error) {
				if (err != nil) != (i == 0) {
					t.Errorf("request %d: %v", i, err)
				}
			})
		})
		if err := b.Wait(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
