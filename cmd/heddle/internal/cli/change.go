package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

// A changing is the flags of a command that changes partitions or drains.
type changing struct {
	dryRun, noWait bool
	ifRevision     *uint64 // nil for any
}

type changeFunc func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error)

// changeCommand completes cmd. It is a finding if the change is not in force, or would not be.
func changeCommand(cmd *cobra.Command, change changeFunc) *cobra.Command {
	var how changing
	cmd.Flags().BoolVar(&how.dryRun, "dry-run", false, "change nothing, and show what would happen")
	cmd.Flags().BoolVar(&how.noWait, "no-wait", false, "return once the change is stored")
	ifRevision := cmd.Flags().Uint64("if-revision", 0, "fail unless the partitions and drains are still at this `REVISION`, which each change prints")
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 0)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		how.ifRevision = ifGiven(cmd, "if-revision", ifRevision)
		var result *pb.ChangeResult
		progress(cmd).During("waiting for the fabric", func() { result, err = change(ctx, conn, args, how) })
		if err != nil {
			return err
		}
		complete := result.GetReason() == "" && len(result.GetMissing()) == 0
		return finding(complete && (!how.dryRun || acceptable(result.GetPreview())), show(out, result, (*view.Page).ChangeResult))
	})
	return cmd
}

func acceptable(p *pb.Preview) bool { return p.GetSound() && p.GetRefusal() == "" }
