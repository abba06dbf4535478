package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// The oracle's search for forwarding loops and credit loops. A channel is one
// direction of a link, named by the port that sends on it.

// forwardsLike reports whether every packet would go the same way in both.
func (r registers) forwardsLike(other registers) bool {
	sameLink := func(a, b sim.PortRegisters) bool {
		return a.Peer == b.Peer && (a.State == fabric.Active) == (b.State == fabric.Active)
	}
	return maps.EqualFunc(r, other, func(a, b *sim.NodeRegisters) bool {
		return slices.Equal(a.LFT, b.LFT) && maps.EqualFunc(a.MFT, b.MFT, slices.Equal) && slices.EqualFunc(a.Ports, b.Ports, sameLink)
	})
}

// output returns the port that a node's LFT gives for a LID.
func output(n *sim.NodeRegisters, lid int) fabric.PortID {
	const none = 255
	if lid >= len(n.LFT) {
		return portOf(n, none)
	}
	return portOf(n, int(n.LFT[lid]))
}

// route returns the output ports that a packet is given from a switch on, up to
// one more than there are nodes.
func (r registers) route(from *sim.NodeRegisters, lid int, path []fabric.PortID) []fabric.PortID {
	for at := from; at.IsSwitch && len(path) <= len(r); {
		out := output(at, lid)
		path = append(path, out)
		if !r.carries(out) {
			break
		}
		at = r[r.port(out).Peer.Node]
	}
	return path
}

func (r registers) forwardingLoop() error {
	var path []fabric.PortID
	for _, n := range r {
		for lid := range n.LFT {
			path = r.route(n, lid, path[:0])
			if len(path) > len(r) {
				last := len(path) - 1
				return fmt.Errorf("LID %d is in a forwarding loop: %v", lid, cycleEndingAt(path[:last], path[last]))
			}
		}
	}
	return nil
}

func cycleEndingAt(path []fabric.PortID, again fabric.PortID) []fabric.PortID {
	path = path[slices.Index(path, again):]
	if repeat := slices.Index(path[1:], again); repeat >= 0 {
		return path[:repeat+1]
	}
	return path
}

// A dependencies function lists the output ports for which a packet on a channel may wait.
type dependencies func(channel fabric.PortID) []uint8

func (r registers) unicastDependencies(channel fabric.PortID) (outputs []uint8) {
	next := r[r.port(channel).Peer.Node]
	for lid, out := range r[channel.Node].LFT {
		if out == channel.Number {
			outputs = append(outputs, output(next, lid).Number)
		}
	}
	return outputs
}

func (r registers) multicastDependencies(channel fabric.PortID) (outputs []uint8) {
	in := r.port(channel).Peer
	for mlid, ports := range r[channel.Node].MFT {
		if slices.Contains(ports, channel.Number) {
			outputs = append(outputs, r[in.Node].MFT[mlid]...)
		}
	}
	return slices.DeleteFunc(outputs, func(out uint8) bool { return out == in.Number })
}

// creditLoop looks for a cycle in the channel dependency graph, depth first. A
// multicast tree with a cycle is one too.
func (r registers) creditLoop(kinds ...dependencies) error {
	var path []fabric.PortID
	cleared := map[fabric.PortID]bool{}
	var visit func(fabric.PortID) error
	visit = func(channel fabric.PortID) error {
		if cleared[channel] || !r.carries(channel) {
			return nil
		}
		if slices.Contains(path, channel) {
			return fmt.Errorf("there is a credit loop: %v", cycleEndingAt(path, channel))
		}
		path = append(path, channel)
		for _, kind := range kinds {
			for _, out := range kind(channel) {
				if err := visit(fabric.PortID{Node: r.port(channel).Peer.Node, Number: out}); err != nil {
					return err
				}
			}
		}
		path, cleared[channel] = path[:len(path)-1], true
		return nil
	}
	for _, n := range r {
		for number := range n.Ports {
			if err := visit(portOf(n, number)); err != nil {
				return err
			}
		}
	}
	return nil
}
