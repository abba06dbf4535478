package counters

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// burst is how many ports are read before another reader may have a turn.
const burst = 512

const (
	allCounters  fabric.CounterSet = 1<<len(fabric.Counts{}) - 1
	wideCounters fabric.CounterSet = 0xF << fabric.XmitData
)

var (
	errNoLID   = errors.New("it has no LID to be asked at")
	errDrained = errors.New("a drain leaves no route to ask it by")
)

// Address returns how to reach a LID on QP1, in the default partition.
func Address(t *fabric.Topology, lid fabric.LID) transport.Address {
	to := transport.Address{LID: uint16(lid), QP: 1}
	if local := t.Port(t.Origin()); local != nil {
		index := slices.Index(local.PKeys, fabric.DefaultPartition|fabric.FullMember)
		if index < 0 {
			index = slices.Index(local.PKeys, fabric.DefaultPartition)
		}
		to.PKeyIndex = uint16(max(index, 0))
	}
	return to
}

// Read reads the ports now. If the client has a term, it also resets the counters
// that are filling up. A port that fails says so in its series: an error means that
// the reading as a whole was cut short.
func (b *Book) Read(ctx context.Context, client smp.Client, s *fabric.Snapshot, ports []fabric.PortID) error {
	for some := range slices.Chunk(ports, burst) {
		select {
		case b.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		batch := client.Batch()
		for _, id := range some {
			(&reading{book: b, batch: batch, port: id, agent: id}).start(s)
		}
		err := batch.Wait(ctx)
		if <-b.turn; err != nil {
			return err
		}
	}
	return nil
}

// A reading is the requests for one port. Each reply sends the next.
type reading struct {
	book        *Book
	batch       *smp.Batch
	port, agent fabric.PortID
	to          smp.Target
}

func (r *reading) edit(change func(*series, *agent)) { r.book.edit(r.port, r.agent, change) }

func (r *reading) fail(err error) { r.edit(func(s *series, _ *agent) { s.Failure = err.Error() }) }

func (r *reading) start(snapshot *fabric.Snapshot) {
	t := snapshot.Topology
	if n := t.Node(r.port.Node); n != nil && n.Type == fabric.Switch {
		r.agent.Number, r.to.Switch = 0, true
	}
	var abilities agent
	r.edit(func(s *series, a *agent) { s.asked, abilities = time.Now(), *a })
	owner := t.Port(r.agent)
	if owner == nil || owner.LID == 0 {
		r.fail(errNoLID)
		return
	}
	if isDrained(snapshot, owner.LID) {
		r.fail(errDrained)
		return
	}
	if r.to.Performance = Address(t, owner.LID); abilities.known {
		r.readNarrow(abilities)
	} else {
		r.askAbilities()
	}
}

// isDrained reports whether there are drains, and the manager's switch has no route to a LID.
func isDrained(s *fabric.Snapshot, lid fabric.LID) bool {
	if s.Intent == nil || len(s.Intent.Drains) == 0 {
		return false
	}
	first := s.Topology.Origin()
	if first.Number != 0 {
		first = s.Topology.Port(first).Peer
	}
	table := s.Tables[first.Node]
	return table != nil && table.Port(lid) == routing.NoRoute
}

func (r *reading) send(method mad.Method, attribute mad.Attribute, selected fabric.CounterSet, reply func(*mad.Data, error)) {
	aboutPort := attribute != mad.AttrPerformanceInfo
	r.batch.Add(&smp.Job{
		To: r.to, Count: 1,
		Ask: func(_ int, m *mad.MAD) {
			if m.Ask(method, attribute, 0); aboutPort {
				(*mad.PortCounters)(m.Data()).SetPortSelect(r.port.Number)
				(*mad.PortCounters)(m.Data()).SetCounterSelect(uint32(selected))
			}
			r.edit(func(*series, *agent) { r.book.note(Entry{Port: r.agent}) })
		},
		Reply: func(_ int, data *mad.Data, err error) {
			if err == nil && aboutPort && (*mad.PortCounters)(data).PortSelect() != r.port.Number {
				err = smp.ErrMismatch
			}
			reply(data, err)
		},
	})
}

func (r *reading) askAbilities() {
	r.send(mad.Get, mad.AttrPerformanceInfo, 0, func(data *mad.Data, err error) {
		var mask uint16
		switch info := (*mad.PerformanceInfo)(data); {
		case errors.Is(err, mad.StatusUnsupportedAttribute): // then it has no options
		case err != nil:
			r.fail(err)
			return
		case !info.IsValid():
			r.fail(smp.ErrMismatch)
			return
		default:
			mask = info.CapabilityMask()
		}
		var abilities agent
		r.edit(func(_ *series, a *agent) {
			a.known, a.xmitWait = true, mask&mad.CapXmitWait != 0
			a.wide = mask&(mad.CapExtendedCounters|mad.CapExtendedCountersNoIETF) != 0
			abilities = *a
		})
		r.readNarrow(abilities)
	})
}

func (r *reading) readNarrow(abilities agent) {
	r.send(mad.Get, mad.AttrPortCounters, 0, func(data *mad.Data, err error) {
		if err != nil {
			r.fail(err)
			return
		}
		var shown fabric.Counts
		for c := range shown {
			shown[c] = (*mad.PortCounters)(data).Counter(uint8(c))
		}
		if !abilities.xmitWait {
			shown[fabric.XmitWait] = 0
		}
		if abilities.wide {
			r.readWide(shown)
		} else {
			r.record(shown, allCounters)
		}
	})
}

func (r *reading) readWide(shown fabric.Counts) {
	r.send(mad.Get, mad.AttrPortCountersExtended, 0, func(data *mad.Data, err error) {
		switch {
		case errors.Is(err, mad.StatusUnsupportedAttribute): // though it said that it had them
			r.edit(func(_ *series, a *agent) { a.wide = false })
			r.record(shown, allCounters)
		case err != nil:
			r.fail(err)
		default:
			traffic := (*mad.PortCountersExtended)(data).Traffic()
			copy(shown[fabric.XmitData:], traffic[:])
			r.record(shown, allCounters&^wideCounters)
		}
	})
}

func (r *reading) record(shown fabric.Counts, narrow fabric.CounterSet) {
	var filling fabric.CounterSet
	r.edit(func(s *series, _ *agent) {
		filling = s.add(shown, narrow)
		r.book.note(Entry{Port: r.port, Reading: true})
	})
	if filling == 0 || r.batch.Term == nil || r.batch.Term.Err() != nil {
		return
	}
	r.send(mad.Set, mad.AttrPortCounters, filling, func(data *mad.Data, err error) {
		if err != nil {
			return // if it took effect all the same, the next reading finds the counters lower
		}
		// An agent may accept the Set and clear nothing. Counting from zero would then count twice.
		for c, before := range shown {
			if (*mad.PortCounters)(data).Counter(uint8(c)) >= before {
				filling &^= 1 << c
			}
		}
		r.edit(func(s *series, _ *agent) { s.cleared(filling) })
	})
}
