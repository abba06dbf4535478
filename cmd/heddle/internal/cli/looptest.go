package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
)

const (
	lengthUsage     = "at most `N` cables in a loop; 0 suits the fabric"
	redundancyUsage = "in fast mode, put each cable in `N` cycles"
	eachSweepUsage  = "repeat the latest injection after each sweep"
)

func looptestCommand() *cobra.Command {
	cmd := parent("looptest", "Test the cables between switches, with packets that circulate",
		looptestRunCommand(), looptestStartCommand(), looptestStopCommand(), looptestStatusCommand(),
		looptestSetCommand(), looptestInjectCommand(), looptestLoopsCommand())
	cmd.Long = cmd.Short + ".\nWhile a test runs, `heddle lft` shows its entries above the real LIDs."
	cmd.Example = "  heddle looptest run --yes --duration 1m"
	return cmd
}

// startFlags returns a function that gives the request, once the flags have been read.
func startFlags(cmd *cobra.Command) func() (*pb.StartLoopTestRequest, error) {
	s, f := fabric.DefaultLoopSettings(), cmd.Flags()
	var mode string
	consent := f.BoolP("yes", "y", false, "accept that the loops can stall other traffic on their VL (required)")
	f.DurationVar(&s.Duration, "duration", 0, "how long packets circulate, such as 1m (required)")
	choiceFlag(cmd, &mode, "mode", "", "a few cycles for each cable, or every cycle", "fast", "exhaustive")
	f.IntVar(&s.Length, "length", s.Length, lengthUsage)
	f.IntVar(&s.Redundancy, "redundancy", s.Redundancy, redundancyUsage)
	f.IntVar(&s.Packets, "packets", s.Packets, "keep `N` packets in each loop")
	f.IntVar(&s.LinkPackets, "link-packets", s.LinkPackets, "at most `N` packets in the loops that share one direction of a cable")
	f.IntVar(&s.SL, "sl", s.SL, "the packets' service `LEVEL`, 0 to 15")
	f.BoolVar(&s.EachSweep, "each-sweep", s.EachSweep, eachSweepUsage)
	f.Uint64Var(&s.Tolerance, "tolerance", s.Tolerance, "pass a cable whose error counters rise by up to `N`")
	return func() (*pb.StartLoopTestRequest, error) {
		switch err := s.Validate(); {
		case !*consent:
			return nil, usageError{errors.New("a loop test can stall other traffic on its VL: run it on an idle fabric, and give --yes to accept that")}
		case !f.Changed("duration"):
			return nil, usageError{errors.New("a loop test needs a --duration, such as 1m")}
		case err != nil:
			return nil, usageError{err}
		}
		return &pb.StartLoopTestRequest{
			Consent: true, Duration: durationpb.New(s.Duration),
			Mode:   map[string]pb.LoopMode{"fast": pb.LoopMode_LOOP_MODE_FAST, "exhaustive": pb.LoopMode_LOOP_MODE_EXHAUSTIVE}[mode],
			Length: int32(s.Length), Redundancy: new(int32(s.Redundancy)), Packets: new(int32(s.Packets)), LinkPackets: new(int32(s.LinkPackets)),
			ServiceLevel: int32(s.SL), InjectEachSweep: s.EachSweep, Tolerance: s.Tolerance,
		}, nil
	}
}

func startLoopTest(cmd *cobra.Command, service pb.LoopTestServiceClient, request func() (*pb.StartLoopTestRequest, error)) (test *pb.LoopTest, _ error) {
	r, err := request()
	if err == nil {
		progress(cmd).During("programming loops", func() { test, err = service.StartLoopTest(cmd.Context(), r) })
	}
	return test, err
}

func looptestStartCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "start", Short: "Start a test, and leave it running until its deadline", Args: arguments(0, 0)}
	c, out, request := clientFlags(cmd), outputFlag(cmd), startFlags(cmd)
	cmd.RunE = c.run(func(_ context.Context, conn *grpc.ClientConn, _ []string) error {
		test, err := startLoopTest(cmd, pb.NewLoopTestServiceClient(conn), request)
		if err != nil {
			return err
		}
		return show(out, test, (*view.Page).LoopTest)
	})
	return cmd
}

func looptestRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Run a test to its end, and print a verdict for every cable", Args: arguments(0, 0),
		Long: "Run a test to its end, and print a verdict for every cable. An interrupt stops the test.\n" +
			"The exit status is 1 if a cable fails, or if the test is cut short.",
	}
	c, out, request := clientFlags(cmd), outputFlag(cmd), startFlags(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		service := pb.NewLoopTestServiceClient(conn)
		started, err := startLoopTest(cmd, service, request)
		if err != nil {
			return err
		}
		err = followLoopTest(cmd, service, started)
		if ctx.Err() != nil { // a second interrupt ends the process
			ctx = context.WithoutCancel(ctx)
			_, err = service.StopLoopTest(ctx, &pb.StopLoopTestRequest{})
		}
		if err != nil {
			return err
		}
		test, err := showVerdicts(ctx, out, service)
		return finding(test.GetFailedCount() == 0 && test.GetState() == pb.LoopTestState_LOOP_TEST_STATE_COMPLETED, err)
	})
	return cmd
}

