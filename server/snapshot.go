package server

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

type snapshotService struct {
	pb.UnimplementedSnapshotServiceServer
	source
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
