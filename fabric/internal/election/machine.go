// Package election decides whether this manager is master. The rules are a pure
// state machine; an Elector feeds it from the wire.
package election

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// missedPolls is how many polls in a row a manager may miss. It can be low,
// because a standby looks at the whole fabric again before it takes over.
const missedPolls = 2

// A peer is another manager, as it last answered.
type peer struct {
	fabric.Manager
	heard   bool // it has answered at least once
	trusted bool // it has our SM_Key
	misses  int
	overdue bool // it has been silent for the whole timeout, since it last answered or was first asked
}

func (p peer) alive() bool { return p.heard && p.misses < missedPolls }

// A state is this manager's part in the election.
type state struct {
	fabric.Manager
	reason string
	// other is the manager that a standby watches, or that a master waits for to step down.
	other fabric.Manager
}

// mayWrite reports whether this manager is the only master.
func (s state) mayWrite() bool { return s.Role == fabric.Master && s.other.GUID == 0 }

func (s state) become(role fabric.Role, other fabric.Manager, format string, args ...any) state {
	s.Role, s.other, s.reason = role, other, fmt.Sprintf(format, args...)
	return s
}

// outranks reports whether a should be master rather than b.
func outranks(a, b fabric.Manager) bool {
	return a.Priority > b.Priority || a.Priority == b.Priority && a.GUID < b.GUID
}

// best returns the highest-ranking live peer that fits.
func best(peers []peer, fits func(peer) bool) (chosen peer, ok bool) {
	for _, p := range peers {
		if p.alive() && fits(p) && (!ok || outranks(p.Manager, chosen.Manager)) {
			chosen, ok = p, true
		}
	}
	return chosen, ok
}

func isMaster(p peer) bool { return p.Role == fabric.Master }

// next returns the state that follows from what the peers last said. A master
// that comes out a standby owes the other manager a handover.
func (s state) next(peers []peer) state {
	switch s.Role {
	case fabric.Discovering:
		return s.elect(peers)
	case fabric.Standby:
		return s.watch(peers)
	case fabric.Master:
		return s.reign(peers)
	}
	return s
}

func (s state) elect(peers []peer) state {
	// Whatever its key: two masters writing at once is the worst outcome.
	if p, ok := best(peers, isMaster); ok {
		return s.follow(p)
	}
	if p, ok := best(peers, func(p peer) bool { return p.trusted && p.Role != fabric.NotActive && outranks(p.Manager, s.Manager) }); ok {
		return s.become(fabric.Standby, p.Manager, "%s should become master: %s", describe(p.Manager), s.why(p.Manager))
	}
	// Nothing shows that such a manager is gone. It may be busy, or its agent or its switch may have stalled.
	for _, p := range peers {
		if !p.alive() && !p.overdue {
			return s.become(fabric.Discovering, fabric.Manager{}, "%s runs a manager that has not answered yet", describe(p.Manager))
		}
	}
	return s.become(fabric.Master, fabric.Manager{}, "it found no master, and no manager that outranks it")
}

func (s state) follow(master peer) state {
	return s.become(fabric.Standby, master.Manager, "%s is master: %s", describe(master.Manager), s.why(master.Manager))
}

func (s state) watch(peers []peer) state {
	if p, ok := best(peers, isMaster); ok {
		return s.follow(p)
	}
	_, candidate := best(peers, func(p peer) bool { return p.GUID == s.other.GUID && p.Role != fabric.NotActive })
	if candidate && s.other.Role != fabric.Master {
		return s
	}
	return s.become(fabric.Discovering, fabric.Manager{}, "%s has stopped answering as master", describe(s.other))
}

func (s state) reign(peers []peer) state {
	if p, ok := best(peers, func(p peer) bool { return p.trusted && p.Role >= fabric.Standby }); ok && outranks(p.Manager, s.Manager) {
		return s.become(fabric.Standby, p.Manager, "it handed over to %s: %s", describe(p.Manager), s.why(p.Manager))
	}
	if p, ok := best(peers, func(p peer) bool { return p.trusted && isMaster(p) }); ok {
		return s.become(fabric.Master, p.Manager, "it outranks %s, and writes nothing until that master hands over", describe(p.Manager))
	}
	if !s.mayWrite() {
		return s.become(fabric.Master, fabric.Manager{}, "%s is no longer master", describe(s.other))
	}
	return s
}

// isolate is for a manager that can see nothing beyond its own port.
func (s state) isolate() state {
	if s.Role == fabric.Observer || s.Role == fabric.NotActive {
		return s
	}
	return s.become(fabric.Discovering, fabric.Manager{}, "its own port leads nowhere")
}

// obey applies an SMInfo Set from a manager with our SM_Key, and reports whether it is in order.
func (s state) obey(control wire.SMControl, from fabric.Manager) (_ state, ok bool) {
	if control == wire.SMAcknowledge {
		return s, from.Role == fabric.Standby || from.Role == fabric.Master
	}
	var nobody fabric.Manager
	switch {
	case from.Role != fabric.Master:
	case control == wire.SMHandover && s.Role != fabric.NotActive:
		return s.become(fabric.Master, nobody, "%s handed over", describe(from)), true
	case control == wire.SMDisable && (s.Role == fabric.Standby || s.Role == fabric.NotActive):
		return s.become(fabric.NotActive, nobody, "%s disabled it", describe(from)), true
	case control == wire.SMGoStandby && (s.Role == fabric.NotActive || s.Role == fabric.Standby):
		return s.become(fabric.Standby, from, "%s enabled it", describe(from)), true
	case control == wire.SMDiscover && (s.Role == fabric.Standby || s.Role == fabric.Discovering):
		return s.become(fabric.Discovering, nobody, "%s told it to discover", describe(from)), true
	}
	return s, false
}

// why explains how another manager comes to be ahead.
func (s state) why(other fabric.Manager) string {
	switch {
	case other.Priority > s.Priority:
		return fmt.Sprintf("its priority is %d, and ours %d", other.Priority, s.Priority)
	case outranks(other, s.Manager):
		return fmt.Sprintf("both have priority %d, and its GUID is lower", s.Priority)
	}
	return "it was there first, and has not handed over"
}

func describe(m fabric.Manager) string {
	if m.Name == "" {
		return m.GUID.String()
	}
	return fmt.Sprintf("%s (%v)", m.Name, m.GUID)
}