// followLoopTest draws a bar until the test ends.
func followLoopTest(cmd *cobra.Command, service pb.LoopTestServiceClient, started *pb.LoopTest) (err error) {
	bar, total := progress(cmd), started.GetSettings().GetDuration().AsDuration()
	defer bar.Clear()
	for test, began := started, time.Now(); test.GetState() == pb.LoopTestState_LOOP_TEST_STATE_RUNNING; {
		phase := fmt.Sprintf("round %d of %d, %d failed", test.GetRound(), test.GetRoundCount(), test.GetFailedCount())
		bar.Show(phase, int(min(time.Since(began).Milliseconds(), total.Milliseconds()-1)), int(total.Milliseconds()))
		time.Sleep(view.ProgressInterval)
		test, err = service.GetLoopTest(cmd.Context(), &pb.GetLoopTestRequest{PageSize: 1})
		if err != nil {
			return err
		}
		if !test.GetStartTime().AsTime().Equal(started.GetStartTime().AsTime()) {
			return errors.New("the test has been replaced by another, and its verdict is in `heddle events`")
		}
	}
	return nil
}

func showVerdicts(ctx context.Context, out *output, service pb.LoopTestServiceClient) (*pb.LoopTest, error) {
	test, err := allPages(func(token string) (*pb.LoopTest, error) {
		return service.GetLoopTest(ctx, &pb.GetLoopTestRequest{PageToken: token})
	})
	if err != nil {
		return nil, err
	}
	return test, show(out, test, (*view.Page).Verdicts)
}

func looptestStopCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stop", Short: "Take the loops out of the switches, and print the verdicts", Args: arguments(0, 0)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) (err error) {
		service := pb.NewLoopTestServiceClient(conn)
		progress(cmd).During("removing loops", func() { _, err = service.StopLoopTest(ctx, &pb.StopLoopTestRequest{}) })
		if err != nil {
			return err
		}
		test, err := showVerdicts(ctx, out, service)
		return finding(test.GetFailedCount() == 0, err)
	})
	return cmd
}

func looptestStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the settings and verdicts of the running test, or of the last", Args: arguments(0, 0)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		test, err := showVerdicts(ctx, out, pb.NewLoopTestServiceClient(conn))
		return finding(test.GetFailedCount() == 0, err)
	})
	return cmd
}

func looptestSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set", Short: "Change the running test", Args: arguments(0, 0)}
	c, out, f := clientFlags(cmd), outputFlag(cmd), cmd.Flags()
	length, redundancy, eachSweep := f.Int32("length", 0, lengthUsage), f.Int32("redundancy", 0, redundancyUsage), f.Bool("each-sweep", false, eachSweepUsage)
	cmd.MarkFlagsOneRequired("length", "redundancy", "each-sweep")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		test, err := pb.NewLoopTestServiceClient(conn).UpdateLoopTest(ctx, &pb.UpdateLoopTestRequest{
			Length: given(cmd, "length", length), Redundancy: given(cmd, "redundancy", redundancy), InjectEachSweep: given(cmd, "each-sweep", eachSweep),
		})
		if err != nil {
			return err
		}
		return show(out, test, (*view.Page).LoopTest)
	})
	return cmd
}

// given returns nil for a flag that was left out.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func looptestInjectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "inject [SWITCH]", Short: "Add packets to every loop, or to those through one switch", Args: arguments(0, 1)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	count := cmd.Flags().Int32("count", 1, "`N` packets for each loop, 1 to 10")
	cmd.ValidArgsFunction = c.completeNodes(pb.NodeType_NODE_TYPE_SWITCH, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		done, err := pb.NewLoopTestServiceClient(conn).InjectPackets(ctx, &pb.InjectPacketsRequest{Count: count, Switch: optionalArgument(args)})
		if err != nil {
			return err
		}
		return show(out, done, (*view.Page).Injection)
	})
	return cmd
}

func looptestLoopsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "loops [SWITCH]", Short: "List the test's loops, or those through one switch", Args: arguments(0, 1)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(pb.NodeType_NODE_TYPE_SWITCH, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		return showAll(out, (*view.Page).Loops, func(token string) (*pb.ListLoopsResponse, error) {
			return pb.NewLoopTestServiceClient(conn).ListLoops(ctx, &pb.ListLoopsRequest{Switch: optionalArgument(args), PageToken: token})
		})
	})
	return cmd
}
