package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

// parseMoment reads a generation's number, or a time.
func parseMoment(text string) (moment, error) {
	if generation, err := strconv.ParseUint(text, 10, 64); err == nil && generation != 0 {
		return moment{generation: generation}, nil
	}
	t, err := parseTime(text, time.Now())
	return moment{at: timestamppb.New(t)}, err
}

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [FROM [TO]]",
		Short: "Show what changed between two generations or times",
		Long: "Show what changed between two generations or times, such as 7, 03:12, or 12h for that long ago.\n" +
			"TO is the latest by default, and FROM the one before. The exit status is 1 if they differ.",
		Args: arguments(0, 2),
	}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		var ends [2]moment
		for i, text := range args {
			ends[i], err = parseMoment(text)
			if err != nil {
				return usageError{err}
			}
		}
		d, err := pb.NewSnapshotServiceClient(conn).DiffSnapshots(ctx, &pb.DiffSnapshotsRequest{
			FromGeneration: ends[0].generation, FromAt: ends[0].at, Generation: ends[1].generation, At: ends[1].at,
		})
		if err != nil {
			return err
		}
		return finding(len(d.GetChanges()) == 0 && d.GetRoutesMoved() == 0, show(out, d, (*view.Page).Diff))
	})
	return cmd
}

func cablingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cabling [PLAN]",
		Short: "Check the cables against a plan, or against an earlier snapshot",
		Long:  "Check the cables against a PLAN, which is CSV, NDT, ibdm's .topo or a topology file, or --against an earlier snapshot.\nThe exit status is 1 if any is missing, extra, swapped or slow.",
		Args:  arguments(0, 2),
	}
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	var earlier moment
	cmd.Flags().Var(parsedFlag(&earlier, parseMoment, "string", ""), "against", "the plan is the fabric at this `GENERATION-OR-TIME`")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		if len(args) > 0 && args[0] == "check" { // as many will type it
			args = args[1:]
		}
		if len(args) > 1 || len(args) == 1 == cmd.Flags().Changed("against") {
			return usageError{errors.New("give one PLAN, or --against")}
		}
		stream, err := pb.NewCablingServiceClient(conn).CheckCabling(ctx)
		if err != nil {
			return err
		}
		path := optionalArgument(args)
		err = stream.Send(&pb.CheckCablingRequest{PlanName: path, PlanGeneration: earlier.generation, PlanAt: earlier.at, Generation: when.generation, At: when.at})
		if err == nil && path != "" {
			err = sendPlan(path, func(piece []byte) error { return stream.Send(&pb.CheckCablingRequest{Plan: piece}) })
		}
		if err != nil && !errors.Is(err, io.EOF) { // EOF means that the server has answered already
			return err
		}
		reply, err := stream.CloseAndRecv()
		if err != nil {
			return err
		}
		return finding(len(reply.GetFindings()) == 0, show(out, reply, (*view.Page).Cabling))
	})
	return cmd
}

func sendPlan(path string, send func([]byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for err == nil {
		var size int
		piece := make([]byte, 64<<10)
		size, err = file.Read(piece)
		if err == nil {
			err = send(piece[:size])
		}
	}
	return err
}
