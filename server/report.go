package server

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// The reports are exported for the commands that make them from files.

// RoutingReport verifies and measures a snapshot's LFTs.
func RoutingReport(s *fabric.Snapshot, classes fabric.Classes) *pb.RoutingReport {
	t, graph := s.Topology, s.InService().Graph(classes)
	verdict, load := routing.Verify(graph, s.Tables), routing.Measure(graph, s.Tables)
	linkRef := func(l routing.Link) *pb.PortRef { return portRef(t, fabric.PortID{Node: l.Switch, Number: l.Port}) }
	r := &pb.RoutingReport{
		Generation: s.Generation, RoutingEngine: string(s.Routing.Engine), RoutingReason: s.Routing.Reason,
		Switches: uint32(len(graph.Switches)), EndPorts: uint32(len(graph.EndPorts)),
		BrokenHostRoutes: uint32(verdict.BrokenHostRoutes), BrokenSwitchRoutes: uint32(verdict.BrokenSwitchRoutes),
		HostCreditLoop: verdict.HostCreditLoop,
		Hosts:          uint32(load.Hosts), MaxLinkLoad: uint32(load.MaxLinkLoad), MeanLinkLoad: load.MeanLinkLoad, BusiestLink: linkRef(load.BusiestLink),
		MeanHops: load.MeanHops, MaxHops: uint32(load.MaxHops), HopCounts: widen(load.HopCounts),
		ShiftCongestion: uint32(load.ShiftCongestion), RandomBandwidth: load.RandomBandwidth,
	}
	var faults []string
	if err := verdict.Err(); err != nil {
		faults = append(faults, err.Error())
	}
	if missing := withoutLID(t); len(missing) > 0 {
		r.PortsWithoutLid = uint32(len(missing))
		faults = append(faults, fmt.Sprintf("%d of the ports have no LID (first, %v)", len(missing), missing[0]))
	}
	r.Sound, r.Reason = len(faults) == 0, strings.Join(faults, ", and ")
	for _, b := range verdict.Broken {
		r.BrokenRoutes = append(r.BrokenRoutes, &pb.BrokenRoute{
			SwitchGuid: guid(b.Switch), SwitchName: t.Node(b.Switch).Name(), Lid: uint32(b.LID), Fault: linkRef(b.At), Cause: string(b.Cause),
		})
	}
	for _, l := range verdict.CreditLoop {
		r.CreditLoop = append(r.CreditLoop, linkRef(l))
	}
	return r
}

// withoutLID returns the ports that the graph, and so the verifier, leaves out.
func withoutLID(t *fabric.Topology) []fabric.Endpoint {
	return slices.DeleteFunc(slices.Collect(t.Endpoints()), func(e fabric.Endpoint) bool { return e.LID != 0 })
}

// SwitchRouting gives the hop counts and path counts of the named switch.
func SwitchRouting(s *fabric.Snapshot, name string) (*pb.SwitchRouting, error) {
	t := s.Topology
	n, err := findSwitch(s, name)
	if err != nil {
		return nil, err
	}
	counts, err := routing.Inspect(t.Graph(fabric.Classes{}), s.Tables, n.GUID)
	if err != nil {
		return nil, status.Errorf(codes.FailedPrecondition, "%s is not routed: %v", n.Name(), err)
	}
	r := &pb.SwitchRouting{Generation: s.Generation, SwitchGuid: guid(n.GUID), SwitchName: n.Name()}
	for number, paths := range counts.Paths {
		if peer := n.Ports[number].Peer; !peer.IsZero() {
			r.PathCounts = append(r.PathCounts, &pb.PathCount{Port: uint32(number), Peer: portRef(t, peer), Paths: uint32(paths)})
		}
	}
	for _, h := range counts.Hops {
		r.HopCounts = append(r.HopCounts, &pb.HopCount{
			SwitchGuid: guid(h.Switch), SwitchName: t.Node(h.Switch).Name(), Lid: uint32(h.LID), Hops: uint32(h.Least), HopsByPort: widen(h.ByPort),
		})
	}
	return r, nil
}

// HostOrder is the API's form of a routing result's host order.
func HostOrder(generation uint64, slots []routing.HostSlot) *pb.HostOrder {
	order := &pb.HostOrder{Generation: generation}
	for _, slot := range slots {
		order.Slots = append(order.Slots, &pb.HostSlot{PortGuid: guid(slot.GUID), Lid: uint32(slot.LID), Description: slot.Name})
	}
	return order
}
