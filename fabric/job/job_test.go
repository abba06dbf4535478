package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

var (
	start = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
	hour  = fabric.Span{From: start, To: start.Add(time.Hour)}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// routed brings a shape up, without the links at some ports.
func routed(shape string, at time.Duration, edit func(*fabric.Node), without ...string) *fabric.Snapshot {
	plan := must(sim.Shape(shape))
	var cut []fabric.PortID
	for _, name := range without {
		port := must(plan.FindPort(name))
		cut = append(cut, port, plan.Port(port).Peer)
	}
	var nodes []*fabric.Node
	var lid fabric.LID
	for _, original := range plan.Nodes() {
		n := *original
		n.Ports = slices.Clone(n.Ports)
		for i := range n.Ports {
			n.Ports[i].State, n.Ports[i].Speed, n.Ports[i].Width = fabric.Active, fabric.EDR, 4
			if slices.Contains(cut, n.PortID(uint8(i))) {
				n.Ports[i] = fabric.Port{}
			}
		}
		for e := range n.Endpoints() {
			lid++
			e.Port().LID = lid
		}
		if edit != nil {
			edit(&n)
		}
		nodes = append(nodes, &n)
	}
	t := must(fabric.NewTopology(plan.Origin(), nodes))
	return &fabric.Snapshot{Time: start.Add(at), Topology: t, Tables: must(routing.Route(t.Graph(fabric.Classes{}), routing.Options{})).Tables}
}

// report has every port read throughout, with the samples that are staged by name.
func report(hosts string, staged map[string]fabric.CounterSample, generations ...*fabric.Snapshot) Report {
	j := New(must(hostlist.Expand(hosts)), hour)
	for _, s := range generations {
		j.Add(s)
	}
	var counters []fabric.CounterSample
	for _, port := range j.Ports() {
		s := staged[generations[0].PortName(port)]
		s.Port, s.Span, s.Watched = port, hour, time.Hour
		counters = append(counters, s)
	}
	return j.Report(counters, make([]fabric.PortCounters, len(counters)))
}

func (r Report) outline() string {
	var items []string
	for _, f := range r.Findings {
		items = append(items, strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.PortName)))
	}
	return strings.Join(items, ", ")
}

func rise(c fabric.Counter, n uint64, from, to time.Duration) fabric.CounterSample {
	e := &fabric.ErrorRise{Span: fabric.Span{From: start.Add(from), To: start.Add(to)}}
	e.Counts[c] = n
	return fabric.CounterSample{Errors: e}
}

func TestLoadsAndCrossingsAreThoseOfEachPairsTrace(t *testing.T) {
	for _, shape := range []string{"fattree:4", "torus:3,3,1,2", "random:7,2,2"} {
		s := routed(shape, 0, nil)
		hosts := slices.DeleteFunc(slices.Collect(s.Topology.Endpoints()), func(e fabric.Endpoint) bool { return e.Node.Type == fabric.Switch })
		want, sources := map[fabric.PortID]int{}, map[fabric.PortID]map[fabric.GUID]bool{}
		for _, from := range hosts {
			for _, to := range hosts {
				for _, hop := range s.Trace(from, to).Hops {
					if exit := hop.Node.PortID(hop.Exit); hop.Exit != 0 {
						want[exit]++
						if sources[exit] == nil {
							sources[exit] = map[fabric.GUID]bool{}
						}
						sources[exit][from.Node.GUID] = true
					}
				}
			}
		}
		if got := traceRoutes(s, hosts).load; !maps.Equal(got, want) {
			t.Errorf("%s: the loads are %v, want %v", shape, got, want)
		}
		for _, port := range s.Topology.CabledPorts() {
			if c := Crossings(s, port); c.Routes != want[port] || len(c.Sources) != len(sources[port]) {
				t.Errorf("%s, %s: %d routes from %d hosts, want %d from %d", shape, s.PortName(port), c.Routes, len(c.Sources), want[port], len(sources[port]))
			}
		}
	}
}

func TestFaultsAreRankedAndOnlyOnTheJobsLinks(t *testing.T) {
	r := report("node[00000-00007]", map[string]fabric.CounterSample{
		"leaf0000/1":         rise(fabric.SymbolErrors, 3, 0, time.Minute),
		"spine0001/2":        rise(fabric.RcvErrors, 900, 0, time.Minute),
		"leaf0001/2":         {Waited: 30 * time.Minute, PeakWait: 0.9},
		"leaf0001/3":         {Waited: time.Minute, PeakWait: 0.1},
		"leaf0000/2":         rise(fabric.VL15Dropped, 50, 0, time.Minute),
		"leaf0002/5":         rise(fabric.SymbolErrors, 1e6, 0, time.Minute),
		"node00006 mlx5_0/1": rise(fabric.XmitDiscards, 2, 0, time.Minute),
	}, routed("leafspine:3,4,4,1", -time.Hour, nil))
	if want := "errors leaf0001/6, errors leaf0000/1, congestion leaf0001/2, discards leaf0001/3"; r.outline() != want || r.Verdict != Suspect {
		t.Errorf("got %s, want %s", r.outline(), want)
	}
	if !strings.Contains(r.Summary, "PortRcvErrors rose by 900 at spine0001/2") || r.Links != 16 || len(r.Gaps) > 0 {
		t.Errorf("%+v", r)
	}
}

