package server

import (
	"context"
	"time"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric/engine"
)

// driftWait is how long a scrape waits for a new measure of the drift, before it gives the last.
const driftWait = 200 * time.Millisecond

// A Rerouter is the engine, as what can renew the routes.
type Rerouter interface {
	Reroute(context.Context) (engine.Preview, error)
	PreviewReroute() (engine.Preview, error)
	Drift(context.Context) (_ engine.Preview, ok bool)
}

type rerouteService struct {
	pb.UnimplementedRerouteServiceServer
	changer
	rerouter Rerouter
}

func (s *rerouteService) Reroute(ctx context.Context, r *pb.RerouteRequest) (_ *pb.RerouteResponse, err error) {
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	defer s.turn.giveBack()
	var done engine.Preview
	if r.GetDryRun() {
		done, err = s.rerouter.PreviewReroute()
	} else {
		done, err = s.rerouter.Reroute(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &pb.RerouteResponse{Applied: !r.GetDryRun(), Preview: preview(done)}, nil
}

// fresh returns nil unless the generation is the latest, and can be routed.
func (s *routingService) fresh(generation uint64) *pb.Preview {
	if s.rerouter == nil || generation != s.latestGeneration() {
		return nil
	}
	p, err := s.rerouter.PreviewReroute()
	if err != nil || p.Generation != generation {
		return nil
	}
	return preview(p)
}

func collectDrift(out sink, rerouter Rerouter) {
	ctx, cancel := context.WithTimeout(context.Background(), driftWait)
	defer cancel()
	p, measured := rerouter.Drift(ctx)
	if !measured {
		return
	}
	out.gauge("heddle_routing_drift_entries", "LFT entries that a reroute would move.")(float64(p.RoutesMoved))
	load := out.gauge("heddle_routing_max_link_load", "The most host-to-host routes on one link.", "tables")
	load(float64(p.Before.MaxLinkLoad), "present")
	load(float64(p.After.MaxLinkLoad), "fresh")
	bandwidth := out.gauge("heddle_routing_bandwidth_ratio", "The mean share of a link that a flow of a random permutation gets.", "tables")
	bandwidth(p.Before.RandomBandwidth, "present")
	bandwidth(p.After.RandomBandwidth, "fresh")
}
