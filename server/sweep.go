package server

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

type sweepService struct {
	pb.UnimplementedSweepServiceServer
	source
}

func (s *sweepService) CreateSweep(ctx context.Context, _ *pb.CreateSweepRequest) (*pb.Sweep, error) {
	report, err := s.manager.Sweep(ctx)
	if err != nil {
		return nil, withCode(err, codes.Unavailable)
	}
	return sweep(report), nil
}

func sweep(r fabric.SweepReport) *pb.Sweep {
	s := &pb.Sweep{
		Generation: r.Generation, Cause: r.Cause, StartTime: timestamppb.New(r.Start), Duration: durationpb.New(r.Duration),
		Packets: packets(r.Packets), BlocksWritten: uint32(r.BlocksWritten),
	}
	for _, p := range r.Phases {
		s.Phases = append(s.Phases, &pb.Phase{Name: p.Phase, Duration: durationpb.New(p.Duration)})
	}
	return s
}

func packets(c fabric.PacketCounts) *pb.PacketCounts {
	return &pb.PacketCounts{Sent: c.Sent, Timeouts: c.Timeouts}
}
