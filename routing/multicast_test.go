package routing

import (
	"maps"
	"slices"
	"testing"
)

// flood counts the copies that reach each outlet when the port at from sends one packet.
func (f *fabric) flood(t *testing.T, tree MulticastTree, from outlet) map[outlet]int {
	t.Helper()
	copies := map[outlet]int{}
	for queue, hops := []outlet{from}, 0; len(queue) > 0; queue, hops = queue[1:], hops+1 {
		if hops >= len(f.Switches) {
			t.Fatal("the tree has a loop")
		}
		in := queue[0]
		for port := range tree[f.Switches[in.s].GUID].Ports() {
			if out := (outlet{in.s, port}); out != in && f.trunk(out).Cabled() {
				queue = append(queue, outlet{f.trunk(out).Peer, f.trunk(out).PeerPort})
			} else if out != in {
				copies[out]++
			}
		}
	}
	return copies
}

// checkMulticast checks a group of everyone, and a random one.
func (f *fabric) checkMulticast(t *testing.T, r *Result) {
	t.Helper()
	if !f.connected() {
		return
	}
	at := f.destinations()
	var trees []MulticastTree
	for _, share := range []int{1, 4} {
		var members []Member
		want := map[outlet]int{}
		for _, lid := range slices.Sorted(maps.Keys(at)) {
			if m := (Member{LID: lid, SendOnly: f.random.IntN(5) == 0}); f.random.IntN(share) == 0 {
				members = append(members, m)
				if !m.SendOnly {
					want[at[lid]] = 1
				}
			}
		}
		tree := r.MulticastTree(members)
		for _, sender := range members[max(0, len(members)-3):] {
			others := maps.Clone(want)
			delete(others, at[sender.LID])
			if got := f.flood(t, tree, at[sender.LID]); !maps.Equal(got, others) {
				t.Fatalf("a packet from LID %d reaches %v, want %v", sender.LID, got, others)
			}
		}
		trees = append(trees, tree)
	}
	if v := VerifyMulticast(&f.Graph, r.Tables, trees...); r.MulticastSound && !v.Sound() {
		t.Fatal(v.Err())
	}
}

func TestMulticastTreesReachEachMemberOnce(t *testing.T) {
	forEachFabric(t, func(t *testing.T, f *fabric) { f.checkMulticast(t, f.routeSoundly(t, Options{})) })
}

func TestMulticastTreeIsNoLargerThanItsGroup(t *testing.T) {
	f := fatTree(1, 6)
	r := f.routeSoundly(t, Options{})
	for host, switches := range map[int]int{1: 1, 3: 3, 9: 5} { // the same leaf, the same pod, another
		members := []Member{{LID: f.EndPorts[0].LID}, {LID: f.EndPorts[host].LID}, {LID: MaxUnicastLID}}
		if tree := r.MulticastTree(members); len(tree) != switches {
			t.Errorf("hosts 0 and %d are joined by %d switches, want %d", host, len(tree), switches)
		}
	}
	if tree := r.MulticastTree(nil); len(tree) != 0 {
		t.Errorf("an empty group has the tree %v", tree)
	}
}

func TestVerifyMulticastFindsALoop(t *testing.T) {
	f := leafSpine(1, 2, 2, 1, 1)
	ring := MulticastTree{}
	for _, o := range f.links() {
		ring[f.Switches[o.s].GUID] = ring[f.Switches[o.s].GUID].With(o.port)
	}
	if v := VerifyMulticast(&f.Graph, f.routeSoundly(t, Options{}).Tables, ring); len(v.CreditLoop) != 4 || v.HostCreditLoop {
		t.Errorf("got %+v, want a loop of four links", v)
	}
}

func TestPortMask(t *testing.T) {
	m := PortMask{}.With(0).With(17).With(254)
	if got := slices.Collect(m.Ports()); !slices.Equal(got, []uint8{0, 17, 254}) || !m.Has(17) || m.Has(16) {
		t.Errorf("ports = %v", got)
	}
	if m.Position(0) != 1 || m.Position(1) != 2 || m.Position(15) != 0x4000 {
		t.Errorf("positions = %#x, %#x, %#x", m.Position(0), m.Position(1), m.Position(15))
	}
}
