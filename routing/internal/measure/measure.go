// Package measure reports how well tables spread traffic.
package measure

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// permutations is how many traffic patterns of each kind Measure tries.
const permutations = 128

// A Report is routing.Report, which explains the fields.
type Report struct {
	Hosts           int
	MaxLinkLoad     int
	MeanLinkLoad    float64
	BusiestLink     graph.Link
	MeanHops        float64
	MaxHops         int
	HopCounts       []int
	ShiftCongestion int
	RandomBandwidth float64
}

// Tables reports on tables, which are by switch.
func Tables(n *graph.Network, tables []*lft.Table) Report {
	m := newSimulation(n, func(s int32, lid graph.LID) uint8 { return tables[s].Port(lid) })
	r := Report{Hosts: len(m.hosts)}
	loads, hopCounts := m.allToAll(tables)
	r.addLoads(n, loads)
	routes := r.addHops(hopCounts)
	if routes > 0 && routes == r.Hosts*(r.Hosts-1) {
		r.ShiftCongestion, r.RandomBandwidth = m.shiftCongestion(), m.randomBandwidth(permutations)
	}
	return r
}

func (r *Report) addLoads(n *graph.Network, loads []int) {
	links, total := 0, 0
	for s := range n.Switches {
		for _, c := range n.Switches[s].ISLs {
			links, total = links+1, total+loads[c]
			if loads[c] > r.MaxLinkLoad {
				r.MaxLinkLoad, r.BusiestLink = loads[c], n.Link(c)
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

// A simulation sends imagined traffic through tables.
type simulation struct {
	net   *graph.Network
	port  func(s int32, lid graph.LID) uint8
	hosts []graph.EndPort // by name
	steps []step          // kept for its memory
}

type step struct{ flow, channel int32 }

func newSimulation(n *graph.Network, port func(s int32, lid graph.LID) uint8) *simulation {
	hosts := slices.DeleteFunc(slices.Clone(n.EndPorts), func(e graph.EndPort) bool { return e.Class == graph.Other })
	slices.SortStableFunc(hosts, func(a, b graph.EndPort) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.GUID, b.GUID))
	})
	return &simulation{net: n, port: port, hosts: hosts}
}

// allToAll counts the routes on each channel, and those of each length.
func (m *simulation) allToAll(tables []*lft.Table) (loads, hopCounts []int) {
	count := len(m.net.Switches)
	loads, hopCounts = make([]int, len(m.net.Channels)), make([]int, count)
	hostsAt, flows, hops := make([]int, count), make([]int, count), make([]int, count)
	var lids []graph.LID
	for _, h := range m.hosts {
		hostsAt[h.Switch]++
		lids = append(lids, h.LID)
	}
	slices.Sort(lids)
	tr := lft.NewTrace(m.net)
	for lid, ports := range lft.ByLID(tables, lids) {
		to := m.net.Targets[lid]
		tr.Follow(ports, to)
		if len(tr.Order) == 0 {
			continue
		}
		hops[to.Switch] = 0
		hopCounts[0] += hostsAt[to.Switch] - 1
		for _, s := range tr.Senders() {
			hops[s] = hops[tr.Next[s]] + 1
			hopCounts[hops[s]] += hostsAt[s]
		}
		copy(flows, hostsAt)
		for _, s := range slices.Backward(tr.Senders()) {
			loads[tr.Exit[s]] += flows[s]
			flows[tr.Next[s]] += flows[s]
		}
	}
	return loads, hopCounts
}

// congestion sends a flow from each host i to host partner[i], and returns how
// many flows share the busiest link of each.
func (m *simulation) congestion(partner []int) []int {
	sharing, worst := make([]int, len(m.net.Channels)), graph.Filled(len(partner), 1)
	steps := m.steps[:0]
	for flow, to := range partner {
		for at := m.hosts[flow].Switch; at != m.hosts[to].Switch; {
			c := m.net.ISL(at, m.port(at, m.hosts[to].LID))
			if c == graph.None { // the fabric is in pieces
				break
			}
			sharing[c]++
			steps, at = append(steps, step{int32(flow), c}), int32(m.net.Far[c])
		}
	}
	for _, s := range steps {
		worst[s.flow] = max(worst[s.flow], sharing[s.channel])
	}
	m.steps = steps
	return worst
}

func (m *simulation) shiftCongestion() (worst int) {
	partner := make([]int, len(m.hosts))
	for _, shift := range repeatable(1).Perm(len(partner))[:min(len(partner), permutations)] {
		for i := range partner {
			partner[i] = (i + shift) % len(partner)
		}
		worst = max(worst, slices.Max(m.congestion(partner)))
	}
	return worst
}

func (m *simulation) randomBandwidth(rounds int) float64 {
	total, random := 0.0, repeatable(2)
	for range rounds {
		for _, flows := range m.congestion(random.Perm(len(m.hosts))) {
			total += 1 / float64(flows)
		}
	}
	return total / float64(rounds*len(m.hosts))
}

func repeatable(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }
