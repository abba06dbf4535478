package loops

import (
	"math"
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

// Rounds divides loops so that no round needs more than lids LIDs, or has more than
// perHop loops in one direction of a cable. Both must be positive.
func Rounds(loops []Loop, lids, perHop int) (rounds [][]Loop) {
	for len(loops) > 0 {
		var round, later []Loop
		load := map[Hop]int{}
		for i, loop := range loops {
			if len(round) == lids {
				later = append(later, loops[i:]...)
				break
			}
			if slices.ContainsFunc(loop, func(h Hop) bool { return load[h] == perHop }) {
				later = append(later, loop)
				continue
			}
			round = append(round, loop)
			for _, h := range loop {
				load[h]++
			}
		}
		rounds, loops = append(rounds, round), later
	}
	return rounds
}

// A Feeder is the tree by which packets get from the manager's switch to their loops.
type Feeder struct {
	graph *routing.Graph
	into  []Hop // the last hop to each switch
	rank  []int // lower than that of every switch further along the tree
}

const unreached = math.MaxInt

// NewFeeder grows a tree from the switch root. It takes an avoided hop only to
// switches that it can reach in no other way.
func NewFeeder(g *routing.Graph, root int32, avoid map[Hop]bool) *Feeder {
	f := &Feeder{g, make([]Hop, len(g.Switches)), slices.Repeat([]int{unreached}, len(g.Switches))}
	f.rank[root] = 0
	order := []int32{root}
	var lastResort []Hop
	take := func(h Hop) {
		if to := h.Reverse(g).Switch; f.rank[to] == unreached {
			f.into[to], f.rank[to], order = h, len(order), append(order, to)
		}
	}
	for i := 0; i < len(order); i++ { //nolint:intrange // take makes it longer
		for port, t := range g.Switches[order[i]].Trunks {
			if h := (Hop{order[i], uint8(port)}); avoid[h] {
				lastResort = append(lastResort, h)
			} else if t.Cabled() {
				take(h)
			}
		}
		for ; i == len(order)-1 && len(lastResort) > 0; lastResort = lastResort[1:] {
			take(lastResort[0])
		}
	}
	return f
}

// Approach returns the hops that lead to a loop, last first. None starts at a switch of the loop.
func (f *Feeder) Approach(loop Loop) (hops []Hop) {
	sw := slices.MinFunc(loop, func(a, b Hop) int { return f.rank[a.Switch] - f.rank[b.Switch] }).Switch
	for ; f.rank[sw] != 0 && f.rank[sw] != unreached; sw = f.into[sw].Switch {
		hops = append(hops, f.into[sw])
	}
	return hops
}

// Tables returns the entries that send LID first+i to loop i and round it, and no others.
func (f *Feeder) Tables(loops []Loop, first routing.LID) routing.Tables {
	editors := map[int32]*routing.Editor{}
	for i, loop := range loops {
		for _, h := range append(f.Approach(loop), loop...) {
			if editors[h.Switch] == nil {
				editors[h.Switch] = (*routing.Table)(nil).Edit()
				editors[h.Switch].SetTop(first + routing.LID(len(loops)-1))
			}
			editors[h.Switch].Set(first+routing.LID(i), h.Port)
		}
	}
	tables := routing.Tables{}
	for sw, e := range editors {
		tables[f.graph.Switches[sw].GUID] = e.Table()
	}
	return tables
}
