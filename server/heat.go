package server

import (
	"cmp"
	"context"
	"slices"
	"sort"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

const hottestListed = 10

// A measure is one way to grade a port. Grade 0 is for no reading, and grade 1 for a value below the first step.
type measure struct {
	steps  []float64
	legend []string
	value  func(s *fabric.CounterSample, rate float64) (_ float64, known bool)
}

var measures = map[string]measure{
	"traffic": {
		steps:  []float64{0.01, 0.25, 0.5, 0.75},
		legend: []string{"Not read", "Under 1%", "1%", "25%", "50%", "75% of its rate"},
		value: func(s *fabric.CounterSample, rate float64) (float64, bool) {
			return min(s.Gbps(max(s.Sent, s.Received))/rate, 1), s.Watched > 0 && rate > 0
		},
	},
	"congestion": {
		steps:  []float64{0.01, 0.05, 0.2, 0.5},
		legend: []string{"Not read", "Under 1%", "1%", "5%", "20%", "50% of the time"},
		value:  func(s *fabric.CounterSample, _ float64) (float64, bool) { return s.WaitShare(), s.Watched > 0 },
	},
	"errors": {
		steps:  []float64{1, 10, 100, 1000},
		legend: []string{"Not read", "None", "1", "10", "100", "1,000 errors"},
		value: func(s *fabric.CounterSample, _ float64) (sum float64, _ bool) {
			if s.Errors == nil {
				return 0, s.Watched > 0
			}
			for c, n := range s.Errors.Counts {
				if fabric.Counter(c).BlamesCable() { // the rest show on sound links, downstream of a bad one
					sum += float64(n)
				}
			}
			return sum, true
		},
	},
}

// A reading is the grade of one end of a link.
type reading struct {
	port, peer fabric.PortID
	value      float64
	grade      int
}

func (m measure) read(s *fabric.CounterSample, t *fabric.Topology, peer fabric.PortID) reading {
	r, rate := reading{port: s.Port, peer: peer}, 0.0
	if p := t.Port(s.Port); p != nil {
		rate = p.Rate()
	}
	if value, known := m.value(s, rate); known {
		r.value, r.grade = value, 1+sort.Search(len(m.steps), func(i int) bool { return value < m.steps[i] })
	}
	return r
}

func worseFirst(a, b reading) int {
	return cmp.Or(cmp.Compare(b.grade, a.grade), cmp.Compare(b.value, a.value))
}

func (s *mapService) GetHeat(ctx context.Context, r *pb.GetHeatRequest) (*pb.Heat, error) {
	m, known := measures[r.GetMeasure()]
	if !known {
		return nil, invalid("measure is %.40q: want traffic, congestion or errors", r.GetMeasure())
	}
	span, err := spanOf(r)
	if err != nil {
		return nil, err
	}
	snapshot, l, err := s.layout(ctx, point{generation: r.GetGeneration()})
	if err != nil {
		return nil, err
	}
	sumOf, err := s.sums(ctx, l, span)
	if err != nil {
		return nil, err
	}
	reply := &pb.Heat{Generation: snapshot.Generation, Tag: l.tag, Legend: m.legend, Grades: make([]byte, l.linkCount())}
	var hot []reading
	for i := range l.linkCount() {
		a, b := l.link(i)
		worse := slices.MinFunc([]reading{m.read(sumOf(a), snapshot.Topology, b), m.read(sumOf(b), snapshot.Topology, a)}, worseFirst)
		reply.Grades[i] = byte(worse.grade)
		if worse.value > 0 {
			hot = append(hot, worse)
		}
	}
	slices.SortStableFunc(hot, worseFirst)
	for _, h := range hot[:min(len(hot), hottestListed)] {
		reply.Hottest = append(reply.Hottest, &pb.HotLink{Port: knownPort(snapshot, h.port), Peer: knownPort(snapshot, h.peer), Value: h.value, Grade: uint32(h.grade)})
	}
	return reply, nil
}

// sums adds up what each end of each link counted.
func (s *mapService) sums(ctx context.Context, l *layout, span fabric.Span) (func(fabric.PortID) *fabric.CounterSample, error) {
	if err := s.heatTurn.take(ctx); err != nil {
		return nil, err
	}
	defer s.heatTurn.giveBack()
	var ports []fabric.PortID
	for i := range l.linkCount() {
		a, b := l.link(i)
		ports = append(ports, a, b)
	}
	slices.SortFunc(ports, fabric.PortID.Compare)
	sums, err := s.history.SumCounters(ctx, ports, span)
	return func(id fabric.PortID) *fabric.CounterSample {
		at, _ := slices.BinarySearchFunc(ports, id, fabric.PortID.Compare)
		return &sums[at]
	}, err
}
