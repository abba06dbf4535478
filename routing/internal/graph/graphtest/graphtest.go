// Package graphtest builds small networks for tests.
package graphtest

import (
	"testing"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

// New returns a network with hosts[s] compute ports on switch s, and the links
// given. Switch s has GUID and LID s+1. Its ports go first to its hosts, and then to
// its links in order. Hosts take the LIDs after the switches'.
func New(t testing.TB, hosts []int, links ...[2]int32) *graph.Network {
	t.Helper()
	switches := make([]graph.SwitchInput[graph.Peer], len(hosts))
	var ends []graph.EndPort
	for s, count := range hosts {
		switches[s] = graph.SwitchInput[graph.Peer]{GUID: graph.GUID(s + 1), LID: graph.LID(s + 1), Peers: make([]graph.Peer, 1+count)}
		for i := range count {
			lid := len(hosts) + len(ends) + 1
			ends = append(ends, graph.EndPort{GUID: graph.GUID(lid), LID: graph.LID(lid), Switch: int32(s), Port: uint8(i + 1)})
		}
	}
	for _, link := range links {
		a, b := &switches[link[0]], &switches[link[1]]
		portA, portB := uint8(len(a.Peers)), uint8(len(b.Peers))
		a.Peers = append(a.Peers, graph.Peer{Peer: link[1], PeerPort: portB})
		b.Peers = append(b.Peers, graph.Peer{Peer: link[0], PeerPort: portA})
	}
	n, err := graph.New(switches, ends)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// Ring has one host on each switch, and a link from each switch to the next.
func Ring(t testing.TB, size int32) *graph.Network {
	t.Helper()
	var links [][2]int32
	for s := range size {
		links = append(links, [2]int32{s, (s + 1) % size})
	}
	return New(t, graph.Filled(int(size), 1), links...)
}

// LeafSpine links every leaf to every spine. The leaves come first.
func LeafSpine(t testing.TB, leaves, spines int32, hosts int) *graph.Network {
	t.Helper()
	var links [][2]int32
	for leaf := range leaves {
		for spine := range spines {
			links = append(links, [2]int32{leaf, leaves + spine})
		}
	}
	return New(t, append(graph.Filled(int(leaves), hosts), make([]int, spines)...), links...)
}

// Channel returns the first channel from one switch to another, or graph.None.
func Channel(n *graph.Network, from, to int32) int32 {
	for _, c := range n.Switches[from].ISLs {
		if n.Channels[c].To == to {
			return c
		}
	}
	return graph.None
}
