package server

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

const maxQoSClass = 1<<12 - 1

type traceService struct {
	pb.UnimplementedTraceServiceServer
	source
}

func (s *traceService) Trace(ctx context.Context, r *pb.TraceRequest) (*pb.TraceResponse, error) {
	snapshot, queries, err := s.queries(ctx, r)
	if err != nil {
		return nil, err
	}
	var traces []*pb.TraceResponse
	for _, q := range queries {
		traces = append(traces, trace(snapshot, q))
	}
	// A client that knows nothing of the others must not take a broken rail for a sound one.
	first := max(slices.IndexFunc(traces, func(t *pb.TraceResponse) bool { return !t.GetReachable() }), 0)
	reply := traces[first]
	reply.OtherRails = slices.Delete(traces, first, first+1)
	return reply, nil
}

func trace(snapshot *fabric.Snapshot, q fabric.PathQuery) *pb.TraceResponse {
	t, from, to := snapshot.Topology, q.Source, q.Destination
	reply := &pb.TraceResponse{
		Generation: snapshot.Generation,
		Source:     portRef(t, from.ID()), SourceLid: uint32(from.LID), Destination: portRef(t, to.ID()), DestinationLid: uint32(to.LID),
	}
	path, key, refusal := snapshot.TracePath(q)
	reply.Reachable, reply.Mtu, reply.Rate = refusal == nil, uint32(path.MTU), path.Rate
	if refusal != nil {
		reply.Reason, reply.Cause = refusal.Message, string(refusal.Cause)
	}
	if key != 0 {
		reply.Pkey = key.String()
	}
	for _, hop := range path.Hops {
		reply.Records = append(reply.Records, traceRecord(snapshot.TraceRecord(from, hop), hop))
	}
	return reply
}

func (s *traceService) GetPathRecord(ctx context.Context, r *pb.GetPathRecordRequest) (*pb.PathRecord, error) {
	snapshot, queries, err := s.queries(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.GetQosClass() > maxQoSClass {
		return nil, invalid("qos_class is %d: want 0 to %d", r.GetQosClass(), maxQoSClass)
	}
	var records []*pb.PathRecord
	for _, q := range queries {
		q.ServiceID, q.HasServiceID, q.QoSClass, q.HasQoSClass = r.GetServiceId(), r.ServiceId != nil, uint16(r.GetQosClass()), r.QosClass != nil
		p, err := snapshot.PathRecord(q)
		if err != nil {
			return nil, withCode(err, codes.FailedPrecondition)
		}
		records = append(records, pathRecord(snapshot, &p))
	}
	records[0].OtherRails = records[1:]
	return records[0], nil
}

func pathRecord(snapshot *fabric.Snapshot, p *fabric.PathRecord) *pb.PathRecord {
	reply := &pb.PathRecord{
		Generation: snapshot.Generation, SourceGid: p.SGID.String(), DestinationGid: p.DGID.String(), SourceLid: uint32(p.SLID), DestinationLid: uint32(p.DLID),
		Pkey: p.PKey.String(), ServiceLevel: uint32(p.SL), Mtu: uint32(p.MTU), Rate: p.Rate, PacketLifetime: uint32(p.Lifetime), Reversible: p.Reversible,
		QosLevel: fabric.Printable(p.QoSLevel),
	}
	if p.QoSRule != nil {
		reply.QosRule = p.QoSRule.Describe()
	}
	return reply
}

type pathRequest interface {
	moment
	GetSource() string
	GetDestination() string
	GetRequester() string
	GetPkey() string
	GetMtu() uint32
	GetRate() float64
}

// queries returns one for each rail of the two ends.
func (s *traceService) queries(ctx context.Context, r pathRequest) (_ *fabric.Snapshot, queries []fabric.PathQuery, _ error) {
	snapshot, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	sources, err := findEndpoints(snapshot, r.GetSource())
	if err != nil {
		return nil, nil, fmt.Errorf("source: %w", err)
	}
	destinations, err := findEndpoints(snapshot, r.GetDestination())
	if err != nil {
		return nil, nil, fmt.Errorf("destination: %w", err)
	}
	q := fabric.PathQuery{MinMTU: int(r.GetMtu()), MinRate: r.GetRate()}
	if r.GetRequester() != "" {
		q.Requester, err = findEndpoint(snapshot, r.GetRequester())
		if err != nil {
			return nil, nil, fmt.Errorf("requester: %w", err)
		}
	}
	if r.GetPkey() != "" {
		q.PKey, err = parseKey(r.GetPkey())
	}
	for _, rail := range fabric.Rails(sources, destinations) {
		q.Source, q.Destination = rail[0], rail[1]
		queries = append(queries, q)
	}
	return snapshot, queries, err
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
