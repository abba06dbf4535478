package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/fabric/files"
)

const chunkSize = 64 << 10

type cablingService struct {
	pb.UnimplementedCablingServiceServer
	source
	turn turn // so that only one plan is in memory
}

type planStream = grpc.ClientStreamingServer[pb.CheckCablingRequest, pb.CheckCablingResponse]

func (s *cablingService) CheckCabling(stream planStream) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return invalid("the request is empty")
	} else if err != nil {
		return err
	}
	snapshot, err := s.snapshot(ctx, first)
	if err != nil {
		return err
	}
	if err := s.turn.take(ctx); err != nil {
		return err
	}
	defer s.turn.giveBack()
	plan, err := s.plan(ctx, first, stream)
	if err != nil {
		return err
	}
	reply := &pb.CheckCablingResponse{Generation: snapshot.Generation, PlannedCount: uint32(len(plan.Cables))}
	for _, f := range cabling.Check(plan, snapshot.Topology) {
		reply.Findings = append(reply.Findings, &pb.CablingFinding{
			Kind: string(f.Kind), Line: uint32(f.Line), Message: f.Message, Planned: findingCables(f.Planned), Found: findingCables(f.Found),
			Details: findingDetails(f.Details),
		})
	}
	return stream.SendAndClose(reply)
}

// A point is a moment that a request names in fields of other names.
type point struct {
	generation uint64
	at         *timestamppb.Timestamp
}

func (p point) GetGeneration() uint64         { return p.generation }
func (p point) GetAt() *timestamppb.Timestamp { return p.at }

func (s *cablingService) plan(ctx context.Context, first *pb.CheckCablingRequest, stream planStream) (cabling.Plan, error) {
	text, done := openPlan(first, stream.Recv)
	defer done()
	earlier := point{first.GetPlanGeneration(), first.GetPlanAt()}
	if isLatest(earlier) {
		plan, err := cabling.ReadPlan(planName(first.GetPlanName()), text)
		return plan, withCode(err, codes.InvalidArgument)
	}
	_, err := text.Read(make([]byte, 1))
	if err == nil {
		return cabling.Plan{}, invalid("give a plan, or an earlier snapshot, not both")
	} else if !errors.Is(err, io.EOF) {
		return cabling.Plan{}, err
	}
	snapshot, err := s.snapshot(ctx, earlier)
	if err != nil {
		return cabling.Plan{}, err
	}
	return cabling.PlanOf(snapshot.Topology), nil
}

func findingCables(links []cabling.Link) (ends []*pb.CableEnds) {
	end := func(id fabric.PortID, name string) *pb.PortRef {
		return &pb.PortRef{NodeGuid: guid(id.Node), Number: uint32(id.Number), Name: name}
	}
	for _, l := range links {
		ends = append(ends, &pb.CableEnds{Port: end(l.A, l.AName), Peer: end(l.B, l.BName), Rate: l.Rate})
	}
	return ends
}

func findingDetails(details []cabling.Detail) (out []*pb.CableDetail) {
	for _, d := range details {
		out = append(out, &pb.CableDetail{Line: uint32(d.Line), Heading: d.Heading, Value: d.Value})
	}
	return out
}

func (s *cablingService) Export(r *pb.ExportRequest, stream grpc.ServerStreamingServer[pb.Chunk]) error {
	write := map[string]func(io.Writer, *fabric.Topology) error{
		"slurm": files.WriteSlurm, "graphviz": files.WriteGraphviz, "cabling": cabling.WriteCSV,
	}[strings.ToLower(r.GetFormat())]
	if write == nil {
		return invalid("format is %.20q: want slurm, graphviz or cabling", r.GetFormat())
	}
	snapshot, err := s.snapshot(stream.Context(), r)
	if err != nil {
		return err
	}
	return withCode(sendFile(stream, snapshot.Generation, func(w io.Writer) error { return write(w, snapshot.Topology) }), codes.FailedPrecondition)
}

// sendFile streams what write writes, in chunks.
func sendFile(stream grpc.ServerStreamingServer[pb.Chunk], generation uint64, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(chunker{stream, generation}, chunkSize)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

type chunker struct {
	stream     grpc.ServerStreamingServer[pb.Chunk]
	generation uint64
}

func (c chunker) Write(data []byte) (sent int, _ error) {
	for ; sent < len(data); sent = min(sent+chunkSize, len(data)) {
		if err := c.stream.Send(&pb.Chunk{Generation: c.generation, Data: bytes.Clone(data[sent:min(sent+chunkSize, len(data))])}); err != nil {
			return sent, err
		}
	}
	return sent, nil
}
