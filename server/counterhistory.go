package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

const defaultPoints, maxPoints = 120, 2000

type counterHistoryService struct {
	pb.UnimplementedCounterHistoryServiceServer
	source
}

func (s *counterHistoryService) GetPortHistory(ctx context.Context, r *pb.GetPortHistoryRequest) (*pb.PortHistory, error) {
	span, err := spanOf(r)
	if err != nil {
		return nil, err
	}
	if r.GetPoints() > maxPoints {
		return nil, invalid("points is %d: the limit is %d", r.GetPoints(), maxPoints)
	}
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	port, _, err := findKnown(snapshot, r.GetPort(), (*fabric.Topology).FindPort)
	if err != nil {
		return nil, err
	}
	samples, err := s.history.CounterSeries(ctx, port, span, span.To.Sub(span.From)/time.Duration(cmp.Or(r.GetPoints(), defaultPoints)))
	reply := &pb.PortHistory{Port: knownPort(snapshot, port), Peer: knownPort(snapshot, lastPeer(snapshot, port)), Since: timestamp(span.From), Until: timestamp(span.To)}
	for i := range samples {
		reply.Samples = append(reply.Samples, sampledCounters(&samples[i]))
	}
	return reply, err
}

// lastPeer returns the far end of the link that a port has, or has lost.
func lastPeer(s *fabric.Snapshot, id fabric.PortID) (peer fabric.PortID) {
	if port := s.Topology.Port(id); port != nil {
		peer = port.Peer
	}
	if n := s.Losses.Node(id.Node); peer.IsZero() && n != nil && int(id.Number) < len(n.Ports) {
		peer = n.Ports[id.Number].Peer
	}
	return peer
}

// sampledCounters names no port.
func sampledCounters(s *fabric.CounterSample) *pb.PortCounters {
	p := &pb.PortCounters{
		StartTime: timestamp(s.From), ReadTime: timestamp(s.To), TransmitBytes: s.Sent, ReceiveBytes: s.Received, TransmitWait: s.WaitTicks,
		TransmitRate: s.Gbps(s.Sent), ReceiveRate: s.Gbps(s.Received), WaitShare: s.WaitShare(), PeakWaitShare: s.PeakWait,
	}
	if s.Watched > 0 {
		p.Interval = durationpb.New(s.Watched)
	}
	if s.Errors != nil {
		p.Errors = errorCounts(s.Errors.Counts, fabric.Counter.IsError, nil)
	}
	return p
}

// counterOrders give what a list can be sorted by, the greatest first.
var counterOrders = map[string]func(*pb.PortCounters) float64{
	"sent":     func(p *pb.PortCounters) float64 { return float64(p.GetTransmitBytes()) },
	"received": func(p *pb.PortCounters) float64 { return float64(p.GetReceiveBytes()) },
	"traffic":  func(p *pb.PortCounters) float64 { return float64(p.GetTransmitBytes()) + float64(p.GetReceiveBytes()) },
	"rate":     func(p *pb.PortCounters) float64 { return p.GetTransmitRate() },
	"wait":     func(p *pb.PortCounters) float64 { return p.GetWaitShare() },
	"errors": func(p *pb.PortCounters) (sum float64) {
		for _, e := range p.GetErrors() {
			sum += float64(e.GetCount())
		}
		return sum
	},
}

// counterOrder returns nil if the request asks for the order of the ports.
func counterOrder(r *pb.ListPortCountersRequest) (func(*pb.PortCounters) float64, error) {
	name := strings.ToLower(r.GetOrderBy())
	switch {
	case r.GetTop() > maxPageSize:
		return nil, invalid("top is %d: the limit is %d", r.GetTop(), maxPageSize)
	case name == "" && r.GetTop() == 0:
		return nil, nil
	case name == "" && r.GetErrorsOnly():
		name = "errors"
	case name == "":
		name = "traffic"
	case counterOrders[name] == nil:
		return nil, invalid("%.40q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(counterOrders)), ", "))
	}
	return counterOrders[name], nil
}
