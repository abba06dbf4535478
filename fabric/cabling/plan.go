// Package cabling checks a fabric against the plan that it was built from.
package cabling

import (
	"fmt"
	"iter"
	"strings"

	"golang.org/x/text/width"

	"github.com/heddle-sm/heddle/fabric"
)

// A Plan is the cables that a fabric should have.
type Plan struct {
	Name    string // of its file, if it has one
	Cables  []Cable
	details *details
}

// A Cable is one line of a plan.
type Cable struct {
	A, B End
	Rate float64 // the least that it should run at, in Gb/s; zero for any
	Line int     // in the plan's file; zero if it has none
}

// An End is a port as a plan names it. The GUID decides if the fabric has it, and else the name.
type End struct {
	Name string      // a description, or the host name in one
	GUID fabric.GUID // of the node or the port
	Port uint8       // zero for an HCA's only cabled port
	// Part tells the nodes of one name apart: a chip such as L03/U2, or an adapter such as mlx5_0.
	Part string
	// Unsplit, if not zero, says that Port is that of a switch with this many. One with twice as many has it at 2*Port-1.
	Unsplit uint8
}

func (e End) String() string {
	name := fabric.Printable(e.node())
	if name == "" {
		name = e.GUID.String()
	}
	if e.Port == 0 {
		return name
	}
	return fmt.Sprintf("%s/%d", name, e.Port)
}

// node returns the name with its part, which may repeat it.
func (e End) node() string {
	switch {
	case e.Part == "" || e.Name == "":
		return e.Name
	case strings.HasPrefix(key(e.Part)+" ", key(e.Name)+" "):
		return e.Part
	}
	return e.Name + " " + e.Part
}

// key is what two spellings of a name have in common. Apostrophes go because
// WriteCSV adds them, and a spreadsheet may or may not keep them.
func key(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(width.Fold.String(name), "'", "")), " "))
}

// PlanOf returns the plan that t follows exactly, at its present rates.
func PlanOf(t *fabric.Topology) Plan {
	end := func(id fabric.PortID) End { return End{Name: t.Node(id.Node).Name(), GUID: id.Node, Port: id.Number} }
	var plan Plan
	for a, b := range cables(t) {
		plan.Cables = append(plan.Cables, Cable{A: end(a), B: end(b), Rate: t.Port(a).Rate()})
	}
	return plan
}

// cables yields each cable with a switch's end first. The link to an aggregation
// node is inside its switch, and is no cable.
func cables(t *fabric.Topology) iter.Seq2[fabric.PortID, fabric.PortID] {
	return func(yield func(a, b fabric.PortID) bool) {
		for a, b := range t.Cables() {
			if t.Node(a.Node).Type != fabric.Switch && t.Node(b.Node).Type == fabric.Switch {
				a, b = b, a
			}
			if !t.Node(b.Node).IsAggregationNode() && !yield(a, b) {
				return
			}
		}
	}
}
