package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the SM's role, the fabric's size and its problems",
		Long:  "Show the SM's role, the fabric's size and its problems.\nThe exit status is 1 if one is a warning or critical. An absent host is neither.",
		Args:  arguments(0, 0),
	}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		s, err := pb.NewStatusServiceClient(conn).GetStatus(ctx, &pb.GetStatusRequest{Generation: when.generation, At: when.at})
		if err != nil {
			return err
		}
		serious := slices.ContainsFunc(s.GetProblems(), func(p *pb.Problem) bool { return p.GetSeverity() != pb.Severity_SEVERITY_INFO })
		return finding(!serious, show(out, s, (*view.Page).Status))
	})
	return cmd
}

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sweep", Short: "Run a heavy sweep: read the whole fabric, and repair what is found", Args: arguments(0, 0)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		stop := progress(cmd).Follow(func() (string, int, int) {
			s, _ := pb.NewStatusServiceClient(conn).GetStatus(ctx, &pb.GetStatusRequest{}) // the sweep's call reports a failure
			return s.GetProgress().GetPhase(), int(s.GetProgress().GetDone()), int(s.GetProgress().GetTotal())
		})
		sweep, err := pb.NewSweepServiceClient(conn).CreateSweep(ctx, &pb.CreateSweepRequest{})
		stop()
		if err != nil {
			return err
		}
		return show(out, sweep, (*view.Page).Sweep)
	})
	return cmd
}
