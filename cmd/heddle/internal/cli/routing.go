package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func routingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "routing",
		Short: "Verify and measure the running fabric's routes",
		Long:  "Verify and measure the LFTs that the switches acknowledged.\nThe exit status is 1 if they are not sound.",
		Args:  arguments(0, 0),
	}
	c, when, out, sw := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd), switchFlag(cmd)
	must(cmd.RegisterFlagCompletionFunc("switch", c.completeNodes(pb.NodeType_NODE_TYPE_SWITCH, 0)))
	trial := cmd.Flags().String("dry-run", "", "show what routing afresh with this `ENGINE` would do")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "switch")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "generation", "at")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) (err error) {
		service := pb.NewRoutingServiceClient(conn)
		if *trial != "" {
			var preview *pb.Preview
			progress(cmd).During("routing", func() { preview, err = service.PreviewRouting(ctx, &pb.PreviewRoutingRequest{RoutingEngine: *trial}) })
			if err != nil {
				return err
			}
			return finding(acceptable(preview), show(out, preview, (*view.Page).Preview))
		}
		if *sw != "" {
			counts, err := service.GetSwitchRouting(ctx, &pb.GetSwitchRoutingRequest{Switch: *sw, Generation: when.generation, At: when.at})
			if err != nil {
				return err
			}
			return show(out, counts, (*view.Page).SwitchRouting)
		}
		var report *pb.RoutingReport
		progress(cmd).During("verifying", func() {
			report, err = service.GetRoutingReport(ctx, &pb.GetRoutingReportRequest{Generation: when.generation, At: when.at})
		})
		if err != nil {
			return err
		}
		return finding(report.GetSound(), show(out, report, (*view.Page).RoutingReport))
	})
	return cmd
}

func switchFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("switch", "", "show the hop counts and path counts of this `SWITCH` instead of the report")
}

func rerouteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reroute",
		Short: "Move the fabric to fresh, balanced routes",
		Long: "Move the fabric to the tables that routing from nothing gives, in stages that each hold no loop.\n" +
			"It returns when the switches hold them. Packets on a route that moves may be reordered or dropped.",
		Args: arguments(0, 0),
	}
	c, out := clientFlags(cmd), outputFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "change nothing, and show the entries that would move and the gain")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) (err error) {
		var result *pb.RerouteResponse
		progress(cmd).During("routing", func() {
			result, err = pb.NewRerouteServiceClient(conn).Reroute(ctx, &pb.RerouteRequest{DryRun: *dryRun})
		})
		if err != nil {
			return err
		}
		return finding(acceptable(result.GetPreview()), show(out, result, (*view.Page).Reroute))
	})
	return cmd
}
