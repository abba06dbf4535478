package server

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// keptLayouts is how many generations' layouts are kept.
const keptLayouts = 4

type mapService struct {
	pb.UnimplementedMapServiceServer
	source
	tiers   *tierCache
	layouts *lru.Cache[uint64, *layout] // by generation
	// Every open console asks for a new generation at once, and only the first need work it out.
	layoutTurn turn
	heatTurn   turn
}

func newMapService(from source, tiers *tierCache) *mapService {
	layouts, _ := lru.New[uint64, *layout](keptLayouts) // it refuses only a size below 1
	return &mapService{source: from, tiers: tiers, layouts: layouts, layoutTurn: newTurn(), heatTurn: newTurn()}
}

func (s *mapService) GetMap(ctx context.Context, r *pb.GetMapRequest) (*pb.FabricMap, error) {
	snapshot, l, err := s.layout(ctx, r)
	if err != nil {
		return nil, err
	}
	reply := &pb.FabricMap{Generation: snapshot.Generation, Tag: l.tag}
	if r.GetKnownTag() != l.tag {
		reply.Nodes, reply.Links = l.nodes, l.ends
	}
	l.countLosses(snapshot.Topology, reply)
	for info := range s.history.Snapshots() { // newest first
		if info.Generation > snapshot.Generation {
			reply.NextTime = timestamp(info.Time)
		}
		if info.Generation < snapshot.Generation {
			reply.PreviousTime = timestamp(info.Time)
			break
		}
	}
	return reply, nil
}

func (s *mapService) layout(ctx context.Context, m moment) (*fabric.Snapshot, *layout, error) {
	snapshot, err := s.snapshot(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	if err := s.layoutTurn.take(ctx); err != nil {
		return nil, nil, err
	}
	defer s.layoutTurn.giveBack()
	l, kept := s.layouts.Get(snapshot.Generation)
	if !kept {
		whole := snapshot.Whole()
		l = newLayout(whole, s.tiers.of(whole))
		s.layouts.Add(snapshot.Generation, l)
	}
	return snapshot, l, nil
}
