package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/hostlist"
)

type partitionService struct {
	pb.UnimplementedPartitionServiceServer
	changer
}

func (s *partitionService) ListPartitions(ctx context.Context, r *pb.ListPartitionsRequest) (*pb.ListPartitionsResponse, error) {
	c, err := newCursor(r)
	if err != nil {
		return nil, err
	}
	intent, generation, err := s.intent(ctx, r)
	if err != nil {
		return nil, err
	}
	page, next := cut(c, intent.Partitions)
	reply := &pb.ListPartitionsResponse{Generation: generation, Revision: intent.Revision, NextPageToken: next}
	for _, p := range page {
		reply.Partitions = append(reply.Partitions, partition(p, generation))
	}
	return reply, nil
}

func (s *partitionService) GetPartition(ctx context.Context, r *pb.GetPartitionRequest) (*pb.Partition, error) {
	intent, generation, err := s.intent(ctx, r)
	if err != nil {
		return nil, err
	}
	key, err := findKey(intent, r.GetPkey())
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(intent.Partitions, func(p fabric.Partition) bool { return p.Key == key }); at >= 0 {
		return partition(intent.Partitions[at], generation), nil
	}
	return nil, noPartition(key)
}

func noPartition(key fabric.PKey) error {
	return fmt.Errorf("%w: there is no partition %v", engine.ErrNotFound, key)
}

func (s *partitionService) SetPartition(ctx context.Context, r *pb.SetPartitionRequest) (*pb.ChangeResult, error) {
	key, members, err := s.read(r)
	if err != nil {
		return nil, err
	}
	if r.GetMtu() > math.MaxUint16 || r.GetServiceLevel() > math.MaxUint8 {
		return nil, invalid("mtu or service_level is out of range")
	}
	return s.change(ctx, r, engine.EditPartition(key, func(p *fabric.Partition, _ bool) error {
		*p = fabric.Partition{
			Name: r.GetName(), Members: members, Index0: r.GetIndex0(), IPoIB: r.GetIpoib(),
			Multicast: fabric.GroupParameters{MTU: uint16(r.GetMtu()), Rate: r.GetRate(), SL: uint8(r.GetServiceLevel())},
		}
		return nil
	}), members...)
}

func (s *partitionService) AddMembers(ctx context.Context, r *pb.AddMembersRequest) (*pb.ChangeResult, error) {
	key, members, err := s.read(r)
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.EditPartition(key, func(p *fabric.Partition, _ bool) error {
		p.Members = append(fabric.WithoutMembers(p.Members, members), members...)
		if r.Index0 != nil {
			p.Index0 = r.GetIndex0()
		}
		if r.Ipoib != nil {
			p.IPoIB = r.GetIpoib()
		}
		return nil
	}), members...)
}

func (s *partitionService) RemoveMembers(ctx context.Context, r *pb.RemoveMembersRequest) (*pb.ChangeResult, error) {
	key, members, err := s.read(r)
	if err != nil {
		return nil, err
	}
	var strangers []fabric.Member
	result, err := s.change(ctx, r, engine.EditPartition(key, func(p *fabric.Partition, exists bool) error {
		if !exists {
			return noPartition(key)
		}
		strangers = fabric.WithoutMembers(members, p.Members)
		p.Members = fabric.WithoutMembers(p.Members, slices.Concat(members, unexpanded(r)))
		return nil
	}), members...)
	if err == nil && len(strangers) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%v had no entry for %v (%d such); another entry may still let it in", key, strangers[0], len(strangers)))
	}
	return result, err
}

func (s *partitionService) DeletePartition(ctx context.Context, r *pb.DeletePartitionRequest) (*pb.ChangeResult, error) {
	key, err := findKey(s.intender.Intent(), r.GetPkey())
	if err != nil {
		return nil, err
	}
	return s.change(ctx, r, engine.DeletePartition(key))
}

type membersRequest interface {
	GetPkey() string
	GetMembers() []*pb.Member
}

