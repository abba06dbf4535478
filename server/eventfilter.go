package server

import (
	"context"
	"slices"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// searchBatch is how many events a search holds at a time.
const searchBatch = 2048

// An eventFilter passes the events that a request asks for.
type eventFilter struct {
	*pb.EventFilter
	ports []fabric.PortID // port 0 stands for a whole node
}

func (s *eventService) newFilter(ctx context.Context, r *pb.EventFilter) (f eventFilter, err error) {
	f.EventFilter = r
	if _, known := pb.Severity_name[int32(r.GetSeverity())]; !known {
		return f, invalid("severity: %d is not a Severity", r.GetSeverity())
	}
	for _, kind := range r.GetKinds() {
		if !slices.Contains(fabric.EventKinds(), fabric.EventKind(kind)) && !slices.Contains(fabric.ProblemKinds(), fabric.ProblemKind(kind)) {
			return f, invalid("%.40q is no kind of problem, and not one of %s", kind, joinKinds(fabric.EventKinds()))
		}
	}
	if r.GetNode() == "" {
		return f, nil
	}
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return f, err
	}
	f.ports, err = findPorts(snapshot, r.GetNode())
	if guid, notGUID := fabric.ParseGUID(r.GetNode()); err != nil && notGUID == nil { // of a node that was forgotten
		f.ports, err = []fabric.PortID{{Node: guid}}, nil
	}
	return f, err
}

func joinKinds(kinds []fabric.EventKind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, ", ")
}

func (f eventFilter) passes(e *fabric.Event) bool {
	concerns := func(id fabric.PortID) bool {
		return id == e.Port || id == e.Peer || id.Number == 0 && (id.Node == e.Port.Node || id.Node == e.Peer.Node)
	}
	kinds := f.GetKinds()
	return !f.isEarly(e) && (f.GetUntil() == nil || !e.Time.After(f.GetUntil().AsTime())) &&
		pb.Severity(e.Severity()) >= f.GetSeverity() &&
		(len(kinds) == 0 || slices.Contains(kinds, string(e.Kind)) || slices.Contains(kinds, string(e.Problem))) &&
		(f.ports == nil || slices.ContainsFunc(f.ports, concerns))
}

func (f eventFilter) isEarly(e *fabric.Event) bool {
	return f.GetSince() != nil && e.Time.Before(f.GetSince().AsTime())
}

// scan visits the events after a number, until visit returns false.
func (s *eventService) scan(ctx context.Context, after uint64, visit func(*fabric.Event) (more bool)) error {
	for ctx.Err() == nil {
		events, err := s.history.Events(after, searchBatch)
		for i := range events {
			if !visit(&events[i]) {
				return nil
			}
			after = events[i].Sequence
		}
		if err != nil || len(events) < searchBatch {
			return err
		}
	}
	return ctx.Err()
}

// start returns the number after which come the last tail events that pass, or all that do if tail is
// zero. It looks ever further back from the end, since people mostly ask about the recent past.
func (s *eventService) start(ctx context.Context, f eventFilter, tail, before uint64) (uint64, error) {
	if tail == 0 && f.GetSince() == nil {
		return 0, nil
	}
	for reach := max(tail, 1); ; reach = min(reach, 1<<60) * 8 {
		after, err := s.history.BeforeLast(reach)
		if err != nil {
			return 0, err
		}
		var passed []uint64
		farEnough := after == 0
		err = s.scan(ctx, after, func(e *fabric.Event) bool {
			if before != 0 && e.Sequence >= before {
				return false
			}
			farEnough = farEnough || f.isEarly(e)
			if f.passes(e) {
				passed = append(passed, e.Sequence)
			}
			return true
		})
		switch {
		case tail != 0 && uint64(len(passed)) >= tail:
			return passed[uint64(len(passed))-tail] - 1, err
		case farEnough || err != nil:
			return after, err
		}
	}
}
