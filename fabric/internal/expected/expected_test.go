package expected

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// cabled makes a topology from links such as "S1a1": port 1 of switch S to port 1 of host a.
// A node's GUID is its letter, and the manager is on S.
func cabled(t *testing.T, links string) *fabric.Topology {
	t.Helper()
	nodes := map[byte]*fabric.Node{}
	end := func(text string) (*fabric.Port, fabric.PortID) {
		if nodes[text[0]] == nil {
			n := &fabric.Node{GUID: fabric.GUID(text[0]), Type: fabric.Switch, Description: text[:1], Ports: make([]fabric.Port, 5)}
			if text[0] >= 'a' {
				n.Type = fabric.Adapter
			}
			nodes[text[0]] = n
		}
		return &nodes[text[0]].Ports[text[1]-'0'], port(text)
	}
	_, origin := end("S0")
	for link := range strings.FieldsSeq(links) {
		a, aID := end(link[:2])
		b, bID := end(link[2:])
		a.Peer, b.Peer = bID, aID
	}
	topology, err := fabric.NewTopology(origin, slices.Collect(maps.Values(nodes)))
	if err != nil {
		t.Fatal(err)
	}
	return topology
}

func port(text string) fabric.PortID {
	return fabric.PortID{Node: fabric.GUID(text[0]), Number: text[1] - '0'}
}

func hour(n int) time.Time { return time.Date(2026, 3, 1, n, 0, 0, 0, time.UTC) }

// after returns what is expected once each topology has been seen, an hour apart.
func after(t *testing.T, topologies ...string) *Fabric {
	t.Helper()
	f := new(Fabric)
	for i, links := range topologies {
		f = f.Update(cabled(t, links), fabric.Span{From: hour(i), To: hour(i + 1)})
	}
	return f
}

// lost lists the lost nodes and links, in the notation of cabled.
func lost(f *Fabric) string {
	var names []string
	for _, n := range f.Losses() {
		if !n.Lost.IsZero() {
			names = append(names, n.Description)
		}
	}
	for l := range f.Losses().Links() {
		names = append(names, string([]byte{byte(l.A.Node), '0' + l.A.Number, byte(l.B.Node), '0' + l.B.Number}))
	}
	return strings.Join(names, " ")
}

const chain = "S1T1 S2T2 T3U1 U2a1"

func TestWhatCountsAsLost(t *testing.T) {
	for _, c := range []struct{ name, now, want string }{
		{"nothing", chain, ""},
		{"a link", "S1T1 T3U1 U2a1", "S2T2"},
		{"a switch, with its host", "S1T1 S2T2", "U a T3U1 U2a1"},
		{"a cable in another place", "S1T1 S3T4 T3U1 U2a1", "S2T2"},
		{"a cable that moved at one end", "S1T1 S3T2 T3U1 U2a1", ""},
		{"a cable that joins other switches", "S1T1 S2U3 T3U1 U2a1", "T2S2"},
		{"a host that moved", "S1T1 S2T2 T3U1 S3a1", ""},
		{"a host that was replaced", "S1T1 S2T2 T3U1 U2b1", ""},
		{"a switch in a host's place", "S1T1 S2T2 T3U1 U2V1", "a a1U2"},
		{"a new switch that lacks a link", "S1V1 V3U1 U2a1", "S2V2"},
		{"a chassis, with GUIDs that rise", "S1V1 S2V2 V3W1 W2b1", ""},
		{"a chassis, with GUIDs that fall", "S1W1 S2W2 W3V1 V2b1", ""},
		{"a chassis, with no host behind it", "S1W1 S2W2 W3V1", "a V2a1"},
	} {
		if got := lost(after(t, chain, c.now)); got != c.want {
			t.Errorf("%s: lost %q, want %q", c.name, got, c.want)
		}
	}
}

func TestALossOutOfReachSpansTheTimeUnseen(t *testing.T) {
	hidden := after(t, chain, "S1T1 S2T2")
	if !hidden.Node('a').OutOfReach || hidden.Node('U').OutOfReach {
		t.Errorf("the host is %+v, and its switch %+v", hidden.Node('a'), hidden.Node('U'))
	}
	host := after(t, chain, "S1T1 S2T2", "S1T1 S2T2 T3U1").Node('a')
	if host.OutOfReach || host.Lost != (fabric.Span{From: hour(1), To: hour(3)}) {
		t.Errorf("the host is %+v", host)
	}
}

func TestAnUpdateLeavesItsBasisAloneAndSharesWhatIsUnchanged(t *testing.T) {
	f, span := after(t, chain), fabric.Span{To: hour(9)}
	next := f.Update(cabled(t, "S1T1 S2T2 T3U1"), span)
	if f.Update(cabled(t, chain), span) != f || next.Node('S') != f.Node('S') || !f.Node('a').Lost.IsZero() || !f.Port(port("U2")).Lost.IsZero() {
		t.Error("a node was copied without cause, or changed in place")
	}
}

func TestForgetDropsWhatOnlyTheTargetLedTo(t *testing.T) {
	for target, want := range map[string]string{"T0": "", "S0": "", "U0": "T S1T1 S2T2", "S1": "T U a S2T2 T3U1 U2a1", "a0": "T U S1T1 S2T2 T3U1"} {
		if f, _ := after(t, chain, "").Forget(port(target)); lost(f) != want {
			t.Errorf("without %s, %q is lost, want %q", target, lost(f), want)
		}
	}
	f := after(t, chain)
	if next, forgotten := f.Forget(port("T0")); next != f || forgotten != (Forgotten{}) {
		t.Errorf("%+v of a whole fabric was forgotten", forgotten)
	}
}

func TestADamagedPartIsRefused(t *testing.T) {
	portless, err := EncodePart([]*fabric.ExpectedNode{{GUID: 1}})
	if err != nil {
		t.Fatal(err)
	}
	for _, encoded := range [][]byte{portless, portless[:len(portless)/2], []byte("text")} {
		if part, err := DecodePart(encoded); err == nil {
			t.Errorf("read %v", part)
		}
	}
}
