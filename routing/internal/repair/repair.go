// Package repair makes new tables from old ones, and moves as few routes as it can.
package repair

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/cdg"
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Local carries old's tables, which e made, over to a network that has gained no
// link. It reads and moves only the routes that the change broke, and returns nil
// if their replacements do not fit among the rest.
func Local(old router.State, d *graph.Change, e engine.Engine, roots []graph.GUID) *router.Router {
	n := d.New
	load := router.Load{Senders: slices.Clone(old.Load.Senders), Routes: slices.Clone(old.Load.Routes)}
	before := earlier{change: d, tables: old.Tables, load: load, dest: router.NewDestination(d.Old, lft.NewDraft(d.Old, old.Tables), load)}
	before.countNewSenders()
	broken := before.withdraw()

	r := router.New(n, graph.CarryOver(old.Tables, d.SwitchTo, len(n.Switches)), router.Load{
		Senders: graph.CarryOver(load.Senders, d.SwitchTo, len(n.Switches)),
		Routes:  graph.CarryOver(load.Routes, d.ChannelTo, len(n.Channels)),
	})
	policy := e.Traits().Policy
	var turns *cdg.Graph
	if policy.Acyclic() {
		turns = old.Turns.CarryOver(d)
	}
	spanFits := r.Constrain(policy, turns, old.Span.CarryOver(d))
	if policy.Acyclic() && old.SpanFits && !spanFits {
		return nil
	}
	arrivals, newHosts := moveLIDs(r.Draft, d)
	if patterned, ok := e.(engine.Patterned); ok && slices.Contains(newHosts, true) {
		patterned.ProposeForNewHosts(r, roots, newHosts)
	}
	routed := r.Replace(broken) && r.Fill(arrivals)
	if !routed {
		return nil
	}
	return r
}

// earlier is the routing of the old network, with a copy of its load to adjust.
type earlier struct {
	change *graph.Change
	tables []*lft.Table
	load   router.Load
	dest   *router.Destination
}

// countNewSenders adds the routes from switches whose hosts have more than
// doubled. Smaller changes leave the model of load near enough, and are not worth
// a pass over every LID.
func (e *earlier) countNewSenders() {
	d, senders := e.change, e.load.Senders
	var grown []int32
	now := router.NewLoad(d.New).Senders
	for was, s := range d.SwitchTo {
		if s != graph.None && now[s] > 2*senders[was] {
			grown = append(grown, int32(was))
		}
	}
	if len(grown) == 0 {
		return
	}
	busy, _ := d.Old.LIDsByWeight()
	for _, lid := range busy {
		e.dest.Select(lid)
		for _, s := range grown {
			e.dest.Carry(s, now[d.SwitchTo[s]]-senders[s])
		}
	}
	for _, s := range grown {
		senders[s] = now[d.SwitchTo[s]]
	}
}

// withdraw takes off the load of every route that the change breaks or slows, and
// lists those that must be replaced, by their switches in the new network.
func (e *earlier) withdraw() (broken []router.Broken) {
	d, n := e.change, e.change.Old
	hit := make([][]int32, len(n.Targets)) // by LID: the switches whose exit is lost or slowed
	for _, c := range slices.Concat(d.Lost, d.Slowed) {
		s := n.Channels[c].From
		for lid := range e.tables[s].Through(n.Port(c)) {
			hit[lid] = append(hit[lid], s)
		}
	}
	for _, lid := range n.LIDs() {
		switch {
		case !d.Stays(lid):
			e.dest.Unload(lid)
		case len(hit[lid]) > 0:
			e.dest.Select(lid)
			b := router.Broken{LID: lid}
			for _, s := range e.dest.Upstream(hit[lid]) {
				if n.Targets[lid].Busy {
					e.dest.Carry(s, -e.load.Senders[s])
				}
				if d.SwitchTo[s] != graph.None {
					b.Switches = append(b.Switches, d.SwitchTo[s])
				}
			}
			if len(b.Switches) > 0 {
				broken = append(broken, b)
			}
		}
	}
	return broken
}