func TestALinkCountsOnlyWhileTheRoutesWereOnIt(t *testing.T) {
	const shape = "leafspine:2,4,4,1"
	r := report("node[00000-00007]", map[string]fabric.CounterSample{"spine0000/1": rise(fabric.SymbolErrors, 9, 40*time.Minute, 41*time.Minute)},
		routed(shape, 0, nil), routed(shape, 20*time.Minute, nil, "leaf0000/5"))
	if got := r.outline(); !strings.HasPrefix(got, "link_lost leaf0000/5, ") || !strings.Contains(got, "rerouted") || strings.Contains(got, "errors") {
		t.Errorf("got %s", got)
	}
}

func TestPlacementIsJudged(t *testing.T) {
	slowHost := func(n *fabric.Node) {
		if n.HostName() == "node00002" {
			n.Ports[1].Speed = fabric.FDR
		}
	}
	for _, c := range []struct {
		shape, hosts, want string
		edit               func(*fabric.Node)
		verdict            Verdict
	}{
		{"leafspine:2,4,4,1", "node[00000-00007]", "", nil, Clear},
		{"leafspine:2,4,4,1", "node00001", "", nil, Clear},
		{"leafspine:2,8,8,1", "node[00000-00008]", "hosts_apart", nil, Clear},
		{"leafspine:2,1,8,1", "node[00000-00015]", "shared_link leaf0000/9", nil, Suspect},
		{"leafspine:2,4,4,1", "node[00000-00003]", "slow_link leaf0000/3", slowHost, Suspect},
	} {
		if r := report(c.hosts, nil, routed(c.shape, 0, c.edit)); r.outline() != c.want || r.Verdict != c.verdict {
			t.Errorf("%s on %s: %q, want %q: %s", c.hosts, c.shape, r.outline(), c.want, r.Summary)
		}
	}
}

func TestNothingIsClearedWithoutEvidence(t *testing.T) {
	s := routed("leafspine:2,2,2,1", 10*time.Minute, nil)
	j := New([]string{"node00000", "node00003", "nod00001", "leaf0000"}, hour)
	j.Add(s)
	if err := j.Err(); err == nil || !strings.Contains(err.Error(), `did you mean "node00001"`) || !strings.Contains(err.Error(), "leaf0000 is not a host") {
		t.Errorf("got %v", err)
	}
	var unread []fabric.CounterSample
	for _, port := range j.Ports() {
		unread = append(unread, fabric.CounterSample{Port: port})
	}
	if r := j.Report(unread, make([]fabric.PortCounters, len(unread))); r.Verdict != Unknown || len(r.Gaps) != 2 {
		t.Errorf("%+v", r)
	}
	clear(s.Tables)
	if r := report("node[00000-00003]", nil, s); r.outline() != "no_route" {
		t.Errorf("with no tables: %s", r.outline())
	}
}

func TestALinkThatRatesItselfPoorIsNamedThoughNoCounterRose(t *testing.T) {
	s := routed("leafspine:2,1,2,1", 0, nil)
	poor := must(s.Topology.FindPort("leaf0000/1"))
	for _, c := range []struct {
		quality uint8
		later   time.Duration
		outline string
		verdict Verdict
		gaps    int
	}{
		{1, time.Second, "errors leaf0000/1", Suspect, 0},
		{4, time.Second, "", Clear, 0},
		{1, 24 * time.Hour, "errors leaf0000/1", Unknown, 1},
		{5, 24 * time.Hour, "", Unknown, 1},
	} {
		j := New([]string{"node00000", "node00001"}, hour)
		j.Add(s)
		var counters []fabric.CounterSample
		var series []fabric.PortCounters
		for _, port := range j.Ports() {
			health := &fabric.LinkHealth{Quality: fabric.BestLinkQuality}
			if port == poor {
				health.Quality = c.quality
			}
			counters = append(counters, fabric.CounterSample{Port: port, Span: hour, Watched: time.Hour})
			series = append(series, fabric.PortCounters{Port: port, Read: hour.To.Add(c.later), Health: health})
		}
		if r := j.Report(counters, series); r.outline() != c.outline || r.Verdict != c.verdict || len(r.Gaps) != c.gaps {
			t.Errorf("quality %d, read %v later: %q, %q, %s", c.quality, c.later, r.outline(), r.Gaps, r.Summary)
		}
	}
}
