package routing

import "github.com/heddle-sm/heddle/routing/internal/measure"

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
	n, err := g.network()
	if err != nil {
		return Report{}
	}
	r := measure.Tables(n, t.bySwitch(n))
	return Report{
		Hosts: r.Hosts, MaxLinkLoad: r.MaxLinkLoad, MeanLinkLoad: r.MeanLinkLoad, BusiestLink: newLink(r.BusiestLink),
		MeanHops: r.MeanHops, MaxHops: r.MaxHops, HopCounts: r.HopCounts,
		ShiftCongestion: r.ShiftCongestion, RandomBandwidth: r.RandomBandwidth,
	}
}
