package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

const csvFormat = "csv"

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Run the acceptance test: is this fabric fit to hand over?", Args: arguments(0, 0),
		Long: "Run the acceptance test: losses, slow and erring links, rails, routing, names, firmware and managers.\n" +
			"It changes nothing, and works beside another SM. The exit status is 1 if there is a finding.",
		Example: "  heddle check --report acceptance.html --cabling plan.csv\n  heddle check --since 1d -o csv",
	}
	c, out := clientFlags(cmd), outputFlag(cmd, tableFormat, jsonFormat, csvFormat)
	var since *timestamppb.Timestamp
	cmd.Flags().Var(parsedFlag(&since, parseTimestamp, "time", ""), "since", "count errors from then: 03:12, RFC 3339, or 90m or 2d for that long ago (default: the last hour)")
	report := cmd.Flags().String("report", "", "write the report to this `FILE`, as one HTML page")
	plan := cmd.Flags().String("cabling", "", "check the cables against this `PLAN` too")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) (err error) {
		checks := pb.NewCheckServiceClient(conn)
		var check *pb.Check
		progress(cmd).During("checking the fabric", func() { check, err = createCheck(ctx, checks, since, *plan) })
		if err != nil {
			return err
		}
		if out.format == csvFormat {
			err = exportCheck(ctx, checks, check, csvFormat, cmd.OutOrStdout())
		} else {
			err = show(out, check, (*view.Page).Check)
		}
		if err == nil && *report != "" {
			err = saveReport(ctx, checks, check, *report)
		}
		return finding(check.GetVerdict() != pb.CheckVerdict_CHECK_VERDICT_FAILED, err)
	})
	return cmd
}

func createCheck(ctx context.Context, checks pb.CheckServiceClient, since *timestamppb.Timestamp, plan string) (*pb.Check, error) {
	stream, err := checks.CreateCheck(ctx)
	if err != nil {
		return nil, err
	}
	err = stream.Send(&pb.CreateCheckRequest{Since: since, PlanName: plan})
	if err == nil && plan != "" {
		err = sendPlan(plan, func(piece []byte) error { return stream.Send(&pb.CreateCheckRequest{Plan: piece}) })
	}
	if err != nil && !errors.Is(err, io.EOF) { // EOF means that the server has answered already
		return nil, err
	}
	return stream.CloseAndRecv()
}

func exportCheck(ctx context.Context, checks pb.CheckServiceClient, check *pb.Check, format string, to io.Writer) error {
	stream, err := checks.ExportCheck(ctx, &pb.ExportCheckRequest{Id: check.GetId(), Format: format})
	if err != nil {
		return err
	}
	return receiveFile(stream, to)
}

// saveReport replaces an earlier report only once it has all of the new one.
func saveReport(ctx context.Context, checks pb.CheckServiceClient, check *pb.Check, path string) error {
	var page bytes.Buffer
	if err := exportCheck(ctx, checks, check, "html", &page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666) //nolint:gosec // it is made to be handed on, and holds no secret
}
