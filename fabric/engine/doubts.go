package engine

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// What gives the observer reason to look.

// doubtByRoutine has this tick's share of the switches looked at, and returns
// those whose tables are to be read too.
func (o *observer) doubtByRoutine() (audited []*subnet.Node) {
	o.explorer.Poll()
	if !o.master {
		return nil
	}
	polled, audited := o.schedule.due(o.subnet.Switches())
	for _, n := range polled {
		o.explorer.Look(n, discovery.Glance)
	}
	for _, n := range audited {
		o.explorer.Look(n, discovery.Audit)
	}
	return audited
}

// doubtPorts has some switch ports read again.
func (o *observer) doubtPorts(ports []fabric.PortID) {
	for _, id := range ports {
		if n := o.subnet.Node(id.Node); n != nil && n.Switch != nil {
			o.explorer.Look(n, discovery.Ports)
		}
	}
}

// doubtManagers has the IsSM bit of some ports read again.
func (o *observer) doubtManagers(ports map[fabric.GUID]bool) {
	for guid := range ports {
		if p := o.subnet.ByPortGUID(guid); p != nil {
			o.explorer.Describe(p)
		}
	}
}

// heedTraps has the senders looked at, and says who they are.
func (o *observer) heedTraps(traps map[fabric.LID]trapped) (senders string) {
	count := 0
	heed := func(p *subnet.Port, t trapped) {
		o.heed(p, t)
		count++
		if count == 1 {
			senders = p.Node.Name()
		}
	}
	if t, sent := traps[0]; sent { // the local node, before it had a LID
		heed(o.subnet.Local, t)
	}
	for p := range o.subnet.Addressable() {
		if count == len(traps) {
			break
		}
		lid := p.Info().Settings.LID
		if t, sent := traps[lid]; sent && lid != 0 {
			heed(p, t)
		}
	}
	if count > 1 {
		senders += fmt.Sprintf(" and %d more", count-1)
	}
	return senders
}

func (o *observer) heed(p *subnet.Port, t trapped) {
	n := p.Node
	if t.nodeChanged {
		o.explorer.Reidentify(p)
	}
	if t.nodeChanged && n.Switch != nil {
		o.explorer.Look(n, discovery.Ports)
	}
	if t.linkChanged && n.Switch != nil {
		// The lost link may be the way to the sender, and the trap from its near end still to come.
		o.explorer.DoubtRoute(n)
		o.explorer.Look(n, discovery.Glance)
	}
	if t.storm {
		o.sightings.add(fabric.TrapStorm, p.ID(), "%s sends more than %d traps a second, and is looked at once a second instead", n.Name(), stormTraps)
	}
	if t.erringPort != 0 && n.Switch != nil && int(t.erringPort) < len(n.Ports) {
		p = &n.Ports[t.erringPort]
	}
	if t.erringPort != 0 {
		o.sightings.add(fabric.DegradedCable, p.ID(), "%s reports errors on its link", p.Name())
	}
}
