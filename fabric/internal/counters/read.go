package counters

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// burst is how many ports are read before another reader may have a turn.
const burst = 512

var (
	errNoLID   = errors.New("it has no LID to be asked at")
	errDrained = errors.New("a drain leaves no route to ask it by")
)

// Read reads the ports now. If the client has a term, it also resets the counters
// that are filling up. A port that fails says so in its series: an error means that
// the reading as a whole was cut short.
func (b *Book) Read(ctx context.Context, client wire.Client, s *fabric.Snapshot, ports []fabric.PortID) error {
	return b.ask(ctx, client, ports, func(r *reading) { r.start(s) })
}

// ask starts a reading of each port, a burst at a time.
func (b *Book) ask(ctx context.Context, client wire.Client, ports []fabric.PortID, start func(*reading)) error {
	for some := range slices.Chunk(ports, burst) {
		select {
		case b.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		batch := client.Batch()
		var samples []fabric.CounterSample
		for _, id := range some {
			start(&reading{book: b, batch: batch, samples: &samples, term: client.Term, port: id, agent: id})
		}
		err := batch.Wait(ctx)
		if b.Record != nil && len(samples) > 0 {
			b.Record(samples)
		}
		<-b.turn
		if err != nil {
			return err
		}
	}
	return nil
}

// A reading is the requests for one port. Each reply sends the next.
type reading struct {
	book        *Book
	batch       wire.Batch
	term        context.Context // nil unless it may reset counters
	port, agent fabric.PortID
	to          wire.CounterPort
	speed       fabric.Speed
	samples     *[]fabric.CounterSample // of the whole batch
}

func (r *reading) edit(change func(*series)) { r.book.edit(r.port, change) }

func (r *reading) fail(err error) { r.edit(func(s *series) { s.Failure = err.Error() }) }

func (r *reading) start(snapshot *fabric.Snapshot) {
	err := r.findAgent(snapshot)
	r.edit(func(s *series) {
		s.asked, r.to.Abilities = time.Now(), r.book.agents[r.agent]
		if s.tickSpeed == r.speed {
			r.to.WaitTick = s.waitTick
		}
	})
	if err != nil {
		r.fail(err)
		return
	}
	r.batch.ReadCounters(r.to, r.record)
}

func (r *reading) findAgent(snapshot *fabric.Snapshot) error {
	t := snapshot.Topology
	r.to = wire.CounterPort{Number: r.port.Number, Sent: r.noteRequest}
	if n := t.Node(r.port.Node); n != nil && n.Type == fabric.Switch {
		r.agent.Number, r.to.Switch = 0, true
	}
	if local := t.Port(t.Origin()); local != nil {
		r.to.LocalPKeys = local.PKeys
	}
	if port := t.Port(r.port); port != nil {
		r.speed = port.Speed
	}
	owner := t.Port(r.agent)
	switch {
	case owner == nil || owner.LID == 0:
		return errNoLID
	case isDrained(snapshot, owner.LID):
		return errDrained
	}
	r.to.Agent = wire.GSIAddress(t, owner.LID)
	return nil
}

func (r *reading) mayReset() bool { return r.term != nil && r.term.Err() == nil }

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

func (r *reading) noteRequest() { r.edit(func(*series) { r.book.note(Entry{Port: r.agent}) }) }

func (r *reading) record(shown wire.CounterReading, err error) {
	if err != nil {
		r.fail(err)
		return
	}
	var filling fabric.CounterSet
	r.edit(func(s *series) {
		filling, s.Health = s.add(shown.Counts, shown.Limits), shown.Health
		s.waitTick, s.tickSpeed = shown.WaitTick, r.speed
		r.book.noteQuality(s)
		if r.to.Switch {
			r.book.setLoopDiscardsAside(s)
		}
		r.book.noteRise(s)
		*r.samples = append(*r.samples, r.book.sample(s, float64(max(shown.WaitTick, 1))*r.speed.ByteTime()))
		r.book.agents[r.agent] = shown.Abilities
		r.book.note(Entry{Port: r.port, Reading: true})
	})
	if filling == 0 || !r.mayReset() {
		return
	}
	r.batch.ClearCounters(r.to, filling, func(after fabric.Counts, err error) {
		if err != nil {
			return // if it took effect all the same, the next reading finds the counters lower
		}
		// An agent may accept the Set and clear nothing. Counting from zero would then count twice.
		for c, before := range shown.Counts {
			if after[c] >= before {
				filling &^= 1 << c
			}
		}
		r.edit(func(s *series) { s.cleared(filling) })
	})
}
