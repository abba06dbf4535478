package server

import (
	"context"

	"google.golang.org/grpc/codes"

	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

type routingService struct {
	pb.UnimplementedRoutingServiceServer
	changer  // whose turn also guards the settings and the last answers
	orders   func(generation uint64) ([]routing.HostSlot, bool)
	rerouter Rerouter
	classes  fabric.Classes
	options  routing.Options

	report, withFresh *pb.RoutingReport
	order             *pb.HostOrder
}

// A reloader's routing settings can change while it runs. *engine.Engine is one.
type reloader interface {
	Routing() (fabric.Classes, routing.Options)
}

// begin waits for the turn. Unless it fails, the caller must call end.
func (s *routingService) begin(ctx context.Context, m moment) (*fabric.Snapshot, error) {
	snapshot, err := s.snapshot(ctx, m)
	if err != nil {
		return nil, err
	}
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	if manager, reloads := s.manager.(reloader); reloads {
		s.classes, s.options = manager.Routing()
	}
	return snapshot, nil
}

func (s *routingService) end() { s.turn.giveBack() }

func (s *routingService) GetRoutingReport(ctx context.Context, r *pb.GetRoutingReportRequest) (*pb.RoutingReport, error) {
	snapshot, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	defer s.end()
	if s.report == nil || s.report.GetGeneration() != snapshot.Generation {
		s.report, s.withFresh = RoutingReport(snapshot, s.classes), nil
	}
	if r.GetSkipFresh() {
		return s.report, nil
	}
	if s.withFresh == nil {
		s.withFresh = proto.CloneOf(s.report) // which may still be on its way to a caller
		s.withFresh.Fresh = s.fresh(snapshot.Generation)
	}
	return s.withFresh, nil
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
	if slots, running := s.orders(snapshot.Generation); running {
		return HostOrder(snapshot.Generation, slots), nil
	}
	if s.order == nil || s.order.GetGeneration() != snapshot.Generation {
		// History does not keep the order, so that topology is routed again.
		t, options := snapshot.InService(), s.options
		options.Roots = s.classes.Roots(t, options.Roots)
		result, err := routing.Route(t.Graph(s.classes), options)
		if err != nil {
			return nil, withCode(err, codes.FailedPrecondition)
		}
		s.order = HostOrder(snapshot.Generation, result.HostOrder)
	}
	return s.order, nil
}

func (s *routingService) PreviewRouting(ctx context.Context, r *pb.PreviewRoutingRequest) (*pb.Preview, error) {
	router, err := routing.ParseEngine(r.GetRoutingEngine())
	if err != nil {
		return nil, invalid("routing_engine: %.200v", err)
	}
	return s.preview(ctx, router)
}
