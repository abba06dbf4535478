package server

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
	"github.com/heddle-sm/heddle/fabric/job"
	"github.com/heddle-sm/heddle/store"
)

const (
	maxJobFindings = 200
	// jobReadTime is how long a report waits for the latest counts. The ports that it does not reach have those of the last poll.
	jobReadTime = 500 * time.Millisecond
)

type jobService struct {
	pb.UnimplementedJobServiceServer
	source
	reader CounterReader
	turn   turn
}

// A timeSpan is the part of a request that chooses some time.
type timeSpan interface {
	GetSince() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
}

// spanOf is the last hour, unless the request says otherwise.
func spanOf(r timeSpan) (fabric.Span, error) {
	for name, t := range map[string]*timestamppb.Timestamp{"since": r.GetSince(), "until": r.GetUntil()} {
		if t != nil && !t.IsValid() {
			return fabric.Span{}, invalid("%s: %v", name, t.CheckValid())
		}
	}
	span := fabric.Span{To: time.Now()}
	if until := r.GetUntil(); until != nil && until.AsTime().Before(span.To) {
		span.To = until.AsTime()
	}
	span.From = span.To.Add(-time.Hour)
	if r.GetSince() != nil {
		span.From = r.GetSince().AsTime()
	}
	if span.From.After(span.To) {
		return span, invalid("since is %s, which is after %s", span.From.UTC().Format(time.RFC3339), span.To.UTC().Format(time.RFC3339))
	}
	return span, nil
}

func (s *jobService) GetJobReport(ctx context.Context, r *pb.GetJobReportRequest) (*pb.JobReport, error) {
	latest, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	names, err := hostlist.Expand(r.GetHosts())
	if _, notOne := latest.Topology.FindHost(r.GetHosts()); notOne == nil { // an adapter's description has a space
		names, err = []string{r.GetHosts()}, nil
	}
	if err != nil {
		return nil, invalid("hosts: %v", err)
	}
	if len(names) == 0 {
		return nil, invalid("hosts is empty: want a hostlist, such as node[01-08]")
	}
	span, err := spanOf(r)
	if err != nil {
		return nil, err
	}
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	defer s.turn.giveBack()
	j := job.New(names, span)
	gaps, err := s.addGenerations(ctx, j, span, latest)
	if err != nil {
		return nil, err
	}
	ports := j.Ports()
	if r.GetUntil() == nil {
		reading, cancel := context.WithTimeout(ctx, jobReadTime)
		defer cancel()
		_ = s.reader.ReadCounters(reading, ports) // the report says which were not
	}
	sums, err := s.history.SumCounters(ctx, ports, span)
	if err != nil {
		return nil, err
	}
	report := j.Report(sums, s.reader.Counters(ports))
	report.Gaps = append(report.Gaps, gaps...)
	return jobReport(span, &report), nil
}

// addGenerations gives the job those of its time, or as many of them as can be followed quickly.
func (s *jobService) addGenerations(ctx context.Context, j *job.Job, span fabric.Span, latest *fabric.Snapshot) (gaps []string, _ error) {
	all := s.history.GenerationsDuring(span)
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: the history starts after %s", store.ErrNoSnapshot, span.To.UTC().Format(time.RFC3339))
	}
	chosen := job.Spread(all, len(latest.Topology.Nodes()))
	if len(chosen) < len(all) {
		gaps = append(gaps, fmt.Sprintf("The routes of only %d of the %d generations were followed: ask about a shorter time to see them all.", len(chosen), len(all)))
	}
	endsAtLatest := chosen[len(chosen)-1] == latest.Generation
	if endsAtLatest {
		chosen = chosen[:len(chosen)-1]
	}
	if err := s.history.Walk(ctx, chosen, j.Add); err != nil {
		return nil, err
	}
	if endsAtLatest {
		j.Add(latest)
	}
	return gaps, j.Err()
}

// jobReport relies on Verdict having the same values in the API as in package job.
func jobReport(span fabric.Span, r *job.Report) *pb.JobReport {
	out := &pb.JobReport{
		Since: timestamp(span.From), Until: timestamp(span.To), HostCount: uint32(r.Hosts), AdapterCount: uint32(r.Adapters), LinkCount: uint32(r.Links),
		GenerationCount: uint32(r.Generations), FindingCount: uint32(len(r.Findings)), Gaps: r.Gaps, Verdict: pb.JobVerdict(r.Verdict), Summary: r.Summary,
	}
	for _, f := range r.Findings[:min(len(r.Findings), maxJobFindings)] {
		out.Findings = append(out.Findings, &pb.JobFinding{
			Kind: string(f.Kind), Severity: pb.Severity(f.Severity), Port: namedPort(f.Port, f.PortName), Peer: namedPort(f.Peer, f.PeerName),
			StartTime: timestamp(f.When.From), EndTime: timestamp(f.When.To), Message: f.Message, Advice: f.Advice,
		})
	}
	return out
}

func (s *jobService) GetCrossings(ctx context.Context, r *pb.GetCrossingsRequest) (*pb.Crossings, error) {
	snapshot, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	t := snapshot.Topology
	port, err := t.FindPort(r.GetPort())
	if err != nil {
		return nil, err
	}
	peer := t.Port(port).Peer
	if peer.IsZero() {
		return nil, invalid("%s has no link in generation %d: ask about a time when it had", t.PortName(port), snapshot.Generation)
	}
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	defer s.turn.giveBack()
	reply := &pb.Crossings{Generation: snapshot.Generation}
	for _, exit := range []fabric.PortID{port, peer} {
		c := job.Crossings(snapshot, exit)
		reply.Directions = append(reply.Directions, &pb.Crossing{
			Port: portRef(t, exit), Peer: portRef(t, t.Port(exit).Peer), RouteCount: uint64(c.Routes), Sources: hostlistOf(c.Sources), Destinations: hostlistOf(c.Destinations),
		})
	}
	return reply, nil
}

func hostlistOf(ends []fabric.Endpoint) string {
	names := make([]string, len(ends))
	for i, e := range ends {
		names[i] = fabric.Printable(cmp.Or(e.Node.Host(), e.Node.Name()))
	}
	return hostlist.Compress(names)
}
