package server

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

type drainService struct {
	pb.UnimplementedDrainServiceServer
	changer
}

func (s *drainService) ListDrains(ctx context.Context, r *pb.ListDrainsRequest) (*pb.ListDrainsResponse, error) {
	c, err := newCursor(r)
	if err != nil {
		return nil, err
	}
	intent, generation, err := s.intent(ctx, r)
	if err != nil {
		return nil, err
	}
	page, next := cut(c, intent.Drains)
	reply := &pb.ListDrainsResponse{Generation: generation, Revision: intent.Revision, NextPageToken: next}
	for _, d := range page {
		drain := &pb.Drain{
			Port: namedPort(d.Port, d.Name), Peer: namedPort(d.Peer, d.PeerName), Reason: d.Reason,
			Force: d.Force, Disable: d.Disable,
		}
		if !d.Since.IsZero() {
			drain.CreateTime = timestamppb.New(d.Since)
		}
		if !d.Until.IsZero() {
			drain.ExpireTime = timestamppb.New(d.Until)
		}
		reply.Drains = append(reply.Drains, drain)
	}
	return reply, nil
}

func (s *drainService) CreateDrain(ctx context.Context, r *pb.CreateDrainRequest) (*pb.ChangeResult, error) {
	port, err := s.target(ctx, r.GetTarget())
	if err != nil {
		return nil, err
	}
	drain := fabric.Drain{Port: port, Reason: r.GetReason(), Force: r.GetForce(), Disable: r.GetDisable()}
	if ttl := r.GetTtl(); ttl != nil {
		if ttl.AsDuration() <= 0 {
			return nil, invalid("ttl is %v: want a time to come", ttl.AsDuration())
		}
		drain.Until = time.Now().Add(ttl.AsDuration())
	}
	return s.change(ctx, r, engine.AddDrain(drain))
}

func (s *drainService) DeleteDrain(ctx context.Context, r *pb.DeleteDrainRequest) (*pb.ChangeResult, error) {
	port, err := s.target(ctx, r.GetTarget())
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.RemoveDrain(port))
}

func (s *drainService) EnablePort(ctx context.Context, r *pb.EnablePortRequest) (*pb.ChangeResult, error) {
	port, err := s.target(ctx, r.GetTarget())
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.EnablePort(port))
}

// target finds a node, as its port 0, or a port. What is drained is often unplugged
// next, so the drains' own names count too.
func (s *drainService) target(ctx context.Context, name string) (fabric.PortID, error) {
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return fabric.PortID{}, err
	}
	id, _, err := findKnown(snapshot, name, findNodeOrPort)
	for _, d := range s.intender.Intent().Drains {
		if errors.Is(err, fabric.ErrUnknownName) && (isCalled(d.Port, d.Name, name) || isCalled(d.Peer, d.PeerName, name)) {
			return d.Port, nil
		}
	}
	return id, err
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

// isCalled reports whether name is one of the ways to write a port that is no longer in the fabric.
func isCalled(id fabric.PortID, fullName, name string) bool {
	node, number := fullName, ""
	if slash := strings.LastIndexByte(fullName, '/'); id.Number != 0 && slash >= 0 {
		node, number = fullName[:slash], fullName[slash:]
	}
	for _, form := range []string{node, fabric.HostName(node), id.Node.String()} {
		if !id.IsZero() && strings.EqualFold(form+number, strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}
