package routing

import (
	"errors"
	"iter"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/multicast"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// A PortMask is a set of one switch's ports.
type PortMask [4]uint64

// Has reports whether port is in the set.
func (m PortMask) Has(port uint8) bool { return multicast.PortMask(m).Has(port) }

// With returns the set with port added.
func (m PortMask) With(port uint8) PortMask { return PortMask(multicast.PortMask(m).With(port)) }

// Position returns the 16 ports from 16*index on, as a multicast forwarding
// block holds them. The index is below 16.
func (m PortMask) Position(index int) uint16 { return uint16(m[index/4] >> (index % 4 * 16)) }

// Ports yields the set in order.
func (m PortMask) Ports() iter.Seq[uint8] { return multicast.PortMask(m).Ports() }

// A Member is a port that has joined a multicast group.
type Member struct {
	LID      LID  // of an end port or a switch
	SendOnly bool // its switch is on the tree, but copies nothing to it
}

// A MulticastTree holds one group's ports on each switch that carries it. A
// switch copies a packet to all of them but the one it came in by.
type MulticastTree map[GUID]PortMask

// MulticastTree joins members, and leaves out those that are not in the graph.
// Its cost is in proportion to the tree, and it may be called concurrently.
//
// Every group's tree is cut from one spanning tree, whose turns the unicast
// routes have left room for. So groups need no check against each other, a join
// only adds ports, and a leave only removes them.
func (r *Result) MulticastTree(members []Member) MulticastTree {
	if r.solution == nil {
		return MulticastTree{}
	}
	entries := multicast.Join(r.solution.State.Net, r.solution.State.Span, convert(members, func(m Member) multicast.Member {
		return multicast.Member{LID: graph.LID(m.LID), SendOnly: m.SendOnly}
	}))
	tree := make(MulticastTree, len(entries))
	for _, e := range entries {
		tree[GUID(e.Switch)] = PortMask(e.Ports)
	}
	return tree
}

// VerifyMulticast is Verify with the turns of trees added. A tree that has a
// loop shows as a credit loop.
func VerifyMulticast(g *Graph, t Tables, trees ...MulticastTree) Verdict {
	n, err := g.network()
	if err != nil {
		return Verdict{Malformed: err}
	}
	verdict, _ := verify.Tables(n, t.bySwitch(n), convert(trees, MulticastTree.entries)...)
	return newVerdict(verdict)
}

// VerifyTrees is VerifyMulticast for the result's own graph and tables. Where there
// is no credit loop it usually costs a pass over the turns, and none over the entries.
func (r *Result) VerifyTrees(trees ...MulticastTree) Verdict {
	if r.solution == nil {
		return Verdict{Malformed: errors.New("the result has no graph: it did not come from Route")}
	}
	return newVerdict(verify.Trees(r.solution.Evidence(), r.solution.State.Turns, convert(trees, MulticastTree.entries)))
}

func (t MulticastTree) entries() multicast.Tree {
	entries := make(multicast.Tree, 0, len(t))
	for guid, ports := range t {
		entries = append(entries, multicast.Entry{Switch: graph.GUID(guid), Ports: multicast.PortMask(ports)})
	}
	return entries
}
