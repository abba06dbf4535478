package routing

import (
	"errors"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/transition"
)

// Transition gives the stages in which to write desired over current. Write each
// stage's changed blocks in any order, and wait for every reply before the next.
// A stage holds only the switches that it changes, and a switch's last is its
// desired table. A missing table is empty.
//
// If current has no forwarding loop or credit loop, and desired has none, then
// no state on the way has one, whichever of a stage's entries have been written.
// Switches that had no table go first. A route that works goes on working, unless
// its turns cannot exist beside the new ones: such entries are blanked first.
func Transition(g *Graph, current, desired Tables) []Tables {
	return TransitionBeside(g, current, desired)
}

// TransitionBeside is Transition while the switches also hold multicast trees. If
// the trees make a credit loop neither with current nor with desired, they make
// none on the way.
func TransitionBeside(g *Graph, current, desired Tables, trees ...MulticastTree) []Tables {
	stages := transition.Stages(g.network, current.byGUID(), desired.byGUID(), convert(trees, MulticastTree.entries))
	return convert(stages, newTables)
}

// TransitionFrom is TransitionBeside towards r's tables, on the graph that they were made for.
func (r *Result) TransitionFrom(current Tables, trees ...MulticastTree) []Tables {
	network := func() (*graph.Network, error) {
		if r.solution == nil {
			return nil, errors.New("the result was not made by Route")
		}
		return r.solution.State.Net, nil
	}
	return convert(transition.Stages(network, current.byGUID(), r.Tables.byGUID(), convert(trees, MulticastTree.entries)), newTables)
}
