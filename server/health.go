package server

import (
	"context"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	// masterService is the name that gRPC's health service reports as serving on the master alone.
	masterService = "heddle.master"
	rolePoll      = 250 * time.Millisecond
)

// readiness passes an SM that is doing its part, whichever that is.
func readiness(s fabric.Status) bool {
	return s.Up || s.Self.Role == fabric.Standby || s.Self.Role == fabric.Observer && s.Snapshot != nil
}

// mastery passes a master even while its fabric is not up, which is when operators need it most.
func mastery(s fabric.Status) bool { return s.Self.Role == fabric.Master }

func probe(manager Manager, passes func(fabric.Status) bool, refusal string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if passes(manager.Status()) {
			page("text/plain; charset=utf-8", "ok\n")(w, r)
		} else {
			http.Error(w, refusal+": see /v1/status", http.StatusServiceUnavailable)
		}
	}
}

// A healthService adds masterService to the standard answers.
type healthService struct {
	*health.Server
	manager Manager
}

func (s healthService) master() *healthpb.HealthCheckResponse {
	if mastery(s.manager.Status()) {
		return &healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_SERVING}
	}
	return &healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_NOT_SERVING}
}

func (s healthService) Check(ctx context.Context, r *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	if r.GetService() == masterService {
		return s.master(), nil
	}
	return s.Server.Check(ctx, r)
}

func (s healthService) List(ctx context.Context, r *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	list, err := s.Server.List(ctx, r)
	if err == nil {
		list.Statuses[masterService] = s.master()
	}
	return list, err
}

func (s healthService) Watch(r *healthpb.HealthCheckRequest, stream grpc.ServerStreamingServer[healthpb.HealthCheckResponse]) error {
	if r.GetService() != masterService {
		return s.Server.Watch(r, stream)
	}
	var sent *healthpb.HealthCheckResponse
	for {
		if now := s.master(); now.GetStatus() != sent.GetStatus() {
			if err := stream.Send(now); err != nil {
				return err
			}
			sent = now
		}
		select {
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-time.After(rolePoll):
		}
	}
}
