package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// shownNames is how many a refusal or a warning lists.
const shownNames = 3

func drainName(t *fabric.Topology, port fabric.PortID) string {
	if n := t.Node(port.Node); n != nil && port.Number == 0 {
		return n.Name()
	}
	return t.PortName(port)
}

// targetName is drainName, and knows the lost nodes too.
func targetName(s *fabric.Snapshot, port fabric.PortID) string {
	if s.Topology.Node(port.Node) == nil {
		return drainName(s.Losses.LostNodes(), port)
	}
	return drainName(s.Topology, port)
}

// drainEnds returns the port by which to hold a drain, and the far end of the link that it has or has lost.
func drainEnds(s *fabric.Snapshot, drain fabric.Drain) (near, far fabric.PortID, err error) {
	t, id := s.Topology, drain.Port
	if known := s.Losses.Node(id.Node); known != nil && int(id.Number) < len(known.Ports) {
		far = known.Ports[id.Number].Peer
		switch lost := t.Node(id.Node) == nil; {
		case lost && t.Port(far) != nil:
			drain.Port, far = far, id
		case lost && known.Type == fabric.Switch && !drain.Disable:
			return id, far, nil
		}
	}
	near, err = nearEnd(t, drain)
	if err != nil {
		return near, far, err
	}
	return near, cmp.Or(t.Port(near).Peer, far), nil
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
	case n.Type != fabric.Switch:
		return port.Peer, nil
	case port.Peer.IsZero() || t.Node(port.Peer.Node).Type != fabric.Switch && port.Peer != t.Origin():
		return id, nil
	}
	if rest, _ := t.Drained([]fabric.Drain{drain}); rest.Node(id.Node) == nil {
		return port.Peer, nil
	}
	return id, nil
}

func checkDrains(t *fabric.Topology, others, added []fabric.Drain, force bool) error {
	_, suspended := t.InService(others)
	applied := slices.DeleteFunc(slices.Clone(others), func(d fabric.Drain) bool { return slices.Contains(suspended, d) })
	_, before := t.Drained(applied)
	rest, after := t.Drained(append(applied, added...))
	lost := slices.DeleteFunc(after, func(e fabric.Endpoint) bool { return slices.Contains(before, e) })
	switch {
	case len(rest.Nodes()) == 1 && len(t.Nodes()) > 1:
		return fmt.Errorf("%w: that would cut the manager off from the fabric", ErrRefused)
	case len(lost) > 0 && !force:
		return fmt.Errorf("%w: that would cut off %s; force it if that is meant", ErrRefused, listEndpoints(lost))
	}
	return nil
}

func listEndpoints(ends []fabric.Endpoint) string {
	names := make([]string, len(ends))
	for i, e := range ends {
		names[i] = e.String()
	}
	return fabric.List(names, shownNames)
}
