package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func countersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "counters [NODE | PORT]", Short: "Show the traffic and errors at both ends of each link", Args: arguments(0, 1)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cached := cmd.Flags().Bool("cached", false, "show the last background poll, and read no port now")
	errorsOnly := cmd.Flags().Bool("errors", false, "show only the ports that have counted an error, or cannot be read")
	when := spanFlags(cmd, "show what rose since then")
	order := cmd.Flags().String("sort", "", "put the greatest first, by this `KEY`: errors, traffic, sent, received, rate or wait")
	top := cmd.Flags().Uint32("top", 0, "show only the `N` greatest")
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		var list *pb.ListPortCountersResponse
		progress(cmd).During("reading counters", func() {
			list, err = allPages(func(token string) (*pb.ListPortCountersResponse, error) {
				return pb.NewCounterServiceClient(conn).ListPortCounters(ctx, &pb.ListPortCountersRequest{
					Node: optionalArgument(args), Cached: *cached, ErrorsOnly: *errorsOnly, PageToken: token,
					Since: when.since, Until: when.until, OrderBy: *order, Top: *top,
				})
			})
		})
		if err != nil {
			return err
		}
		return show(out, list, func(p *view.Page, list *pb.ListPortCountersResponse) { p.Counters(list, *order != "" || *top > 0) })
	})
	return cmd
}
