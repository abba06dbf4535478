package routing

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// permutations is how many traffic patterns of each kind Measure tries.
const permutations = 128

// A Report says how well tables spread the traffic between hosts: here, the
// base LIDs of the end ports that are not of class Other. It leaves out the
// routes that do not arrive.
type Report struct {
	Hosts int
	// A link's load is the number of host-to-host routes on it. Only links
	// between switches count, each direction apart.
	MaxLinkLoad  int
	MeanLinkLoad float64
	BusiestLink  Link
	// Hops are the links between switches on a route. HopCounts[h] is the
	// number of routes with h of them.
	MeanHops  float64
	MaxHops   int
	HopCounts []int
	// ShiftCongestion is the most flows on one link when each host sends to the
	// one k places on, in order of name, for up to 128 values of k.
	ShiftCongestion int
	// RandomBandwidth is the mean share of a link that a flow gets, over 128
	// random permutations. Like ShiftCongestion, it is zero unless every route
	// between hosts arrives.
	RandomBandwidth float64
}

// Measure reports on any manager's tables. A malformed graph has an empty Report.
func Measure(g *Graph, t Tables) Report {
	n, err := newNetwork(g)
	if err != nil {
		return Report{}
	}
	m := meter{net: n, tables: n.bySwitch(t)}
	m.hosts = slices.DeleteFunc(slices.Clone(n.ends), func(e EndPort) bool { return e.Class == Other })
	slices.SortStableFunc(m.hosts, func(a, b EndPort) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID))
	})
	r := Report{Hosts: len(m.hosts)}
	loads, hopCounts := m.allToAll()
	r.addLoads(n, loads)
	if routes := r.addHops(hopCounts); routes > 0 && routes == r.Hosts*(r.Hosts-1) {
		r.ShiftCongestion, r.RandomBandwidth = m.shiftCongestion(), m.randomBandwidth()
	}
	return r
}

func (r *Report) addLoads(n *network, loads []int) {
	links, total := 0, 0
	for s := range n.nodes {
		for _, c := range n.nodes[s].trunks {
			links, total = links+1, total+loads[c]
			if loads[c] > r.MaxLinkLoad {
				r.MaxLinkLoad, r.BusiestLink = loads[c], n.link(c)
			}
		}
	}
	r.MeanLinkLoad = float64(total) / float64(max(1, links))
}

func (r *Report) addHops(hopCounts []int) (routes int) {
	total := 0
	for hops, count := range hopCounts {
		if count > 0 {
			r.MaxHops, r.HopCounts = hops, hopCounts[:hops+1]
			routes, total = routes+count, total+hops*count
		}
	}
	r.MeanHops = float64(total) / float64(max(1, routes))
	return routes
}

// A meter sends imagined traffic through tables.
type meter struct {
	net    *network
	tables []*Table
	hosts  []EndPort // by name
}

// allToAll counts the routes on each channel, and those of each length.
func (m *meter) allToAll() (loads, hopCounts []int) {
	count := len(m.net.nodes)
	loads, hopCounts = make([]int, len(m.net.channels)), make([]int, count)
	hostsAt, flows, hops := make([]int, count), make([]int, count), make([]int, count)
	var lids []LID
	for _, h := range m.hosts {
		hostsAt[h.Switch]++
		lids = append(lids, h.LID)
	}
	slices.Sort(lids)
	tr := newTrace(m.net)
	for lid, col := range columns(m.tables, lids) {
		to := m.net.targets[lid]
		if tr.follow(col, to); len(tr.order) == 0 {
			continue
		}
		hops[to.at] = 0
		hopCounts[0] += hostsAt[to.at] - 1
		for _, s := range tr.senders() {
			hops[s] = hops[tr.next[s]] + 1
			hopCounts[hops[s]] += hostsAt[s]
		}
		copy(flows, hostsAt)
		for _, s := range slices.Backward(tr.senders()) {
			loads[tr.exit[s]] += flows[s]
			flows[tr.next[s]] += flows[s]
		}
	}
	return loads, hopCounts
}

// congestion sends a flow from each host i to host partner[i], and returns how
// many flows share the busiest link of each.
func (m *meter) congestion(partner []int) []int {
	sharing, worst := make([]int, len(m.net.channels)), filled(len(partner), 1)
	type step struct{ flow, channel int32 }
	steps := make([]step, 0, 4*len(partner))
	for flow, to := range partner {
		for at := m.hosts[flow].Switch; at != m.hosts[to].Switch; {
			c := m.net.trunk(at, m.tables[at].Port(m.hosts[to].LID))
			sharing[c]++
			steps, at = append(steps, step{int32(flow), c}), m.net.channels[c].to
		}
	}
	for _, s := range steps {
		worst[s.flow] = max(worst[s.flow], sharing[s.channel])
	}
	return worst
}

func (m *meter) shiftCongestion() (worst int) {
	partner := make([]int, len(m.hosts))
	for _, shift := range repeatable(1).Perm(len(partner))[:min(len(partner), permutations)] {
		for i := range partner {
			partner[i] = (i + shift) % len(partner)
		}
		worst = max(worst, slices.Max(m.congestion(partner)))
	}
	return worst
}

func (m *meter) randomBandwidth() float64 {
	total, random := 0.0, repeatable(2)
	for range permutations {
		for _, flows := range m.congestion(random.Perm(len(m.hosts))) {
			total += 1 / float64(flows)
		}
	}
	return total / float64(permutations*len(m.hosts))
}

func repeatable(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }
