package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

const resumeDelay = 200 * time.Millisecond

func snapshotsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "snapshots", Short: "List the generations that can be read, newest first", Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		return showAll(out, (*view.Page).Snapshots, func(token string) (*pb.ListSnapshotsResponse, error) {
			return pb.NewSnapshotServiceClient(conn).ListSnapshots(ctx, &pb.ListSnapshotsRequest{Generation: when.generation, At: when.at, PageToken: token})
		})
	})
	return cmd
}

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "List what has happened, or follow it", Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing new events, across restarts of the server")
	after := cmd.Flags().Uint64("after", 0, "start after this sequence number")
	tail := cmd.Flags().Uint64("tail", 0, "start this many events before the end")
	filter := eventFilterFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("follow", "generation", "at")
	cmd.MarkFlagsMutuallyExclusive("tail", "generation", "at")
	cmd.MarkFlagsMutuallyExclusive("tail", "after")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		service := pb.NewEventServiceClient(conn)
		first, err := service.ListEvents(ctx, &pb.ListEventsRequest{PageSize: 1, Tail: *tail, Filter: filter()})
		if err != nil {
			return err
		}
		last := first.GetLastSequence()
		if cmd.Flags().Changed("tail") {
			*after = last
		}
		if events := first.GetEvents(); *tail > 0 && len(events) > 0 {
			*after = events[0].GetSequence() - 1
		}
		if *after > last {
			return fmt.Errorf("--after: the newest event is number %d", last)
		}
		if *follow {
			return followEvents(ctx, service, out, *after, filter())
		}
		return showAll(out, (*view.Page).Events, func(token string) (*pb.ListEventsResponse, error) {
			return service.ListEvents(ctx, &pb.ListEventsRequest{After: *after, Filter: filter(), Generation: when.generation, At: when.at, PageToken: token})
		})
	})
	return cmd
}

// eventFilterFlags returns the function that gives the filter, once the flags have been read.
func eventFilterFlags(cmd *cobra.Command) func() *pb.EventFilter {
	when := spanFlags(cmd, "show only what happened since then")
	node := cmd.Flags().String("node", "", "show only what concerns this host, `NODE` or port")
	kinds := cmd.Flags().StringSlice("kind", nil, "show only these `KINDS` of event or of problem, such as link_down,switch_lost")
	var severity string
	choiceFlag(cmd, &severity, "severity", "", "the least to show", "info", "warning", "critical")
	return func() *pb.EventFilter {
		least := pb.Severity(pb.Severity_value["SEVERITY_"+strings.ToUpper(severity)])
		return &pb.EventFilter{Since: when.since, Until: when.until, Node: *node, Kinds: *kinds, Severity: least}
	}
}

func followEvents(ctx context.Context, service pb.EventServiceClient, out *output, after uint64, filter *pb.EventFilter) error {
	handle := func(e *pb.Event) error {
		after = e.GetSequence()
		if out.format == jsonFormat {
			return out.json(e, "")
		}
		return out.draw(func(p *view.Page) { p.Event(e) })
	}
	if out.format != jsonFormat {
		if err := out.draw(func(p *view.Page) { p.Events(nil) }); err != nil {
			return err
		}
	}
	for {
		stream, err := service.WatchEvents(ctx, &pb.WatchEventsRequest{After: after, Filter: filter}, grpc.WaitForReady(true))
		if err == nil {
			err = receive(stream, handle)
		}
		switch code := status.Code(err); {
		case ctx.Err() != nil:
			return nil // an interrupt is how following ends
		case code == codes.Unavailable:
			out.cmd.PrintErrf("heddle: lost the server; waiting to resume after event %d\n", after)
		case code == codes.OutOfRange:
			out.cmd.PrintErrf("heddle: the server no longer has event %d; starting again from its oldest\n", after)
			after = 0
		default:
			return err
		}
		time.Sleep(resumeDelay)
	}
}
