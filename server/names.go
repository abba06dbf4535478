package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
)

// findKnown looks a name up in the topology, and then among the lost nodes.
func findKnown[T any](s *fabric.Snapshot, name string, find func(*fabric.Topology, string) (T, error)) (_ T, lost bool, _ error) {
	found, err := find(s.Topology, name)
	if !errors.Is(err, fabric.ErrUnknownName) {
		return found, false, err
	}
	found, lostErr := find(s.Losses.LostNodes(), name)
	if errors.Is(lostErr, fabric.ErrUnknownName) {
		return found, false, err
	}
	return found, lostErr == nil, lostErr
}

// A lostError says that a name means a node which is not in the fabric.
type lostError struct{ message string }

func (e *lostError) Error() string { return e.message }
func (*lostError) Unwrap() error   { return fabric.ErrUnknownName }

func lostNodeError(s *fabric.Snapshot, guid fabric.GUID) error {
	n := s.Losses.Node(guid)
	return &lostError{fmt.Sprintf("%s is not in the fabric: it %s", n.Name(), s.LastSeen(n))}
}

// findNode is Topology.Find. Unless a lost node will do, its error says where that was last seen.
func findNode(s *fabric.Snapshot, name string, evenLost bool) (*fabric.Node, error) {
	n, lost, err := findKnown(s, name, (*fabric.Topology).Find)
	if lost && !evenLost {
		return nil, lostNodeError(s, n.GUID)
	}
	return n, err
}

// findEndpoint is Topology.FindEndpoint, with the same error.
func findEndpoint(s *fabric.Snapshot, name string) (fabric.Endpoint, error) {
	e, lost, err := findKnown(s, name, (*fabric.Topology).FindEndpoint)
	if lost {
		return fabric.Endpoint{}, lostNodeError(s, e.Node.GUID)
	}
	return e, err
}

func findNodeOrPort(t *fabric.Topology, name string) (fabric.PortID, error) {
	n, err := t.Find(name)
	if err == nil {
		return n.PortID(0), nil
	}
	id, portErr := t.FindPort(name)
	if !errors.Is(err, fabric.ErrAmbiguousName) && !errors.Is(portErr, fabric.ErrInvalidName) {
		return id, portErr
	}
	return id, err
}

// findNodes is findNode, and gives all the adapters of a host. Any that are lost come last.
func findNodes(s *fabric.Snapshot, name string, evenLost bool) ([]*fabric.Node, error) {
	nodes, _ := s.Topology.FindHost(name)
	if evenLost {
		lost, _ := s.Losses.LostNodes().FindHost(name)
		nodes = append(nodes, lost...)
	}
	n, err := findNode(s, name, evenLost)
	if len(nodes) > 0 && (err != nil || n.IsHost()) {
		return nodes, nil
	}
	return []*fabric.Node{n}, err
}

// findEndpoints is findEndpoint, and gives a port of each adapter of a host.
func findEndpoints(s *fabric.Snapshot, name string) (ends []fabric.Endpoint, _ error) {
	e, err := findEndpoint(s, name)
	if !errors.Is(err, fabric.ErrAmbiguousName) {
		return []fabric.Endpoint{e}, err
	}
	adapters, err := s.Topology.FindHost(name)
	for _, n := range adapters {
		e, _ := s.Topology.FindEndpoint(n.GUID.String())
		ends = append(ends, e)
	}
	return ends, err
}

// findPorts returns the port that a name means, or port 0 of each node that it does.
func findPorts(s *fabric.Snapshot, name string) (ports []fabric.PortID, _ error) {
	nodes, err := findNodes(s, name, true)
	if err != nil {
		id, _, err := findKnown(s, name, findNodeOrPort)
		return []fabric.PortID{id}, err
	}
	for _, n := range nodes {
		ports = append(ports, n.PortID(0))
	}
	return ports, nil
}

// linksOf returns the ports of a node, present or lost, that have a link or have lost one.
func linksOf(s *fabric.Snapshot, n *fabric.Node) (ports []fabric.PortID) {
	for number := range n.Ports {
		if id := n.PortID(uint8(number)); !lastPeer(s, id).IsZero() {
			ports = append(ports, id)
		}
	}
	return ports
}

// expandNames expands the hostlists among some names. A description may have spaces, commas and
// brackets, so one that names something as it stands is no list.
func expandNames(s *fabric.Snapshot, names ...string) (all []string, _ error) {
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.TrimSpace(name) == "" }) {
		if _, err := findPorts(s, name); err == nil || errors.Is(err, fabric.ErrAmbiguousName) || !strings.ContainsAny(name, "[],;\n") {
			all = append(all, name)
			continue
		}
		expanded, err := hostlist.Expand(name)
		if err != nil {
			return nil, invalid("%v", err)
		}
		all = append(all, expanded...)
		if len(all) > hostlist.MaxNames {
			return nil, invalid("there are more than %d names, which is the limit", hostlist.MaxNames)
		}
	}
	return all, nil
}
