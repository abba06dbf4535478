package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

// A changing is the flags of a command that changes partitions or drains.
type changing struct{ dryRun, noWait bool }

type changeFunc func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error)

// changeCommand completes cmd. It is a finding if the change is not confirmed, or would be refused.
func changeCommand(cmd *cobra.Command, change changeFunc) *cobra.Command {
	var how changing
	cmd.Flags().BoolVar(&how.dryRun, "dry-run", false, "change nothing, and show what would happen")
	cmd.Flags().BoolVar(&how.noWait, "no-wait", false, "return once the change is stored")
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 0)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		var result *pb.ChangeResult
		progress(cmd).During("waiting for the fabric", func() { result, err = change(ctx, conn, args, how) })
		if err != nil {
			return err
		}
		return finding(result.GetReason() == "" && (!how.dryRun || acceptable(result.GetPreview())), show(out, result, (*view.Page).ChangeResult))
	})
	return cmd
}

func acceptable(p *pb.Preview) bool { return p.GetSound() && p.GetRefusal() == "" }
