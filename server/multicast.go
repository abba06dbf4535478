package server

import (
	"context"
	"fmt"
	"maps"
	"slices"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// A MulticastReader is the engine, as the multicast service sees it.
type MulticastReader interface {
	MulticastGroups() []fabric.MulticastGroup
	MulticastTable(ctx context.Context, switchGUID fabric.GUID, live bool) (map[fabric.LID]routing.PortMask, error)
}

type multicastService struct {
	pb.UnimplementedMulticastServiceServer
	source
	reader MulticastReader
}

func (s *multicastService) ListMulticastGroups(ctx context.Context, r *pb.ListMulticastGroupsRequest) (*pb.ListMulticastGroupsResponse, error) {
	c, snapshot, err := s.page(ctx, current{r})
	if err != nil {
		return nil, err
	}
	groups := s.reader.MulticastGroups()
	if r.GetMgid() != "" {
		mgid, err := fabric.ParseGID(r.GetMgid())
		if err != nil {
			return nil, invalid("mgid: %.100v", err)
		}
		groups = slices.DeleteFunc(groups, func(g fabric.MulticastGroup) bool { return g.MGID != mgid })
		if len(groups) == 0 {
			return nil, fmt.Errorf("%w: there is no group %v", fabric.ErrUnknownName, mgid)
		}
	}
	page, next := cut(c, groups)
	reply := &pb.ListMulticastGroupsResponse{Generation: snapshot.Generation, NextPageToken: next}
	for _, g := range page {
		group := &pb.MulticastGroup{
			Mgid: g.MGID.String(), Mlid: uint32(g.MLID), Pkey: g.PKey.String(), Mtu: uint32(g.MTU), Rate: g.Rate,
			ServiceLevel: uint32(g.SL), Static: g.Static, MemberCount: uint32(len(g.Members)),
		}
		for _, m := range g.Members {
			if e, present := snapshot.Topology.ByPortGUID(m.Port); present && r.GetMgid() != "" {
				group.Members = append(group.Members, &pb.GroupMember{Port: namedPort(e.ID(), e.String()), JoinState: m.JoinState.String()})
			}
		}
		reply.Groups = append(reply.Groups, group)
	}
	return reply, nil
}

func (s *multicastService) GetMft(ctx context.Context, r *pb.GetMftRequest) (*pb.Mft, error) {
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	n, err := findSwitch(snapshot, r.GetSwitch())
	if err != nil {
		return nil, err
	}
	masks, err := s.reader.MulticastTable(ctx, n.GUID, r.GetLive())
	table := &pb.Mft{Generation: snapshot.Generation, SwitchGuid: guid(n.GUID), SwitchName: n.Name()}
	for _, mlid := range slices.Sorted(maps.Keys(masks)) {
		table.Entries = append(table.Entries, &pb.MftEntry{Mlid: uint32(mlid), Ports: widen(slices.Collect(masks[mlid].Ports()))})
	}
	return table, err
}
