package server

import (
	"context"

	"google.golang.org/grpc/codes"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

type routingService struct {
	pb.UnimplementedRoutingServiceServer
	source
	classes fabric.Classes
	options routing.Options

	// These calls can take seconds of CPU, so they take turns. The turn also guards the last answers.
	turn   chan struct{}
	report *pb.RoutingReport
	order  *pb.HostOrder
}

// begin waits for the turn. Unless it fails, the caller must call end.
func (s *routingService) begin(ctx context.Context, m moment) (*fabric.Snapshot, error) {
	snapshot, err := s.snapshot(ctx, m)
	if err != nil {
		return nil, err
	}
	select {
	case s.turn <- struct{}{}:
		return snapshot, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *routingService) end() { <-s.turn }

func (s *routingService) GetRoutingReport(ctx context.Context, r *pb.GetRoutingReportRequest) (*pb.RoutingReport, error) {
	snapshot, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	defer s.end()
	if s.report == nil || s.report.GetGeneration() != snapshot.Generation {
		s.report = RoutingReport(snapshot, s.classes)
	}
	return s.report, nil
}

func (s *routingService) GetSwitchRouting(ctx context.Context, r *pb.GetSwitchRoutingRequest) (*pb.SwitchRouting, error) {
	snapshot, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	defer s.end()
	return SwitchRouting(snapshot, r.GetSwitch())
}

func (s *routingService) GetHostOrder(ctx context.Context, r *pb.GetHostOrderRequest) (*pb.HostOrder, error) {
	snapshot, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	defer s.end()
	if s.order == nil || s.order.GetGeneration() != snapshot.Generation {
		// A snapshot does not carry its order, so its topology is routed again.
		result, err := routing.Route(snapshot.Topology.Graph(s.classes), s.options)
		if err != nil {
			return nil, withCode(err, codes.FailedPrecondition)
		}
		s.order = HostOrder(snapshot.Generation, result.HostOrder)
	}
	return s.order, nil
}
