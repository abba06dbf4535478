package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func simCommand() *cobra.Command {
	unplug, _ := cableCommand("unplug", "Pull a cable out", "Unplugged", pb.CableAction_CABLE_ACTION_UNPLUG)
	replug, _ := cableCommand("replug", "Put a cable back", "Plugged in", pb.CableAction_CABLE_ACTION_REPLUG)
	mend, _ := cableCommand("mend", "Undo slow and corrupt, which retrains the cable", "Mended", pb.CableAction_CABLE_ACTION_MEND)

	slow, limits := cableCommand("slow", "Retrain a cable at a lower rate", "Slowed", pb.CableAction_CABLE_ACTION_SLOW)
	slow.Flags().StringVar(&limits.Speed, "speed", "", "at most this `SPEED`, such as QDR (default SDR, unless --width is given)")
	slow.Flags().Uint32Var(&limits.Width, "width", 0, "at most this many `LANES`")

	corrupt, damage := cableCommand("corrupt", "Damage the bits that a port receives", "Corrupted", pb.CableAction_CABLE_ACTION_CORRUPT)
	corrupt.Flags().Float64Var(&damage.BitErrorRate, "ber", 1e-6, "the bit error `RATE`")
	corrupt.PreRunE = func(*cobra.Command, []string) error {
		if damage.GetBitErrorRate() == 0 {
			return errors.New("--ber 0 damages nothing: `heddle sim mend` ends a corruption")
		}
		return nil
	}

	cmd := parent("sim", "Stage a fault, on a server that runs with --fabric sim or opasim", unplug, replug, slow, corrupt, mend)
	cmd.Example = "  heddle sim corrupt leaf0002/8\n  heddle looptest run --yes --duration 2s"
	return cmd
}

// cableCommand returns the request too, for flags to fill in.
func cableCommand(name, short, done string, action pb.CableAction) (*cobra.Command, *pb.ChangeCableRequest) {
	cmd := &cobra.Command{Use: name + " NODE/NUMBER", Short: short, Args: arguments(1, 1)}
	c, out, request := clientFlags(cmd), outputFlag(cmd), &pb.ChangeCableRequest{Action: action}
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		request.Port = args[0]
		cable, err := pb.NewSimulatorServiceClient(conn).ChangeCable(ctx, request)
		if status.Code(err) == codes.Unimplemented {
			return errors.New("the server's fabric is not the embedded simulator: start one with `heddle serve --fabric sim`")
		}
		if err != nil {
			return err
		}
		return show(out, cable, func(p *view.Page, cable *pb.ChangeCableResponse) { p.CableChange(done, cable) })
	})
	return cmd, request
}
