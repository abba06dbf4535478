package server

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// A LoopTester runs one loop test at a time.
type LoopTester interface {
	LoopTest() *fabric.LoopTest
	StartLoopTest(context.Context, fabric.LoopSettings) (*fabric.LoopTest, error)
	StopLoopTest(context.Context) (*fabric.LoopTest, error)
	ChangeLoopTest(context.Context, fabric.LoopChange) (*fabric.LoopTest, error)
	InjectLoopPackets(ctx context.Context, count int, at fabric.GUID) (fabric.Injection, error)
}

type loopTestService struct {
	pb.UnimplementedLoopTestServiceServer
	source
	tester LoopTester
}

func (s *loopTestService) GetLoopTest(_ context.Context, r *pb.GetLoopTestRequest) (*pb.LoopTest, error) {
	return s.loopTest(s.tester.LoopTest(), r)
}

func (s *loopTestService) StartLoopTest(ctx context.Context, r *pb.StartLoopTestRequest) (*pb.LoopTest, error) {
	switch {
	case !r.GetConsent():
		return nil, invalid("a loop test can stall other traffic on its VL: set consent to true to accept that")
	case r.GetDuration() == nil:
		return nil, invalid(`a loop test needs a duration, such as "60s"`)
	case pb.LoopMode_name[int32(r.GetMode())] == "":
		return nil, invalid("mode is %d: want LOOP_MODE_FAST or LOOP_MODE_EXHAUSTIVE", r.GetMode())
	}
	usual := fabric.DefaultLoopSettings()
	return s.reply(s.tester.StartLoopTest(ctx, fabric.LoopSettings{
		Duration: r.GetDuration().AsDuration(), Exhaustive: r.GetMode() == pb.LoopMode_LOOP_MODE_EXHAUSTIVE,
		Length: int(r.GetLength()), Redundancy: *cmp.Or(optional(r.Redundancy), &usual.Redundancy),
		Packets: *cmp.Or(optional(r.Packets), &usual.Packets), LinkPackets: *cmp.Or(optional(r.LinkPackets), &usual.LinkPackets),
		SL: int(r.GetServiceLevel()), EachSweep: r.GetInjectEachSweep(), Tolerance: r.GetTolerance(),
	}))
}

func optional(n *int32) *int {
	if n == nil {
		return nil
	}
	return new(int(*n))
}

func (s *loopTestService) StopLoopTest(ctx context.Context, _ *pb.StopLoopTestRequest) (*pb.LoopTest, error) {
	return s.reply(s.tester.StopLoopTest(ctx))
}

func (s *loopTestService) UpdateLoopTest(ctx context.Context, r *pb.UpdateLoopTestRequest) (*pb.LoopTest, error) {
	return s.reply(s.tester.ChangeLoopTest(ctx, fabric.LoopChange{Length: optional(r.Length), Redundancy: optional(r.Redundancy), EachSweep: r.InjectEachSweep}))
}

func (s *loopTestService) InjectPackets(ctx context.Context, r *pb.InjectPacketsRequest) (*pb.InjectPacketsResponse, error) {
	at, err := testedSwitch(s.tester.LoopTest(), r.GetSwitch())
	if err != nil {
		return nil, err
	}
	done, err := s.tester.InjectLoopPackets(ctx, *cmp.Or(optional(r.Count), new(1)), at)
	if err != nil {
		return nil, withCode(err, codes.Unavailable)
	}
	return &pb.InjectPacketsResponse{Generation: s.latestGeneration(), Loops: uint32(done.Loops), Sent: uint32(done.Sent), Withheld: uint32(done.Withheld)}, nil
}

// testedSwitch returns zero for no name, or no test.
func testedSwitch(test *fabric.LoopTest, name string) (fabric.GUID, error) {
	if name == "" || test.Topology == nil {
		return 0, nil
	}
	n, err := findSwitch(&fabric.Snapshot{Topology: test.Topology}, name)
	if err != nil {
		return 0, err
	}
	return n.GUID, nil
}

