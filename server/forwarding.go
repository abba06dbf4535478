package server

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

type forwardingService struct {
	pb.UnimplementedForwardingServiceServer
	source
}

type lftRequest interface {
	moment
	GetLive() bool
}

func (s *forwardingService) GetLft(ctx context.Context, r *pb.GetLftRequest) (*pb.Lft, error) {
	snapshot, err := s.open(ctx, r)
	if err != nil {
		return nil, err
	}
	n, err := findSwitch(snapshot, r.GetSwitch())
	if err != nil {
		return nil, err
	}
	return s.lft(ctx, snapshot, n, r.GetLive())
}

func (s *forwardingService) StreamLfts(r *pb.StreamLftsRequest, stream grpc.ServerStreamingServer[pb.Lft]) error {
	ctx := stream.Context()
	snapshot, err := s.open(ctx, r)
	if err != nil {
		return err
	}
	var unread []string
	for n := range snapshot.Topology.Switches() {
		lft, err := s.lft(ctx, snapshot, n, r.GetLive())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			unread = append(unread, n.Name()+": "+status.Convert(err).Message())
		} else if err := stream.Send(lft); err != nil {
			return err
		}
	}
	if len(unread) > 0 {
		return status.Errorf(codes.Unavailable, "%d of the switches could not be read; the first was %s", len(unread), unread[0])
	}
	return nil
}

func (s *forwardingService) open(ctx context.Context, r lftRequest) (*fabric.Snapshot, error) {
	if r.GetLive() && !isLatest(r) {
		return nil, invalid("a live table is read now: leave out generation and at")
	}
	return s.snapshot(ctx, r)
}

func (s *forwardingService) lft(ctx context.Context, snapshot *fabric.Snapshot, n *fabric.Node, live bool) (_ *pb.Lft, err error) {
	table := snapshot.Tables[n.GUID]
	if live {
		table, err = s.manager.ReadTable(ctx, n.GUID)
		if err != nil {
			return nil, withCode(err, codes.Unavailable)
		}
	}
	ports := make([]uint32, int(table.Top())+1)
	for lid := range ports {
		ports[lid] = uint32(table.Port(fabric.LID(lid)))
	}
	return &pb.Lft{
		Generation: snapshot.Generation, SwitchGuid: guid(n.GUID), SwitchName: n.Name(), Live: live, Top: uint32(table.Top()), Ports: ports,
	}, nil
}
