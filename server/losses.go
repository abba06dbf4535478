package server

import (
	"context"
	"errors"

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
	targets, err := findLostFirst(snapshot, r.GetTarget())
	if err != nil {
		return nil, err
	}
	reply, nothing := new(pb.ForgetResponse), 0
	for _, target := range targets {
		forgotten, err := s.forgetter.Forget(ctx, target)
		if errors.Is(err, engine.ErrNotFound) {
			nothing++
		}
		if err != nil && (nothing == len(targets) || !errors.Is(err, engine.ErrNotFound)) {
			return nil, err
		}
		reply.NodeCount += uint32(forgotten.Nodes)
		reply.LinkCount += uint32(forgotten.Links)
		reply.FindingCount += uint32(forgotten.Findings)
	}
	return reply, nil
}

// findLostFirst prefers lost nodes to those that are there and have their name, as their successors may.
func findLostFirst(s *fabric.Snapshot, name string) ([]fabric.PortID, error) {
	targets, err := findPorts(&fabric.Snapshot{Topology: s.Losses.LostNodes()}, name)
	if errors.Is(err, fabric.ErrUnknownName) {
		return findPorts(s, name)
	}
	return targets, err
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
