package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// IsHost reports whether the node is a CA or a router, and not part of a switch.
func (n *Node) IsHost() bool { return n.Type != Switch && !n.IsAggregationNode() }

// Host returns the name of the machine that an adapter is in. It is empty if the node is no host's,
// or still has the description that its firmware or a new system gave it, which strangers share.
func (n *Node) Host() string {
	name := n.HostName()
	if !n.IsHost() || name == "localhost" || name == "(none)" || strings.HasPrefix(name, "localhost.") || strings.Contains(n.Description, "Mellanox Technologies") {
		return ""
	}
	return name
}

// AdapterName returns what follows the host's name in the description: "mlx5_0" of "node7 mlx5_0".
func (n *Node) AdapterName() string {
	_, name, _ := strings.Cut(strings.TrimSpace(n.Description), " ")
	return strings.TrimSpace(name)
}

// FindHost returns all the adapters of the host that name means, in order of their
// names, or else the one node that Find does. No switch is a host.
func (t *Topology) FindHost(name string) ([]*Node, error) {
	if _, isAddress := t.matchAddress(fold(name)); !isAddress {
		adapters := slices.DeleteFunc(slices.Clone(t.names().byHostName[fold(name)]), func(n *Node) bool { return n.Host() == "" })
		slices.SortStableFunc(adapters, compareAdapters)
		if len(adapters) > 0 {
			return adapters, nil
		}
	}
	n, err := t.Find(name)
	switch {
	case err != nil:
		return nil, err
	case !n.IsHost():
		return nil, fmt.Errorf("%w: %s is not a host", ErrInvalidName, n.Name())
	}
	return []*Node{n}, nil
}

// compareAdapters puts mlx5_2 before mlx5_10.
func compareAdapters(a, b *Node) int {
	return cmp.Or(cmp.Compare(len(a.Description), len(b.Description)), cmp.Compare(a.Description, b.Description))
}

// Rails pairs the ports of two hosts, each with the one of the same adapter's name, or
// else with the one in its place. Every port of either is in a pair.
func Rails(from, to []Endpoint) (pairs [][2]Endpoint) {
	partner := func(i int, e Endpoint, others []Endpoint) Endpoint {
		same := slices.IndexFunc(others, func(o Endpoint) bool { return o.Node.AdapterName() == e.Node.AdapterName() })
		if same < 0 {
			return others[i%len(others)]
		}
		return others[same]
	}
	for i, e := range from {
		pairs = append(pairs, [2]Endpoint{e, partner(i, e, to)})
	}
	for i, e := range to {
		if !slices.ContainsFunc(pairs, func(pair [2]Endpoint) bool { return pair[1] == e }) {
			pairs = append(pairs, [2]Endpoint{partner(i, e, from), e})
		}
	}
	return pairs
}
