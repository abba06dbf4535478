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
	mend, _ := cableCommand("mend", "Undo slow, corrupt and strain, which retrains the cable", "Mended", pb.CableAction_CABLE_ACTION_MEND)

	slow, limits := cableCommand("slow", "Retrain a cable at a lower rate", "Slowed", pb.CableAction_CABLE_ACTION_SLOW)
	slow.Flags().StringVar(&limits.Speed, "speed", "", "at most this `SPEED`, such as QDR (default SDR, unless --width is given)")
	lanes := func(text string) (uint32, error) {
		if text == "0" { // no limit
			return 0, nil
		}
		width, err := parseWidth(text)
		return uint32(width), err
	}
	slow.Flags().Var(parsedFlag(&limits.Width, lanes, "string", ""), "width", "at most this `WIDTH`, such as 2x")

	corrupt := damageCommand("corrupt", "Damage the bits that a port receives", "Corrupted", pb.CableAction_CABLE_ACTION_CORRUPT)
	strain := damageCommand("strain", "Give a port's FEC errors to correct, and lose no packet", "Strained", pb.CableAction_CABLE_ACTION_STRAIN)

	cmd := parent("sim", "Stage a fault, on a server that runs with --fabric sim or opasim", unplug, replug, slow, corrupt, strain, mend, firmwareCommand())
	cmd.Example = "  heddle sim corrupt leaf0002/8\n  heddle looptest run --yes --duration 2s"
	return cmd
}

func damageCommand(name, short, done string, action pb.CableAction) *cobra.Command {
	cmd, damage := cableCommand(name, short, done, action)
	cmd.Flags().Float64Var(&damage.BitErrorRate, "ber", 1e-6, "the bit error `RATE`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if damage.GetBitErrorRate() == 0 {
			return errors.New("--ber 0 damages nothing: `heddle sim mend` ends a corruption")
		}
		return nil
	}
	return cmd
}

func firmwareCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "firmware NODE VERSION", Short: "Give a node other firmware", Args: arguments(2, 2)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	psid := cmd.Flags().String("psid", "", "and this `PSID`")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		changed, err := pb.NewSimulatedDeviceServiceClient(conn).SetFirmware(ctx, &pb.SetFirmwareRequest{Target: args[0], Firmware: args[1], Psid: *psid})
		if err != nil {
			return simulatorError(err)
		}
		return show(out, changed, func(p *view.Page, changed *pb.SetFirmwareResponse) { p.FirmwareChange(args[1], changed) })
	})
	return cmd
}

func simulatorError(err error) error {
	if status.Code(err) == codes.Unimplemented {
		return errors.New("the server's fabric is not the embedded simulator: start one with `heddle serve --fabric sim`")
	}
	return err
}

// cableCommand returns the request too, for flags to fill in.
func cableCommand(name, short, done string, action pb.CableAction) (*cobra.Command, *pb.ChangeCableRequest) {
	cmd := &cobra.Command{Use: name + " NODE/NUMBER", Short: short, Args: arguments(1, 1)}
	c, out, request := clientFlags(cmd), outputFlag(cmd), &pb.ChangeCableRequest{Action: action}
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		request.Port = args[0]
		cable, err := pb.NewSimulatorServiceClient(conn).ChangeCable(ctx, request)
		if err != nil {
			return simulatorError(err)
		}
		return show(out, cable, func(p *view.Page, cable *pb.ChangeCableResponse) { p.CableChange(done, cable) })
	})
	return cmd, request
}
