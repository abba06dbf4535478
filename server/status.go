package server

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/store"
)

type statusService struct {
	pb.UnimplementedStatusServiceServer
	source
	intender         Intender
	version, dataDir string
	simulated        bool
}

func (s *statusService) GetStatus(ctx context.Context, r *pb.GetStatusRequest) (*pb.Status, error) {
	now := s.manager.Status()
	health := healthOf(&now)
	if !isLatest(r) {
		then, err := s.snapshot(ctx, r)
		if err != nil {
			return nil, err
		}
		now.Snapshot, now.Problems = then, then.Problems
	}
	reply := &pb.Status{
		Role: role(now.Self.Role), RoleReason: now.RoleReason, Self: manager(now.Self), Up: now.Up, Packets: packets(now.Packets),
		Simulated: s.simulated, Version: s.version, Health: health, Master: masterOf(&now),
		Caller: &pb.Caller{Name: fabric.Printable(callerOf(ctx).name), Operator: callerOf(ctx).role == store.Operator},
	}
	reply.LastSequence, _ = s.history.LastEvent()
	if s.intender != nil {
		reply.IntentRevision = s.intender.Intent().Revision
	}
	if callerOf(ctx).local {
		reply.DataDir = s.dataDir
	}
	for _, m := range now.Others {
		reply.OtherManagers = append(reply.OtherManagers, manager(m))
	}
	if p := now.Progress; p.Phase != "" {
		reply.Progress = &pb.Progress{Phase: p.Phase, Done: uint32(p.Done), Total: uint32(p.Total)}
	}
	if !now.LastSweep.Start.IsZero() {
		reply.LastSweep = sweep(now.LastSweep)
	}
	snapshot := &fabric.Snapshot{Topology: new(fabric.Topology)}
	if now.Snapshot != nil {
		snapshot = now.Snapshot
		reply.Generation, reply.SnapshotTime = snapshot.Generation, timestamppb.New(snapshot.Time)
		reply.RoutingEngine, reply.RoutingReason = string(snapshot.Routing.Engine), snapshot.Routing.Reason
		reply.Summary = summary(snapshot.Topology.Summary())
	}
	for _, p := range now.Problems {
		reply.Problems = append(reply.Problems, problem(snapshot, p))
	}
	return reply, nil
}

// Severity has the same values in the API as in fabric.
func problem(s *fabric.Snapshot, p fabric.Problem) *pb.Problem {
	return &pb.Problem{
		Kind: string(p.Kind), Severity: pb.Severity(p.Kind.Severity()), Port: knownPort(s, p.Port), Peer: knownPort(s, p.Peer),
		Message: p.Message, StartTime: timestamppb.New(p.Since), LastSeenTime: timestamp(p.After),
	}
}

// role relies on the API listing the roles in the same order, after "unspecified".
func role(r fabric.Role) pb.Role { return pb.Role(r) + pb.Role_ROLE_NOT_ACTIVE }

func manager(m fabric.Manager) *pb.Manager {
	return &pb.Manager{Guid: guid(m.GUID), Name: m.Name, Priority: uint32(m.Priority), Role: role(m.Role)}
}

func summary(s fabric.Summary) *pb.FabricSummary {
	return &pb.FabricSummary{
		Switches: uint32(s.Switches), Adapters: uint32(s.Adapters), Routers: uint32(s.Routers),
		EndPorts: uint32(s.EndPorts), Links: uint32(s.Cables),
		MinMtu: uint32(s.MinMTU), MinRate: s.MinRate, MinVirtualLanes: uint32(s.MinVLs),
	}
}