func (s *partitionService) read(r membersRequest) (key fabric.PKey, members []fabric.Member, err error) {
	for i, m := range r.GetMembers() {
		member := fabric.Member{Set: fabric.PortSet(m.GetSet()), Full: m.GetFull()}
		if m.GetGuid() != "" {
			member.GUID, err = fabric.ParseGUID(m.GetGuid())
			if err != nil {
				return 0, nil, invalid("members[%d].guid: %.100v", i, err)
			}
		}
		hosts, err := hostsOf(m)
		if err != nil {
			return 0, nil, invalid("members[%d].host: %v", i, err)
		}
		for _, host := range hosts {
			member.Host = host
			members = append(members, member)
		}
		if len(members) > hostlist.MaxNames {
			return 0, nil, invalid("members: one call takes up to %d", hostlist.MaxNames)
		}
	}
	key, err = findKey(s.intender.Intent(), r.GetPkey())
	return key, members, err
}

// hostsOf expands a hostlist. Anything else is left for the engine to judge: a space
// is more likely part of a node description than a separator.
func hostsOf(m *pb.Member) ([]string, error) {
	if !strings.ContainsAny(m.GetHost(), "[],") {
		return []string{m.GetHost()}, nil
	}
	hosts, err := hostlist.Expand(m.GetHost())
	if err == nil && len(hosts) == 0 {
		err = errors.New("the hostlist is empty")
	}
	return hosts, err
}

// unexpanded returns the hostlists as they were given, which is how earlier releases stored them.
func unexpanded(r membersRequest) (members []fabric.Member) {
	for _, m := range r.GetMembers() {
		if m.GetHost() != "" {
			members = append(members, fabric.Member{Host: m.GetHost()})
		}
	}
	return members
}

func parseKey(text string) (fabric.PKey, error) {
	digits, base := strings.ToLower(strings.TrimSpace(text)), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	key, err := strconv.ParseUint(digits, base, 16)
	if err != nil || fabric.PKey(key).Partition() == 0 {
		return 0, invalid("%.64q is not a P_Key: want 0x0001 to 0x7fff", text)
	}
	return fabric.PKey(key).Partition(), nil
}

// findKey takes a key, or the name of exactly one partition.
func findKey(intent *fabric.Intent, text string) (fabric.PKey, error) {
	key, err := parseKey(text)
	named := slices.DeleteFunc(slices.Clone(intent.Partitions), func(p fabric.Partition) bool { return text == "" || !strings.EqualFold(p.Name, text) })
	switch {
	case err == nil:
		return key, nil
	case len(named) == 1:
		return named[0].Key, nil
	case len(named) > 1:
		return 0, invalid("%.64q is the name of both %v and %v: give the key", text, named[0].Key, named[1].Key)
	}
	return 0, invalid("%.64q is neither a P_Key, from 0x0001 to 0x7fff, nor the name of a partition", text)
}

func partition(p fabric.Partition, generation uint64) *pb.Partition {
	out := &pb.Partition{
		Generation: generation, Pkey: p.Key.String(), Name: fabric.Printable(p.Name), Index0: p.Index0, Ipoib: p.IPoIB, FromFile: p.FromFile,
		Mtu: uint32(p.Multicast.MTU), Rate: p.Multicast.Rate, ServiceLevel: uint32(p.Multicast.SL),
	}
	for _, m := range p.Members {
		out.Members = append(out.Members, &pb.Member{Guid: guid(m.GUID), Host: m.Host, Set: string(m.Set), Full: m.Full})
	}
	return out
}

type holdService struct {
	pb.UnimplementedHoldServiceServer
	changer
}

func (s *holdService) AdoptPartitions(ctx context.Context, r *pb.AdoptPartitionsRequest) (*pb.ChangeResult, error) {
	return s.change(ctx, r, engine.AdoptPartitions())
}

func (s *holdService) ReplacePartitions(ctx context.Context, r *pb.ReplacePartitionsRequest) (*pb.ChangeResult, error) {
	return s.change(ctx, r, engine.ReplacePartitions())
}
