package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

func drainName(t *fabric.Topology, port fabric.PortID) string {
	if n := t.Node(port.Node); n != nil && port.Number == 0 {
		return n.Name()
	}
	return t.PortName(port)
}

// nearEnd returns the end by which to hold a drain: a switch's, and one that the
// manager can still reach to enable it again.
func nearEnd(t *fabric.Topology, drain fabric.Drain) (fabric.PortID, error) {
	id := drain.Port
	n, port := t.Node(id.Node), t.Port(id)
	switch {
	case port == nil:
		return id, fmt.Errorf("%w: the fabric has no port %v", fabric.ErrUnknownName, id)
	case id.Number == 0 && (n.Type != fabric.Switch || drain.Disable):
		return id, fmt.Errorf("%w: name one of the ports of %s, as NODE/NUMBER", ErrInvalid, n.Name())
	case n.Type != fabric.Switch && (port.Peer.IsZero() || t.Node(port.Peer.Node).Type != fabric.Switch):
		return id, fmt.Errorf("%w: %s is not cabled to a switch", ErrInvalid, t.PortName(id))
	}
	if rest, _ := t.Drained([]fabric.Drain{drain}); n.Type != fabric.Switch || !port.Peer.IsZero() && rest.Node(id.Node) == nil {
		return port.Peer, nil
	}
	return id, nil
}

func checkDrain(t *fabric.Topology, others []fabric.Drain, added fabric.Drain) error {
	_, suspended := t.InService(others)
	applied := slices.DeleteFunc(slices.Clone(others), func(d fabric.Drain) bool { return slices.Contains(suspended, d) })
	_, before := t.Drained(applied)
	rest, after := t.Drained(append(applied, added))
	lost := slices.DeleteFunc(after, func(e fabric.Endpoint) bool { return slices.Contains(before, e) })
	switch {
	case len(rest.Nodes()) == 1 && len(t.Nodes()) > 1:
		return fmt.Errorf("%w: that would cut the manager off from the fabric", ErrRefused)
	case len(lost) > 0 && !added.Force:
		return fmt.Errorf("%w: that would cut off %s; force it if that is meant", ErrRefused, listEndpoints(lost))
	}
	return nil
}

func listEndpoints(ends []fabric.Endpoint) string {
	const shown = 3
	names := make([]string, len(ends))
	for i, e := range ends {
		names[i] = e.String()
	}
	if slices.Sort(names); len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// switchPorts disables the ports that the Intent says to, now that no route uses
// them, and enables those that it no longer does.
func (s *sweep) switchPorts() (outcome, error) {
	disabled := disabledBy(s.intent.Drains, s.plan.suspended)
	if s.disabled == nil { // a drain may have expired while no manager was there to end it
		s.disabled = disabledBy(s.intents.store.Intent().Drains, nil)
	}
	maps.Copy(s.toEnable, s.disabled)
	maps.DeleteFunc(s.toEnable, func(id fabric.PortID, _ bool) bool { return disabled[id] })
	var off, on []*subnet.Port
	for id := range disabled {
		off = s.appendIf(off, id, func(p *subnet.Port) bool { return p.Info().PortPhysicalState() != mad.PhysDisabled })
	}
	for id := range s.toEnable {
		on = s.appendIf(on, id, func(p *subnet.Port) bool { return p.State() == fabric.Down || p.Peer == nil })
	}
	clear(s.toEnable)
	if s.disabled = disabled; len(off)+len(on) == 0 {
		return proceed, nil
	}
	if err := s.writer.Disable(s.term, off); err != nil {
		return halt, err
	}
	return again, s.writer.Enable(s.term, on)
}

func disabledBy(drains, suspended []fabric.Drain) map[fabric.PortID]bool {
	ports := map[fabric.PortID]bool{}
	for _, d := range drains {
		if d.Disable && !slices.Contains(suspended, d) {
			ports[d.Port] = true
		}
	}
	return ports
}

// appendIf picks a switch's port for a Set that takes its link down or up, and has
// discovery see what came of it. A port is picked once in a sweep, lest one that ignores it hold the rest up.
func (s *sweep) appendIf(ports []*subnet.Port, id fabric.PortID, needed func(*subnet.Port) bool) []*subnet.Port {
	n := s.subnet.Node(id.Node)
	if n == nil || n.Switch == nil || int(id.Number) >= len(n.Ports) || s.restarted[id] || !needed(&n.Ports[id.Number]) {
		return ports
	}
	s.restarted[id] = true
	s.explorer.Look(n, discovery.Ports)
	return append(ports, &n.Ports[id.Number])
}
