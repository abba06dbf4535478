package server

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// A CounterReader keeps the ports' counters.
type CounterReader interface {
	Counters([]fabric.PortID) []fabric.PortCounters
	ReadCounters(context.Context, []fabric.PortID) error
}

type counterService struct {
	pb.UnimplementedCounterServiceServer
	source
	reader CounterReader
}

func (s *counterService) ListPortCounters(ctx context.Context, r *pb.ListPortCountersRequest) (*pb.ListPortCountersResponse, error) {
	c, snapshot, err := s.page(ctx, current{r})
	if err != nil {
		return nil, err
	}
	order, err := counterOrder(r)
	if err != nil {
		return nil, err
	}
	ports, err := countedPorts(snapshot, r.GetNode())
	if err != nil {
		return nil, err
	}
	if !r.GetCached() && r.GetPageToken() == "" && r.GetUntil() == nil {
		if err := s.reader.ReadCounters(ctx, ports); err != nil {
			return nil, withCode(err, codes.Unavailable)
		}
	}
	all, err := s.counters(ctx, r, snapshot, ports, c.Position)
	if err != nil {
		return nil, err
	}
	// The token counts ports and not matches, so that an error between pages shifts nothing.
	reply := &pb.ListPortCountersResponse{Generation: snapshot.Generation}
	for position, p := range all {
		if r.GetErrorsOnly() && p.GetFailure() == "" && len(p.GetErrors()) == 0 {
			continue
		}
		if order == nil && len(reply.Ports) == c.size {
			reply.NextPageToken = c.token(position)
			break
		}
		reply.Ports = append(reply.Ports, p)
	}
	if order != nil {
		slices.SortStableFunc(reply.Ports, func(a, b *pb.PortCounters) int { return cmp.Compare(order(b), order(a)) })
		reply.Ports = reply.Ports[:min(len(reply.Ports), cmp.Or(int(r.GetTop()), maxPageSize))]
	}
	return reply, nil
}

// counters yields the ports' totals from a position on, or their rise if the request has a span of time.
func (s *counterService) counters(ctx context.Context, r *pb.ListPortCountersRequest, snapshot *fabric.Snapshot, ports []fabric.PortID, from uint64) (iter.Seq2[uint64, *pb.PortCounters], error) {
	var sums []fabric.CounterSample
	if r.GetSince() != nil || r.GetUntil() != nil {
		span, err := spanOf(r)
		if err != nil {
			return nil, err
		}
		ports = withLostLinks(snapshot, ports, r.GetNode())
		sums, err = s.history.SumCounters(ctx, ports, span)
		if err != nil {
			return nil, err
		}
	}
	return func(yield func(uint64, *pb.PortCounters) bool) {
		for i := from; i < uint64(len(ports)); i++ {
			latest := &s.reader.Counters(ports[i : i+1])[0]
			p := portCounters(latest)
			if sums != nil {
				stuck := p.GetStuck()
				p = sampledCounters(&sums[i])
				p.Stuck, p.Failure = stuck, latest.Failure
			}
			p.Port, p.Peer = knownPort(snapshot, ports[i]), knownPort(snapshot, lastPeer(snapshot, ports[i]))
			if !yield(i, p) {
				return
			}
		}
	}, nil
}

// withLostLinks puts ports in order, and adds both ends of the lost links of a node, or with no name of the fabric.
func withLostLinks(s *fabric.Snapshot, ports []fabric.PortID, name string) []fabric.PortID {
	nodes, err := findNodes(s, name, true)
	if name == "" {
		nodes, err = []*fabric.Node{nil}, nil
	}
	for i := 0; err == nil && i < len(nodes); i++ {
		for _, l := range lostLinks(s, nodes[i]) {
			ports = append(ports, l.A, l.B)
		}
	}
	slices.SortFunc(ports, fabric.PortID.Compare)
	return slices.Compact(ports)
}

// countedPorts returns both ends of the links of a node or a port, or with no name of the fabric.
func countedPorts(s *fabric.Snapshot, name string) ([]fabric.PortID, error) {
	t := s.Topology
	if name == "" {
		return t.CabledPorts(), nil
	}
	var ends []fabric.PortID
	nodes, err := findNodes(s, name, false)
	for i := 0; err == nil && i < len(nodes); i++ {
		for _, l := range presentLinks(t, nodes[i]) {
			ends = append(ends, l.A)
		}
	}
	if port, notPort := t.FindPort(name); notPort == nil {
		if t.Port(port).Peer.IsZero() {
			return nil, invalid("%s has no cable", t.PortName(port))
		}
		ends, err = []fabric.PortID{port}, nil
	} else if err != nil && !errors.Is(notPort, fabric.ErrInvalidName) {
		err = notPort
	}
	var ports []fabric.PortID
	for _, end := range ends {
		if !slices.Contains(ports, end) { // a link can join two ports of one node
			ports = append(ports, end, t.Port(end).Peer)
		}
	}
	return ports, err
}

func errorCounts(counts fabric.Counts, wanted func(fabric.Counter) bool, rate func(fabric.Counter) float64) (list []*pb.ErrorCount) {
	for i, n := range counts {
		if c := fabric.Counter(i); n > 0 && wanted(c) {
			e := &pb.ErrorCount{Counter: c.String(), Count: n}
			if rate != nil {
				e.Rate = rate(c)
			}
			list = append(list, e)
		}
	}
	return list
}

// portCounters names no port.
func portCounters(s *fabric.PortCounters) *pb.PortCounters {
	const gigabitsPerWord = fabric.WordBytes * 8 / 1e9
	p := &pb.PortCounters{
		ReadTime: timestamp(s.Read), Failure: s.Failure, WaitShare: s.WaitShare,
		TransmitBytes: s.Totals[fabric.XmitData] * fabric.WordBytes, ReceiveBytes: s.Totals[fabric.RcvData] * fabric.WordBytes,
		TransmitPackets: s.Totals[fabric.XmitPackets], ReceivePackets: s.Totals[fabric.RcvPackets], TransmitWait: s.Totals[fabric.XmitWait],
		TransmitRate: s.Rate(fabric.XmitData) * gigabitsPerWord, ReceiveRate: s.Rate(fabric.RcvData) * gigabitsPerWord,
		Errors: errorCounts(s.Errors(), fabric.Counter.IsError, s.Rate),
	}
	if s.Interval > 0 {
		p.Interval = durationpb.New(s.Interval)
	}
	for i := range s.Totals {
		if c := fabric.Counter(i); s.Stuck.Has(c) {
			p.Stuck = append(p.Stuck, c.String())
		}
	}
	return p
}
