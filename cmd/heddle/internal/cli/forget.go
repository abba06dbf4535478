package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget NODE-OR-PORT",
		Short: "Stop expecting a lost node or link",
		Long: "Stop expecting a lost node, or the lost link at a port, and whatever was behind it.\n" +
			"For a link that is up, clear its failed loop test and its last hour's errors.\n" +
			"A node that is in the fabric stands for all its ports.",
		Example: "  heddle forget leaf0007\n  heddle forget leaf0001/6",
		Args:    arguments(1, 1),
	}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		forgotten, err := pb.NewLossServiceClient(conn).Forget(ctx, &pb.ForgetRequest{Target: args[0]})
		if err != nil {
			return err
		}
		return show(out, forgotten, (*view.Page).Forgotten)
	})
	return cmd
}
