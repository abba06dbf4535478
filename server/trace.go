package server

import (
	"context"
	"fmt"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

type traceService struct {
	pb.UnimplementedTraceServiceServer
	source
}

func (s *traceService) Trace(ctx context.Context, r *pb.TraceRequest) (*pb.TraceResponse, error) {
	snapshot, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	t := snapshot.Topology
	from, err := t.FindEndpoint(r.GetSource())
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	to, err := t.FindEndpoint(r.GetDestination())
	if err != nil {
		return nil, fmt.Errorf("destination: %w", err)
	}
	path := snapshot.Trace(from, to)
	reply := &pb.TraceResponse{
		Generation: snapshot.Generation, Reachable: path.Break == nil, Mtu: uint32(path.MTU), Rate: path.Rate,
		Source: portRef(t, from.ID()), SourceLid: uint32(from.LID), Destination: portRef(t, to.ID()), DestinationLid: uint32(to.LID),
	}
	if path.Break != nil {
		reply.Reason, reply.Cause = path.Break.Message, string(path.Break.Cause)
	}
	for _, hop := range path.Hops {
		reply.Records = append(reply.Records, traceRecord(snapshot.TraceRecord(from, hop), hop))
	}
	return reply, nil
}

func traceRecord(r fabric.TraceRecord, hop fabric.Hop) *pb.TraceRecord {
	out := &pb.TraceRecord{
		GidPrefix: fmt.Sprintf("0x%016x", r.GIDPrefix), IdGeneration: uint32(r.IDGeneration),
		NodeType: pb.NodeType(r.NodeType), NodeGuid: guid(r.NodeID), ChassisGuid: guid(r.ChassisID), NodeName: hop.Node.Name(),
		EntryPortGuid: guid(r.EntryPortID), ExitPortGuid: guid(r.ExitPortID), EntryPort: uint32(r.EntryPort), ExitPort: uint32(r.ExitPort),
	}
	if exit := &hop.Node.Ports[hop.Exit]; hop.Exit != 0 {
		out.Mtu, out.Rate = uint32(exit.MTU), exit.Rate()
	}
	return out
}
