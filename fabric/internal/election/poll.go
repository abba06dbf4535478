package election

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	pollInterval = 500 * time.Millisecond
	pollsToNudge = 10
)

// A message is an SMInfo Set for another manager, and the role to claim in it.
type message struct {
	to      Contact
	control wire.SMControl
	claim   fabric.Role
}

func handover(to Contact) message { return message{to, wire.SMHandover, fabric.Master} }

// owe queues a message. One that is dropped or lost is made up for by the other side's polls.
func (e *Elector) owe(m message) {
	select {
	case e.owed <- m:
	default:
	}
}

// Run polls the other managers, and sends them what they are owed, until ctx ends.
func (e *Elector) Run(ctx context.Context) {
	clock := time.NewTicker(pollInterval)
	defer clock.Stop()
	for round := 0; ; round++ {
		select {
		case <-ctx.Done():
			return
		case m := <-e.owed:
			_ = e.send(ctx, m) // see owe
		case <-clock.C:
			e.pollAll(round%pollsToNudge == 0)
		}
	}
}

func (e *Elector) pollAll(nudge bool) {
	e.mu.Lock()
	term, surveyed := e.term, e.surveyed
	var contacts []Contact
	for _, a := range e.known {
		if !a.hidden {
			contacts = append(contacts, a.Contact)
		}
	}
	e.mu.Unlock()
	if !surveyed || len(contacts) == 0 {
		return
	}
	if err := e.poll(term, contacts); err != nil {
		return
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	// Only a sweep's survey ends Discovering, since that takes a fresh look at the fabric.
	if term.Err() != nil || e.state.Role == fabric.Discovering {
		return
	}
	e.decide(false)
	if a := e.known[e.state.other.GUID]; nudge && a != nil && a.trusted && isMaster(a.peer) && outranks(e.state.Manager, a.Manager) {
		e.nudge(a.LID)
	}
}

func (e *Elector) poll(ctx context.Context, contacts []Contact) error {
	if len(contacts) == 0 {
		return nil
	}
	e.mu.Lock()
	// Others ignore the data of a Get. Heddle learns from it who is asking.
	card := e.info(e.state.Role, false)
	e.mu.Unlock()
	b := e.config.Client.Batch()
	for _, c := range contacts {
		b.ReadSMInfo(c.To, card, func(info wire.SMInfo, err error) { e.hear(ctx, c.GUID, info, err) })
	}
	return b.Wait(ctx)
}

func (e *Elector) hear(term context.Context, guid fabric.GUID, info wire.SMInfo, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	a := e.known[guid]
	if a == nil || term.Err() != nil {
		return
	}
	a.refused = wire.IsRefusal(err) || err == nil && (info.Role > fabric.Master || info.GUID != guid)
	if err != nil || a.refused {
		a.misses++
		if a.misses%pollsToNudge == missedPolls {
			e.config.Recheck(guid)
		}
		return
	}
	a.Role, a.Priority, a.trusted = info.Role, info.Priority, info.Key == e.config.SMKey
	a.heard, a.misses, a.lastHeard = true, 0, time.Now()
}

// nudge tells a master that ranks lower to look at us, which makes it hand over.
func (e *Elector) nudge(master fabric.LID) {
	if master.IsUnicast() && e.lid != 0 {
		e.config.Client.Conn.AnnouncePriority(master, e.lid, e.config.MKey)
	}
}

func (e *Elector) send(ctx context.Context, m message) (failure error) {
	client := e.config.Client
	client.Term = ctx
	b := client.Batch()
	e.mu.Lock()
	info := e.info(m.claim, true)
	e.mu.Unlock()
	b.ControlSM(m.to.To, m.control, info, func(err error) { failure = err })
	return errors.Join(b.Wait(ctx), failure)
}

// Resign leaves the election for good. A master first hands over to the best
// standby that accepts.
func (e *Elector) Resign(ctx context.Context) {
	e.mu.Lock()
	var heirs []Contact
	for peers := e.peers(); e.state.Role == fabric.Master; {
		heir, ok := best(peers, func(p peer) bool { return p.trusted && p.Role >= fabric.Standby })
		if !ok {
			break
		}
		heirs = append(heirs, e.known[heir.GUID].Contact)
		peers = slices.DeleteFunc(peers, func(p peer) bool { return p.GUID == heir.GUID })
	}
	if e.state.Role != fabric.Observer {
		e.enter(e.state.become(fabric.NotActive, fabric.Manager{}, "it is stopping"), true)
	}
	e.mu.Unlock()

	for _, heir := range heirs {
		if err := e.send(ctx, handover(heir)); err == nil {
			return
		}
	}
}
