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

const maxTargets = 1024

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
	ports, err := s.targets(ctx, r)
	if err != nil {
		return nil, err
	}
	drain := fabric.Drain{Reason: r.GetReason(), Force: r.GetForce(), Disable: r.GetDisable()}
	if ttl := r.GetTtl(); ttl != nil {
		if ttl.AsDuration() <= 0 {
			return nil, invalid("ttl is %v: want a time to come", ttl.AsDuration())
		}
		drain.Until = time.Now().Add(ttl.AsDuration())
	}
	return s.change(ctx, r, engine.AddDrains(drain, ports...))
}

func (s *drainService) DeleteDrain(ctx context.Context, r *pb.DeleteDrainRequest) (*pb.ChangeResult, error) {
	ports, err := s.targets(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.RemoveDrains(ports...))
}

func (s *drainService) EnablePort(ctx context.Context, r *pb.EnablePortRequest) (*pb.ChangeResult, error) {
	ports, err := s.targets(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.EnablePorts(ports...))
}

type drainRequest interface {
	GetTarget() string
	GetTargets() []string
}

// targets returns each switch that a request names as its port 0, and each link as one of its ends.
func (s *drainService) targets(ctx context.Context, r drainRequest) (ports []fabric.PortID, _ error) {
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	names, err := expandNames(snapshot, append([]string{r.GetTarget()}, r.GetTargets()...)...)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, invalid("there is no target: name a switch, a host, or a port as NODE/NUMBER")
	case len(names) > maxTargets:
		return nil, invalid("there are %d targets: the limit is %d", len(names), maxTargets)
	}
	for _, name := range names {
		found, err := s.target(snapshot, name)
		if err != nil {
			return nil, err
		}
		ports = append(ports, found...)
	}
	return ports, nil
}

// target takes a host for its links. What is drained is often unplugged next, so the drains' own names count too.
func (s *drainService) target(snapshot *fabric.Snapshot, name string) (ports []fabric.PortID, _ error) {
	if nodes, err := findNodes(snapshot, name, true); err == nil && nodes[0].Type != fabric.Switch {
		for _, n := range nodes {
			for _, end := range linksOf(snapshot, n) {
				ports = append(ports, lastPeer(snapshot, end))
			}
		}
		return ports, nil
	}
	ports, err := findPorts(snapshot, name)
	for _, d := range s.intender.Intent().Drains {
		if errors.Is(err, fabric.ErrUnknownName) && (isCalled(d.Port, d.Name, name) || isCalled(d.Peer, d.PeerName, name)) {
			return []fabric.PortID{d.Port}, nil
		}
	}
	return ports, err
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
