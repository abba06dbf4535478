package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func drainCommand() *cobra.Command {
	return createDrain(false, &cobra.Command{
		Use:   "drain TARGET...",
		Short: "Move every route off a link or a switch",
		Long: "Move every route off a link, named by either end as NODE/NUMBER, off a switch, or off all the links of a host.\n" +
			"Each target may be a hostlist. It returns when the switches confirm that no route uses them.",
		Example: "  heddle drain leaf0002/8 spine0001\n  heddle drain 'leaf[0001-0004]/8'",
	})
}

func disableCommand() *cobra.Command {
	return createDrain(true, &cobra.Command{Use: "disable TARGET...", Short: "Drain a link, and then turn its switch port off"})
}

func createDrain(disable bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MinimumNArgs(1)
	reason := cmd.Flags().String("reason", "", "say why, in this `TEXT`")
	ttl := cmd.Flags().Duration("for", 0, "end by itself after this long")
	force := cmd.Flags().Bool("force", false, "go ahead even if hosts are cut off")
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error) {
		request := &pb.CreateDrainRequest{Target: args[0], Targets: args[1:], Reason: *reason, Force: *force, Disable: disable, DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision}
		if cmd.Flags().Changed("for") {
			request.Ttl = durationpb.New(*ttl)
		}
		return pb.NewDrainServiceClient(conn).CreateDrain(ctx, request)
	})
}

func undrainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undrain TARGET...", Short: "Give a link or a switch its routes back", Args: cobra.MinimumNArgs(1)}
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error) {
		return pb.NewDrainServiceClient(conn).DeleteDrain(ctx, &pb.DeleteDrainRequest{Target: args[0], Targets: args[1:], DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func enableCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "enable TARGET...", Short: "Turn a switch port on, whoever disabled it", Args: cobra.MinimumNArgs(1)}
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error) {
		return pb.NewDrainServiceClient(conn).EnablePort(ctx, &pb.EnablePortRequest{Target: args[0], Targets: args[1:], DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func drainsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drains", Short: "List what is drained or disabled", Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		return showAll(out, (*view.Page).Drains, func(token string) (*pb.ListDrainsResponse, error) {
			return pb.NewDrainServiceClient(conn).ListDrains(ctx, &pb.ListDrainsRequest{Generation: when.generation, At: when.at, PageToken: token})
		})
	})
	return cmd
}
