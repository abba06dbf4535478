package server

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/store"
)

// A source finds the snapshot that a request is about.
type source struct {
	manager Manager
	history *store.History
}

// A moment is the part of a request that chooses a generation.
type moment interface {
	GetGeneration() uint64
	GetAt() *timestamppb.Timestamp
}

func isLatest(m moment) bool { return m.GetGeneration() == 0 && m.GetAt() == nil }

func checkMoment(m moment) error {
	switch at := m.GetAt(); {
	case at != nil && m.GetGeneration() != 0:
		return invalid("give generation or at, not both")
	case at != nil && !at.IsValid():
		return invalid("at: %v", at.CheckValid())
	}
	return nil
}

// isPast reports whether something of that generation and time came after m.
func isPast(m moment, generation uint64, t time.Time) bool {
	return m.GetGeneration() != 0 && generation > m.GetGeneration() || m.GetAt() != nil && t.After(m.GetAt().AsTime())
}

func (s source) snapshot(ctx context.Context, m moment) (*fabric.Snapshot, error) {
	if err := checkMoment(m); err != nil {
		return nil, err
	}
	latest := s.manager.Snapshot()
	switch {
	case m.GetGeneration() != 0:
		return s.generation(ctx, m.GetGeneration())
	case latest != nil && !isPast(m, latest.Generation, latest.Time):
		return latest, nil
	case m.GetAt() != nil:
		return s.history.SnapshotAt(ctx, m.GetAt().AsTime())
	}
	return nil, status.Error(codes.Unavailable, "the fabric has not been read yet: status says how the first sweep stands")
}

func (s source) generation(ctx context.Context, generation uint64) (*fabric.Snapshot, error) {
	switch latest := s.manager.Snapshot(); {
	case latest == nil || generation < latest.Generation:
		return s.history.Snapshot(ctx, generation)
	case generation > latest.Generation:
		return nil, fmt.Errorf("%w: the latest generation is %d, not %d", store.ErrNoSnapshot, latest.Generation, generation)
	default:
		return latest, nil
	}
}

func (s source) latestGeneration() uint64 {
	if latest := s.manager.Snapshot(); latest != nil {
		return latest.Generation
	}
	return 0
}

func findSwitch(s *fabric.Snapshot, name string) (*fabric.Node, error) {
	n, err := findNode(s, name, false)
	if err == nil && n.Type != fabric.Switch {
		return nil, invalid("%s is not a switch: its type is %v", n.Name(), n.Type)
	}
	return n, err
}

func portRef(t *fabric.Topology, id fabric.PortID) *pb.PortRef { return namedPort(id, t.PortName(id)) }

func namedPort(id fabric.PortID, name string) *pb.PortRef {
	if id.IsZero() {
		return nil
	}
	return &pb.PortRef{NodeGuid: id.Node.String(), Number: uint32(id.Number), Name: name}
}

// guid is empty for the GUID that names nothing.
func guid(g fabric.GUID) string {
	if g == 0 {
		return ""
	}
	return g.String()
}

// timestamp is absent for the time that has not come.
func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func widen[T ~uint8 | ~uint16 | ~int](values []T) []uint32 {
	wide := make([]uint32, len(values))
	for i, v := range values {
		wide[i] = uint32(v)
	}
	return wide
}
