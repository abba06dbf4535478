package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func jobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "job HOSTLIST", Short: "Say what was wrong on the links that a job's hosts used", Args: cobra.MinimumNArgs(1),
		Example: "  heddle job 'node[001-064]' --since 2h\n  heddle job \"$(sacct -nXP -j 4711 -o nodelist)\" --since 03:10 --until 04:40",
	}
	c, when, out := clientFlags(cmd), spanFlags(cmd, "look at the time from then (default: the last hour)"), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(pb.NodeType_NODE_TYPE_ADAPTER, 0)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		var report *pb.JobReport
		progress(cmd).During("following the job's routes", func() {
			report, err = pb.NewJobServiceClient(conn).GetJobReport(ctx, &pb.GetJobReportRequest{Hosts: strings.Join(args, ","), Since: when.since, Until: when.until})
		})
		if err != nil {
			return err
		}
		return show(out, report, (*view.Page).Job)
	})
	return cmd
}

func crossingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "crossings PORT", Short: "List the hosts whose routes cross a link", Args: arguments(1, 1)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		crossings, err := pb.NewJobServiceClient(conn).GetCrossings(ctx, &pb.GetCrossingsRequest{Port: args[0], Generation: when.generation, At: when.at})
		if err != nil {
			return err
		}
		return show(out, crossings, (*view.Page).Crossings)
	})
	return cmd
}
