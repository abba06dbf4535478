package server

import (
	"fmt"
	"math"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// broken is line, after the spine lost its route to beta.
func broken(generation uint64) *fabric.Snapshot {
	s := line(generation)
	s.Tables[spine] = table(2, 0, 2, routing.NoRoute)
	s.Problems = []fabric.Problem{{Kind: fabric.FaultyNode, Port: fabric.PortID{Node: leaf, Number: 2}, Message: "it forgot"}}
	return s
}

func TestEnumsMatchTheFabrics(t *testing.T) {
	same := func(api, own fmt.Stringer) {
		if !strings.HasSuffix(api.String(), "_"+strings.ToUpper(strings.ReplaceAll(own.String(), " ", "_"))) {
			t.Errorf("%v is sent as %v", own, api)
		}
	}
	for r := range fabric.Observer + 1 {
		same(role(r), r)
	}
	for s := fabric.Down; s <= fabric.Active; s++ {
		same(pb.PortState(s), s)
	}
	for n := fabric.Adapter; n <= fabric.Router; n++ {
		same(pb.NodeType(n), n)
	}
}

func TestNames(t *testing.T) {
	r := start(t, line(1))
	for _, name := range []string{url.PathEscape(awkwardName), "spine/1%20//50%2541:%20a&b", "spine/1", "lid:2", "0x20", "fe80::20", "0000:0000:0000:0020"} {
		r.expect("GET /v1/nodes/"+name, 200, "'guid':'0x0000000000000020'", "'gid':'fe80::20'")
		r.expect("GET /v1/switches/"+name+"/lft", 200, "'top':4,'ports':[255,2,0,2,1]")
	}
	r.expect("GET /v1/links?node=beta", 200, "'name':'beta mlx5_0/1'},'b':", "'speed':'HDR','width':4,'rate':200,'mtu':4096", "'totalSize':1")
	r.expect("GET /v1/nodes?type=NODE_TYPE_SWITCH", 200, "'totalSize':2")
}

func TestTrace(t *testing.T) {
	r := start(t, line(1), broken(2))
	const trace = "GET /v1/trace?source=alpha&destination=beta"
	r.expect(trace, 200, "'reachable':false", "hop 2, spine", "'cause':'no_route'")
	r.expect(trace+"&generation=1", 200, "'reachable':true", "'entryPortGuid':'0x00000000000000b1'",
		"'nodeGuid':'0x0000000000000010','chassisGuid':'0x000000000000001f','entryPortGuid':'','exitPortGuid':'','entryPort':1,'exitPort':2,'nodeName':'leaf','mtu':4096,'rate':200")
}

func TestEarlierGenerations(t *testing.T) {
	r := start(t, line(1), broken(2), line(4))
	r.expect("GET /v1/status", 200, "'generation':'4'", "'problems':[]", "'minMtu':4096")
	r.expect("GET /v1/status?at=2026-03-01T03:03:00Z", 200, "'generation':'2'", "'kind':'faulty_node'", "'name':'leaf/2'")
	r.expect("GET /v1/status?at=2030-01-01T00:00:00Z", 200, "'generation':'4'")
	r.expect("GET /v1/status?at=2020-01-01T00:00:00Z", 404, "starts with generation 1")
	r.expect("GET /v1/status?generation=3", 404, "not kept")
	r.expect("GET /v1/status?generation=5", 404, "the latest generation is 4")
	r.expect("GET /v1/snapshots?generation=3&pageSize=1", 200, "'snapshots':[{'generation':'2'", "'linkCount':3,'problemCount':1")
	first := must(pb.NewSnapshotServiceClient(r.conn).ListSnapshots(t.Context(), &pb.ListSnapshotsRequest{PageSize: 2}))
	r.expect("GET /v1/snapshots?pageToken="+first.GetNextPageToken(), 200, "'snapshots':[{'generation':'1'", "'nextPageToken':''")
}

func TestPagesKeepTheirGeneration(t *testing.T) {
	r := start(t, line(1))
	client := pb.NewTopologyServiceClient(r.conn)
	first := must(client.ListNodes(t.Context(), &pb.ListNodesRequest{PageSize: 3}))
	r.publish(line(2))
	second := must(client.ListNodes(t.Context(), &pb.ListNodesRequest{PageToken: first.GetNextPageToken()}))
	if len(first.GetNodes()) != 3 || len(second.GetNodes()) != 1 || second.GetNodes()[0].GetDescription() != "beta mlx5_0" ||
		second.GetGeneration() != 1 || second.GetNextPageToken() != "" {
		t.Errorf("the pages are %v and %v", first, second)
	}
	r.expect("GET /v1/links?pageToken="+first.GetNextPageToken(), 400, "not from this list")
	r.expect("GET /v1/nodes?generation=2&pageToken="+first.GetNextPageToken(), 400, "not from this list")
}

func TestPagesOfLargeSwitchesFitADefaultClient(t *testing.T) {
	s := line(1)
	s.Topology = must(sim.Shape("fattree:28"))
	client, seen := pb.NewTopologyServiceClient(start(t, s).conn), map[string]bool{}
	for request := (&pb.ListNodesRequest{PageSize: math.MaxInt32}); ; {
		page := must(client.ListNodes(t.Context(), request))
		if size := proto.Size(page); size > 2<<20 {
			t.Errorf("a page has %d bytes, which leaves no room for long names", size)
		}
		for _, n := range page.GetNodes() {
			seen[n.GetGuid()] = true
		}
		request.PageToken = page.GetNextPageToken()
		if request.PageToken == "" {
			break
		}
	}
	if len(seen) != len(s.Topology.Nodes()) {
		t.Errorf("listed %d nodes of %d", len(seen), len(s.Topology.Nodes()))
	}
}

func TestTables(t *testing.T) {
	r := start(t, line(1))
	r.expect("GET /v1/lfts", 200, "[255,0,2,1,2]", "[255,2,0,2,1]")
	r.expect("GET /v1/switches/lid:2/lft?live=true", 200, "'live':true,'top':1,'ports':[255,9]")
	r.expect("GET /v1/switches/leaf/lft?live=true", 503, "no answer")
	r.expect("GET /v1/lfts?live=true", 200, "[255,9]", "'error':", "leaf: no answer")
}

func TestRoutingReport(t *testing.T) {
	unaddressed := line(3)
	unaddressed.Topology.Node(hostB).Ports[1].LID = 0
	r := start(t, line(1), broken(2), unaddressed)
	r.expect("GET /v1/routing?generation=1", 200, "'sound':true", "'switches':2,'endPorts':2", "'maxLinkLoad':1")
	r.expect("GET /v1/routing?generation=2", 200, "'sound':false", "'brokenHostRoutes':2", "'lid':4", "'cause':'no entry'")
	r.expect("GET /v1/routing", 200, "'sound':false", "no LID (first, beta mlx5_0/1)")
	r.expect("GET /v1/switches/leaf/routing?generation=1", 200, "'name':'alpha mlx5_0/1'},'paths':1", "'hops':1,'hopsByPort':[255,255,1]")
	r.expect("GET /v1/host-order?generation=1", 200, "'lid':3,'description':'alpha mlx5_0'", "'lid':4,'description':'beta mlx5_0'")
}

func TestListEvents(t *testing.T) {
	r := start(t, line(1))
	r.history.Log(fabric.Event{Generation: 1}, fabric.Event{Generation: 1, Kind: fabric.LinkDown, Port: fabric.PortID{Node: 7, Number: 1}, PortName: "gone/1"}, fabric.Event{Generation: 2})
	client := pb.NewEventServiceClient(r.conn)
	first := must(client.ListEvents(t.Context(), &pb.ListEventsRequest{PageSize: 1, Generation: 1}))
	r.expect("GET /v1/events?generation=1&pageToken="+first.GetNextPageToken(), 200,
		"'events':[{'sequence':'2'", "'name':'gone/1'},'message':'','severity':'SEVERITY_INFO','problemKind':''}],'nextPageToken':'','lastSequence':'3'")
}

func TestASlowWatcherMissesNothingAndDoesNotDelayShutdown(t *testing.T) {
	const events = 3000
	r := start(t, line(1))
	client := pb.NewEventServiceClient(r.conn)
	r.history.Log(fabric.Event{}, fabric.Event{})
	slow, stalled := must(client.WatchEvents(t.Context(), &pb.WatchEventsRequest{After: 1})), must(client.WatchEvents(t.Context(), &pb.WatchEventsRequest{}))
	must(stalled.Header())
	for range events {
		r.history.Log(fabric.Event{Message: strings.Repeat("x", 1000)})
	}
	for want := uint64(2); want <= events+2; want++ {
		if got := must(slow.Recv()).GetSequence(); got != want {
			t.Fatalf("got event %d, want %d", got, want)
		}
	}
	if err := r.stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := slow.Recv(); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "resume after event 3002") {
		t.Errorf("the watch ended with %v", err)
	}
}
