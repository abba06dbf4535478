package server

import (
	"context"
	"errors"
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
	t := snapshot.Topology
	ports, err := countedPorts(snapshot, r.GetNode())
	if err != nil {
		return nil, err
	}
	if !r.GetCached() && r.GetPageToken() == "" {
		if err := s.reader.ReadCounters(ctx, ports); err != nil {
			return nil, withCode(err, codes.Unavailable)
		}
	}
	// The token counts ports and not matches, so that an error between pages shifts nothing.
	reply := &pb.ListPortCountersResponse{Generation: snapshot.Generation}
	for i, series := range s.reader.Counters(ports[min(c.Position, uint64(len(ports))):]) {
		if r.GetErrorsOnly() && series.Failure == "" && !hasErrors(series.Totals) {
			continue
		}
		if len(reply.Ports) == c.size {
			reply.NextPageToken = c.token(c.Position + uint64(i))
			break
		}
		reply.Ports = append(reply.Ports, portCounters(t, &series))
	}
	return reply, nil
}

// countedPorts returns both ends of the links of a node or a port, or with no name of the fabric.
func countedPorts(s *fabric.Snapshot, name string) ([]fabric.PortID, error) {
	t := s.Topology
	if name == "" {
		return t.CabledPorts(), nil
	}
	var ends []fabric.PortID
	n, err := findNode(s, name, false)
	if err == nil {
		for _, l := range presentLinks(t, n) {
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

func hasErrors(totals fabric.Counts) bool {
	return len(errorCounts(totals, fabric.Counter.IsError, nil)) > 0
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

func portCounters(t *fabric.Topology, s *fabric.PortCounters) *pb.PortCounters {
	const gigabitsPerWord = fabric.WordBytes * 8 / 1e9
	p := &pb.PortCounters{
		Port: portRef(t, s.Port), Peer: portRef(t, t.Port(s.Port).Peer), ReadTime: timestamp(s.Read), Failure: s.Failure,
		TransmitBytes: s.Totals[fabric.XmitData] * fabric.WordBytes, ReceiveBytes: s.Totals[fabric.RcvData] * fabric.WordBytes,
		TransmitPackets: s.Totals[fabric.XmitPackets], ReceivePackets: s.Totals[fabric.RcvPackets], TransmitWait: s.Totals[fabric.XmitWait],
		TransmitRate: s.Rate(fabric.XmitData) * gigabitsPerWord, ReceiveRate: s.Rate(fabric.RcvData) * gigabitsPerWord,
		Errors: errorCounts(s.Totals, fabric.Counter.IsError, s.Rate),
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
