package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric/acceptance"
	reportpage "github.com/heddle-sm/heddle/fabric/acceptance/page"
)

const (
	keptChecks    = 8
	maxCheckItems = 1000 // of each finding
)

type checkService struct {
	pb.UnimplementedCheckServiceServer
	source
	counters CounterReader
	devices  DeviceReader
	tester   LoopTester
	tiers    *tierCache
	maker    string // of the reports
	turn     turn

	mu   sync.Mutex
	kept []keptCheck // oldest first
}

type keptCheck struct {
	id     string
	report *acceptance.Report
}

func newCheckService(from source, c Config, tiers *tierCache) *checkService {
	maker := "Heddle " + c.Version
	if c.Simulation != nil {
		maker += ", on a simulated fabric"
	}
	return &checkService{source: from, counters: c.Counters, devices: c.Devices, tester: c.LoopTests, tiers: tiers, maker: maker, turn: newTurn()}
}

func (s *checkService) CreateCheck(stream grpc.ClientStreamingServer[pb.CreateCheckRequest, pb.Check]) error {
	ctx, cancel := context.WithTimeout(stream.Context(), callTimeout)
	defer cancel()
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		first = new(pb.CreateCheckRequest)
	} else if err != nil {
		return err
	}
	span, err := spanOf(sinceOnly{first})
	if err != nil {
		return err
	}
	if err := s.turn.take(ctx); err != nil {
		return err
	}
	defer s.turn.giveBack()
	evidence := &acceptance.Evidence{Since: span.From, PlanName: planName(first.GetPlanName())}
	evidence.Plan, err = optionalPlan(first, stream.Recv)
	if err != nil {
		return err
	}
	if err := s.gather(ctx, evidence); err != nil {
		return err
	}
	check := keptCheck{strings.ToLower(rand.Text()[:10]), acceptance.Check(evidence)}
	s.keep(check)
	return stream.SendAndClose(check.message())
}

func (s *checkService) keep(check keptCheck) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, check)
	s.kept = slices.Delete(s.kept, 0, max(0, len(s.kept)-keptChecks))
}

func (s *checkService) find(id string) (keptCheck, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, check := range slices.Backward(s.kept) {
		if id == check.id || id == "latest" {
			return check, nil
		}
	}
	return keptCheck{}, status.Errorf(codes.NotFound, "there is no check %.40q: only the last %d of this process are kept", id, keptChecks)
}

func (s *checkService) GetCheck(_ context.Context, r *pb.GetCheckRequest) (*pb.Check, error) {
	check, err := s.find(r.GetId())
	if err != nil {
		return nil, err
	}
	return check.message(), nil
}

func (s *checkService) ExportCheck(r *pb.ExportCheckRequest, stream grpc.ServerStreamingServer[pb.Chunk]) error {
	write := map[string]func(*acceptance.Report, io.Writer) error{
		"csv":  (*acceptance.Report).WriteCSV,
		"html": func(report *acceptance.Report, w io.Writer) error { return reportpage.Write(w, report, s.maker) },
	}[strings.ToLower(r.GetFormat())]
	if write == nil {
		return invalid("format is %.20q: want html or csv", r.GetFormat())
	}
	check, err := s.find(r.GetId())
	if err != nil {
		return err
	}
	return sendFile(stream, check.report.Generation, func(w io.Writer) error { return write(check.report, w) })
}

// message relies on verdicts and outcomes having the same values in the API as in package acceptance.
func (c keptCheck) message() *pb.Check {
	r := c.report
	out := &pb.Check{Id: c.id, CreateTime: timestamp(r.Time), Since: timestamp(r.Since), Generation: r.Generation, Verdict: pb.CheckVerdict(r.Verdict), Summary: r.Summary}
	for _, s := range r.Subjects {
		out.Subjects = append(out.Subjects, &pb.CheckSubject{Name: s.Name, Title: s.Title, Outcome: pb.CheckOutcome(s.Outcome), Scope: s.Scope, Gaps: s.Gaps})
	}
	for _, f := range r.Findings {
		finding := &pb.CheckFinding{Subject: f.Subject, Kind: f.Kind, Severity: pb.Severity(f.Severity), Message: f.Message, Advice: f.Advice, ItemCount: uint32(len(f.Items))}
		for _, item := range f.Items[:min(len(f.Items), maxCheckItems)] {
			finding.Items = append(finding.Items, &pb.CheckItem{Port: namedPort(item.Port, item.PortName), Peer: namedPort(item.Peer, item.PeerName), Message: item.Message})
		}
		out.Findings = append(out.Findings, finding)
	}
	for _, p := range r.Plots {
		plot := &pb.CheckPlot{Title: p.Title, Unit: p.Unit}
		for _, b := range p.Bars {
			plot.Bars = append(plot.Bars, &pb.CheckBar{Label: b.Label, Count: b.Count})
		}
		out.Plots = append(out.Plots, plot)
	}
	return out
}

// sinceOnly is a span of time that ends now.
type sinceOnly struct{ *pb.CreateCheckRequest }

func (sinceOnly) GetUntil() *timestamppb.Timestamp { return nil }
