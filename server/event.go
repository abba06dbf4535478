package server

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// watchBatch is all that a stalled watcher holds: it reads the log at its own pace.
const watchBatch = 256

type eventService struct {
	pb.UnimplementedEventServiceServer
	source
	stopping <-chan struct{}
}

func (s *eventService) ListEvents(ctx context.Context, r *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	c, err := newCursor(r)
	if err != nil {
		return nil, err
	}
	filter, err := s.newFilter(ctx, r.GetFilter())
	if err != nil {
		return nil, err
	}
	reply := &pb.ListEventsResponse{Generation: s.latestGeneration()}
	after := c.Position
	if after == 0 {
		after, err = s.start(ctx, filter, r.GetTail(), r.GetBefore())
		if err != nil {
			return nil, err
		}
	}
	err = s.scan(ctx, max(after, r.GetAfter()), func(e *fabric.Event) bool {
		switch {
		case isPast(r, e.Generation, e.Time), r.GetBefore() != 0 && e.Sequence >= r.GetBefore():
			return false
		case !filter.passes(e):
		case len(reply.Events) == c.size:
			reply.NextPageToken = c.token(reply.Events[c.size-1].GetSequence())
			return false
		default:
			reply.Events = append(reply.Events, event(*e))
		}
		return true
	})
	reply.LastSequence, _ = s.history.LastEvent()
	return reply, err
}

func (s *eventService) WatchEvents(r *pb.WatchEventsRequest, stream grpc.ServerStreamingServer[pb.Event]) error {
	after := r.GetAfter()
	if last, _ := s.history.LastEvent(); after > last {
		return status.Errorf(codes.OutOfRange, "the newest event is number %d, not %d: the history may have been replaced", last, after)
	}
	filter, err := s.newFilter(stream.Context(), r.GetFilter())
	if err != nil {
		return err
	}
	if err := stream.SendHeader(nil); err != nil {
		return err
	}
	for {
		_, newer := s.history.LastEvent()
		events, err := s.history.Events(after, watchBatch)
		if err != nil {
			return err
		}
		for _, e := range events {
			after = e.Sequence
			if !filter.passes(&e) {
				continue
			}
			if err := stream.Send(event(e)); err != nil {
				return err
			}
		}
		if len(events) == watchBatch {
			continue
		}
		select {
		case <-newer:
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-s.stopping:
			return status.Errorf(codes.Unavailable, "the server is stopping: resume after event %d", after)
		}
	}
}

func event(e fabric.Event) *pb.Event {
	out := &pb.Event{
		Sequence: e.Sequence, CreateTime: timestamppb.New(e.Time), Generation: e.Generation, Kind: string(e.Kind),
		Port: namedPort(e.Port, e.PortName), Peer: namedPort(e.Peer, e.PeerName), Message: e.Message,
		Severity: pb.Severity(e.Severity()), ProblemKind: string(e.Problem),
	}
	if e.Action != "" {
		out.Caller, out.Action, out.Target = &e.Caller, new(string(e.Action)), &e.Target
	}
	if e.Revision != 0 {
		out.Revision = &e.Revision
	}
	return out
}
