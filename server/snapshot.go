package server

import (
	"context"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

type snapshotService struct {
	pb.UnimplementedSnapshotServiceServer
	source
	backup func(io.Writer) error
	turn   turn // a backup makes a copy on the disk
}

func (s *snapshotService) ListSnapshots(_ context.Context, r *pb.ListSnapshotsRequest) (*pb.ListSnapshotsResponse, error) {
	c, err := newCursor(r)
	if err != nil {
		return nil, err
	}
	reply := &pb.ListSnapshotsResponse{Generation: s.latestGeneration()}
	for info := range s.history.Snapshots() {
		if isPast(r, info.Generation, info.Time) || c.Position != 0 && info.Generation > c.Position {
			continue
		}
		if len(reply.Snapshots) == c.size {
			reply.NextPageToken = c.token(info.Generation)
			break
		}
		reply.Snapshots = append(reply.Snapshots, &pb.Snapshot{
			Generation: info.Generation, CreateTime: timestamppb.New(info.Time), Cause: info.Cause, SizeBytes: uint64(info.Bytes),
			NodeCount: uint32(info.Nodes), SwitchCount: uint32(info.Switches), LinkCount: uint32(info.Cables), ProblemCount: uint32(info.Problems),
		})
	}
	return reply, nil
}

func (s *snapshotService) DiffSnapshots(ctx context.Context, r *pb.DiffSnapshotsRequest) (*pb.DiffSnapshotsResponse, error) {
	to, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	start := point{r.GetFromGeneration(), r.GetFromAt()}
	if isLatest(start) {
		start.generation = s.keptBefore(to.Generation)
	}
	from, err := s.snapshot(ctx, start)
	if err != nil {
		return nil, err
	}
	d := fabric.Compare(from, to)
	reply := &pb.DiffSnapshotsResponse{
		Generation: to.Generation, CreateTime: timestamppb.New(to.Time), FromGeneration: from.Generation, FromCreateTime: timestamppb.New(from.Time),
		RoutesMoved: uint64(d.RoutesMoved), SwitchesRerouted: uint32(d.SwitchesRerouted),
	}
	for _, e := range d.Events {
		change := event(e)
		change.CreateTime = nil
		reply.Changes = append(reply.Changes, change)
	}
	return reply, nil
}

// keptBefore returns the generation itself if it is the oldest.
func (s *snapshotService) keptBefore(generation uint64) uint64 {
	for info := range s.history.Snapshots() {
		if info.Generation < generation {
			return info.Generation
		}
	}
	return generation
}

func (s *snapshotService) CreateBackup(_ *pb.CreateBackupRequest, stream grpc.ServerStreamingServer[pb.Chunk]) error {
	if err := s.turn.take(stream.Context()); err != nil {
		return err
	}
	defer s.turn.giveBack()
	return sendFile(stream, s.latestGeneration(), s.backup)
}
