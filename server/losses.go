package server

import (
	"context"
	"errors"
	"fmt"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

// A Forgetter is the engine, as the keeper of what the fabric is expected to hold.
type Forgetter interface {
	Forget(ctx context.Context, target fabric.PortID) (engine.Forgotten, error)
}

type lossService struct {
	pb.UnimplementedLossServiceServer
	source
	forgetter Forgetter
}

func (s *lossService) Forget(ctx context.Context, r *pb.ForgetRequest) (*pb.ForgetResponse, error) {
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	target, err := findLostFirst(snapshot, r.GetTarget())
	if err != nil {
		return nil, err
	}
	forgotten, err := s.forgetter.Forget(ctx, target)
	if err != nil {
		return nil, err
	}
	return &pb.ForgetResponse{NodeCount: uint32(forgotten.Nodes), LinkCount: uint32(forgotten.Links), FindingCount: uint32(forgotten.Findings)}, nil
}

// findLostFirst prefers a lost node to one that is there and has its name, as its successor may.
func findLostFirst(s *fabric.Snapshot, name string) (fabric.PortID, error) {
	id, err := findNodeOrPort(s.Losses.LostNodes(), name)
	if errors.Is(err, fabric.ErrUnknownName) {
		return findNodeOrPort(s.Topology, name)
	}
	return id, err
}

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

func knownPort(s *fabric.Snapshot, id fabric.PortID) *pb.PortRef {
	return namedPort(id, s.PortName(id))
}

func loss(span fabric.Span) *pb.Loss {
	if span.IsZero() {
		return nil
	}
	return &pb.Loss{LastSeenTime: timestamp(span.From), MissedTime: timestamp(span.To)}
}

// markLosses adds to a node what it has lost. One that is lost itself has no peers, only last ones.
func markLosses(s *fabric.Snapshot, n *fabric.Node, out *pb.Node) {
	known := s.Losses.Node(n.GUID)
	if known == nil || len(known.Ports) != len(n.Ports) {
		return
	}
	gone := s.Topology.Node(n.GUID) == nil
	if gone {
		out.Lost = loss(known.Lost)
	}
	for _, p := range out.GetPorts() {
		if was := known.Ports[p.GetNumber()]; gone || p.GetPeer() == nil && !was.Lost.IsZero() {
			p.Peer, p.LastPeer = nil, knownPort(s, was.Peer)
		}
	}
}

// lostLinks returns those of one node, with that node as end a, or with nil all of them.
func lostLinks(s *fabric.Snapshot, of *fabric.Node) (links []fabric.ExpectedLink) {
	for l := range s.Losses.Links() {
		if of != nil && l.B.Node == of.GUID {
			l.A, l.B = l.B, l.A
		}
		if of == nil || l.A.Node == of.GUID {
			links = append(links, l)
		}
	}
	return links
}
