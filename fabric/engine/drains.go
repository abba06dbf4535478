package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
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
	names := make([]string, len(ends))
	for i, e := range ends {
		names[i] = e.String()
	}
	slices.Sort(names)
	return listSome(names)
}

func listSome(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
