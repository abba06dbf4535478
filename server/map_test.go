package server

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// withoutBeta is line after hostB was unplugged.
func withoutBeta(generation uint64) *fabric.Snapshot {
	s := line(generation)
	bare := new(*s.Topology.Node(spine))
	bare.Ports = slices.Clone(bare.Ports)
	bare.Ports[1] = fabric.Port{State: fabric.Down}
	s.Topology = must(fabric.NewTopology(s.Topology.Origin(), []*fabric.Node{s.Topology.Node(leaf), bare, s.Topology.Node(hostA)}))
	lost := fabric.Span{From: s.Time, To: s.Time}
	s.Losses = fabric.Losses{
		{GUID: spine, Type: fabric.Switch, Ports: []fabric.ExpectedPort{{}, {Peer: fabric.PortID{Node: hostB, Number: 1}, Lost: lost}, {Peer: fabric.PortID{Node: leaf, Number: 2}}}},
		{GUID: hostB, Type: fabric.Adapter, Description: "beta mlx5_0", Lost: lost, Ports: []fabric.ExpectedPort{{}, {Peer: fabric.PortID{Node: spine, Number: 1}}}},
	}
	return s
}

func TestALossDoesNotChangeTheMapsLayout(t *testing.T) {
	r := start(t, line(1), withoutBeta(2))
	const links = "'links':[0,1,2,1,0,2,1,2,1,1,3,1]"
	r.expect("GET /v1/map?generation=1", http.StatusOK, links, "'lostLinks':[]", "'nextTime':'2026-03-01T03:02:00Z'")
	r.expect("GET /v1/map", http.StatusOK, links, "'name':'beta mlx5_0'", "'previousTime':'2026-03-01T03:01:00Z'")

	_, first := r.call("GET /v1/map?generation=1")
	tag := regexp.MustCompile(`'tag':'(\w+)'`).FindStringSubmatch(first)[1]
	r.expect("GET /v1/map?knownTag="+tag, http.StatusOK, "'nodes':[],'links':[],'lostNodes':[3],'lostLinks':[2]", "'adapterTally':{'present':1,'expected':2}")
	if peer := r.Snapshot().Topology.Node(spine).Ports[1].Peer; !peer.IsZero() {
		t.Errorf("the snapshot was given a link to %v", peer)
	}
}

func TestAnAggregationNodeIsNoHost(t *testing.T) {
	s := line(1)
	s.Topology.Node(hostB).Description = "Mellanox Technologies Aggregation Node"
	r := start(t, s)
	r.expect("GET /v1/map", http.StatusOK, "'adapterTally':{'present':1,'expected':1}", "'linkTally':{'present':2,'expected':2}", "'aggregationNode':true")
	r.expect("GET /v1/search?query=mellanox", http.StatusOK, "aggregation node, LID 4")
}

func TestALinkHasTheGradeOfItsWorseEnd(t *testing.T) {
	r := start(t, line(1))
	span := fabric.Span{From: time.Now().Add(-11 * time.Second), To: time.Now().Add(-time.Second)}
	r.history.RecordCounters([]fabric.CounterSample{
		{Port: fabric.PortID{Node: leaf, Number: 1}, Span: span, Watched: 10 * time.Second, Waited: time.Second, WaitTicks: 1},
		{Port: fabric.PortID{Node: leaf, Number: 2}, Span: span, Watched: 10 * time.Second, Sent: 150e9}, // 120 of 200 Gb/s
		{Port: fabric.PortID{Node: spine, Number: 2}, Span: span, Watched: 10 * time.Second, Errors: &fabric.ErrorRise{Counts: fabric.Counts{10}, Span: span}},
	})
	r.expect("GET /v1/map/heat?measure=traffic", http.StatusOK, "'grades':'AQQA'", "'value':0.6,")                  // 1, 4, 0
	r.expect("GET /v1/map/heat?measure=congestion", http.StatusOK, "'grades':'AwEA'", "'name':'leaf/1'")            // 3, 1, 0
	r.expect("GET /v1/map/heat?measure=errors", http.StatusOK, "'grades':'AQMA'", "'value':10,", awkwardName+"/2'") // 1, 3, 0
	r.expect("GET /v1/map/heat?measure=errors&until=2026-01-01T00:00:00Z", http.StatusOK, "'grades':'AAAA'", "'hottest':[]")
	r.expect("GET /v1/map/heat?measure=fever", http.StatusBadRequest, "want traffic")
}

func TestSearch(t *testing.T) {
	r := start(t, line(1), withoutBeta(2))
	for request, want := range map[string]string{
		"search?query=3":                       "'name':'alpha mlx5_0','port':0,'detail':'adapter, LID 3, on leaf/1','lost':false}],'totalSize':1",
		"search?query=LID+3":                   "alpha",
		"search?query=03":                      "'matches':[]",
		"search?query=MLX5+alp":                "'totalSize':1",
		"search?query=mlx5":                    "'totalSize':2",
		"search?query=0000a0":                  "alpha",
		"search?query=leaf/1":                  "'port':1,'detail':'link to alpha mlx5_0/1'",
		"search?query=beta":                    "'detail':'last seen on " + awkwardName + "/1, and lost at 2026-03-01 03:02:00 UTC','lost':true",
		"search?query=beta&generation=1":       "LID 4",
		"search?query=+":                       "'matches':[]",
		"switches/leaf/routes":                 "{'lid':4,'port':2}],'nextPageToken':'','totalSize':4",
		"switches/leaf/routes?skip=3":          "'entries':[{'lid':4,",
		"switches/leaf/routes?query=1":         "'name':'leaf/0'}}],'nextPageToken':'','totalSize':1",
		"switches/leaf/routes?query=01":        "'totalSize':0",
		"switches/leaf/routes?query=50":        "'entries':[{'lid':2,", // no port's LID, and part of a name
		"switches/leaf/routes?query=port:2":    "'totalSize':2",
		"switches/leaf/routes?query=Alpha+mlx": "'entries':[{'lid':3,'port':1,",
	} {
		r.expect("GET /v1/"+request, http.StatusOK, want)
	}
	r.expect("GET /v1/search?query="+strings.Repeat("x", 257), http.StatusBadRequest, "the limit is 256")
}

func TestTheHeadlineNamesTheWorst(t *testing.T) {
	s := withoutBeta(1)
	r := start(t, s)
	says := func(condition, headline string, kinds ...fabric.ProblemKind) {
		t.Helper()
		next := *s
		for _, kind := range kinds {
			next.Problems = append(next.Problems, fabric.Problem{Kind: kind})
		}
		r.latest.Store(&next)
		r.expect("GET /v1/status", http.StatusOK, "'condition':'CONDITION_"+condition+"','headline':'"+headline+", 1 host adapter missing'")
	}
	says("GOOD", "Fabric up", fabric.HostAbsent)
	says("WARNING", "Switch lost", fabric.HostAbsent, fabric.SwitchLost)
	says("CRITICAL", "Out of LIDs and 1 more problem", fabric.LinkLost, fabric.OutOfLIDs)
	r.role.Store(new(fabric.Standby))
	says("UNCONFIRMED", "Standby")
	says("WARNING", "Standby, link lost", fabric.LinkLost)
}