func (s *loopTestService) ListLoops(_ context.Context, r *pb.ListLoopsRequest) (*pb.ListLoopsResponse, error) {
	const hopsPerPage = 20_000 // which keeps a page of long loops within gRPC's usual 4 MiB
	test := s.tester.LoopTest()
	c, err := newCursor(current{r})
	if err != nil {
		return nil, err
	}
	at, err := testedSwitch(test, r.GetSwitch())
	if err != nil {
		return nil, err
	}
	c.size = min(c.size, hopsPerPage/max(test.Length, 1))
	page, next := cut(c, slices.DeleteFunc(slices.Clone(test.Loops), func(l fabric.Loop) bool {
		return at != 0 && !slices.ContainsFunc(l.Exits, func(p fabric.PortID) bool { return p.Node == at })
	}))
	reply := &pb.ListLoopsResponse{Generation: s.latestGeneration(), NextPageToken: next}
	for _, l := range page {
		loop := &pb.Loop{Lid: uint32(l.LID), Round: uint32(l.Round)}
		for _, exit := range l.Exits {
			loop.Hops = append(loop.Hops, &pb.LoopHop{Exit: portRef(test.Topology, exit), Entry: portRef(test.Topology, test.Topology.Port(exit).Peer)})
		}
		reply.Loops = append(reply.Loops, loop)
	}
	return reply, nil
}

// reply gives the first page of a test that has just been acted on.
func (s *loopTestService) reply(test *fabric.LoopTest, err error) (*pb.LoopTest, error) {
	if err != nil {
		return nil, withCode(err, codes.Unavailable)
	}
	return s.loopTest(test, &pb.GetLoopTestRequest{})
}

func (s *loopTestService) loopTest(test *fabric.LoopTest, r *pb.GetLoopTestRequest) (*pb.LoopTest, error) {
	c, err := newCursor(current{r})
	if err != nil {
		return nil, err
	}
	if r.GetPageSize() == 0 {
		c.size = maxPageSize
	}
	reply := &pb.LoopTest{
		Generation: s.latestGeneration(), State: pb.LoopTestState_LOOP_TEST_STATE_IDLE + pb.LoopTestState(test.State),
		EndReason: test.EndReason, Lingering: test.Lingering && test.State != fabric.LoopsRunning,
		StartTime: timestamp(test.Start), DeadlineTime: timestamp(test.Deadline), EndTime: timestamp(test.End),
		LoopCount: uint32(len(test.Loops)), LongestLoop: uint32(test.Length), Round: uint32(test.Round), RoundCount: uint32(test.Rounds),
		PacketsInjected: test.Injected, CableCount: uint32(len(test.Cables)),
	}
	if test.State != fabric.LoopsIdle {
		reply.Settings = loopSettings(test.Settings)
	}
	counts := [...]*uint32{fabric.Passed: &reply.PassedCount, fabric.Failed: &reply.FailedCount, fabric.Untested: &reply.UntestedCount}
	for i := range test.Cables {
		*counts[test.Cables[i].Verdict]++
		if test.Cables[i].Loops > 0 {
			reply.CoveredCount++
		}
	}
	page, next := cut(c, test.Cables)
	for i := range page {
		reply.Cables = append(reply.Cables, cableVerdict(test.Topology, &page[i]))
	}
	reply.NextPageToken = next
	return reply, nil
}

func loopSettings(s fabric.LoopSettings) *pb.LoopTestSettings {
	mode := pb.LoopMode_LOOP_MODE_FAST
	if s.Exhaustive {
		mode = pb.LoopMode_LOOP_MODE_EXHAUSTIVE
	}
	return &pb.LoopTestSettings{
		Duration: durationpb.New(s.Duration), Mode: mode, Length: int32(s.Length), Redundancy: int32(s.Redundancy),
		Packets: int32(s.Packets), LinkPackets: int32(s.LinkPackets), ServiceLevel: int32(s.SL), InjectEachSweep: s.EachSweep, Tolerance: s.Tolerance,
	}
}

func cableVerdict(t *fabric.Topology, c *fabric.CableResult) *pb.CableVerdict {
	verdicts := [...]pb.Verdict{fabric.Passed: pb.Verdict_VERDICT_PASSED, fabric.Failed: pb.Verdict_VERDICT_FAILED, fabric.Untested: pb.Verdict_VERDICT_UNTESTED}
	direction := func(d *fabric.Direction) *pb.CableDirection {
		return &pb.CableDirection{
			Failed: d.Failed, Bits: d.Bits(), ErrorRateBound: d.ErrorRateBound(), Errors: errorCounts(d.Rise, fabric.Counter.BlamesCable, nil),
			FecCounted: d.FEC.Interval > 0, FecCorrectedBlocks: d.FEC.Corrected, FecUncorrectableBlocks: d.FEC.Uncorrectable,
		}
	}
	there, back := &c.Directions[0], &c.Directions[1]
	return &pb.CableVerdict{
		A: portRef(t, there.From), B: portRef(t, there.To), Verdict: verdicts[c.Verdict], Reason: c.Reason,
		LoopCount: uint32(c.Loops), AToB: direction(there), BToA: direction(back),
	}
}
