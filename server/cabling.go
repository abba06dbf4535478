package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
	"github.com/heddle-sm/heddle/fabric/files"
)

const (
	maxPlanSize = 64 << 20
	planTimeout = time.Minute
	chunkSize   = 64 << 10
)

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
	if earlier := (point{first.GetPlanGeneration(), first.GetPlanAt()}); !isLatest(earlier) {
		if len(first.GetPlan()) > 0 {
			return cabling.Plan{}, invalid("give a plan, or an earlier snapshot, not both")
		}
		snapshot, err := s.snapshot(ctx, earlier)
		if err != nil {
			return cabling.Plan{}, err
		}
		return cabling.PlanOf(snapshot.Topology), nil
	}
	// Recv has no deadline of its own. It fails, and so the goroutine ends, when this call returns.
	text, received := bytes.NewBuffer(first.GetPlan()), make(chan error, 1)
	go func() { received <- receivePlan(stream, text) }()
	select {
	case err := <-received:
		if err != nil {
			return cabling.Plan{}, err
		}
	case <-time.After(planTimeout):
		return cabling.Plan{}, status.Errorf(codes.DeadlineExceeded, "the plan did not arrive within %v", planTimeout)
	}
	plan, err := cabling.ReadPlan(fabric.Printable(cmp.Or(first.GetPlanName(), "plan")), text)
	return plan, withCode(err, codes.InvalidArgument)
}

func receivePlan(stream planStream, text *bytes.Buffer) error {
	for text.Len() <= maxPlanSize {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		text.Write(piece.GetPlan())
	}
	return invalid("the plan is over %d MiB", maxPlanSize>>20)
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
