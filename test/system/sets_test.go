package system

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A record is what one manager wrote in one story.
type record struct {
	values map[subject][]string // sorted, each once
	// first is the place of each step's first Set on a node.
	first map[fabric.GUID]map[string]int
}

type subject struct{ name, target string }

// steps are the writes whose order is compared. The other fields travel with these.
var steps = []string{
	"P_KeyTable", "PartitionEnforcementInbound", "LID", "MasterSMLID", "NeighborMTU", "PortStateChange", "LinearFDBTop", "LinearForwardingTable",
	"MulticastFDBTop", "MulticastForwardingTable", "PortState Armed", "PortState Active", "ClientReregister",
}

func newRecord(plan *fabric.Topology, sets []sim.Write) record {
	r := record{map[subject][]string{}, map[fabric.GUID]map[string]int{}}
	for _, n := range plan.Nodes() {
		r.first[n.GUID] = map[string]int{}
	}
	for place, w := range slices.Backward(sets) {
		for _, c := range decode(plan, w) {
			s := subject{c.name, c.target}
			r.values[s] = slices.Compact(slices.Sorted(slices.Values(append(r.values[s], c.value))))
			r.first[w.At.Node][c.name] = place
		}
	}
	return r
}

// order says how two steps stand on the nodes that get both, and is empty if none does.
func (r record) order(a, b string) string {
	seen := map[string]bool{}
	for _, places := range r.first {
		placeA, hasA := places[a]
		placeB, hasB := places[b]
		switch {
		case !hasA || !hasB:
		case placeA < placeB:
			seen["before"] = true
		case placeA > placeB:
			seen["after"] = true
		default:
			seen["with"] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), " or ")
}

func (r record) describe(s subject) string {
	values, written := r.values[s]
	switch {
	case !written:
		return "no"
	case values[0] == "":
		return "yes"
	}
	return strings.Join(values, ", ")
}

// A difference is a row of the table in the docs, without its stories and its reason.
type difference struct{ what, opensm, heddle string }

func differences(opensm, heddle record) (found []difference) {
	targets := map[difference][]string{}
	subjects := maps.Clone(opensm.values)
	maps.Copy(subjects, heddle.values)
	for s := range subjects {
		if d := (difference{s.name, opensm.describe(s), heddle.describe(s)}); d.opensm != d.heddle {
			targets[d] = append(targets[d], s.target)
		}
	}
	for d, on := range targets {
		slices.Sort(on)
		d.what += " on " + strings.Join(on, ", ")
		found = append(found, d)
	}
	for i, a := range steps {
		for _, b := range steps[:i] {
			if theirs, ours := opensm.order(a, b), heddle.order(a, b); theirs != ours && theirs != "" && ours != "" {
				found = append(found, difference{a + " against " + b, theirs, ours})
			}
		}
	}
	return found
}

// explainedRows returns the rows of the comparison in the docs that give a reason, without it.
func explainedRows(t *testing.T) (rows []string) {
	page, err := os.ReadFile("../../docs/hardware.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Set by Set")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		cells := strings.Split(line, "|")
		if len(cells) == 7 && strings.TrimSpace(cells[5]) != "" && !slices.Contains([]string{" Why ", " --- "}, cells[5]) {
			rows = append(rows, strings.Join(cells[:5], "|")+"|")
		}
	}
	return rows
}

func TestEveryDifferenceFromOpenSMsSetsIsExplained(t *testing.T) {
	t.Parallel()
	storiesOf := map[difference][]string{}
	for _, s := range stories {
		var records []record
		for _, start := range []managerStarter{startOpenSM, startHeddle} {
			t.Run(s.name, func(t *testing.T) {
				b := newBench(t)
				s.play(t, b, start)
				sets := b.stopRecording()
				if counts := b.Counts(); len(sets) == 0 || counts.Violations > 0 {
					t.Errorf("%d Sets; violation: %s", len(sets), counts.LastViolation)
				}
				records = append(records, newRecord(b.plan, sets))
			})
		}
		if len(records) != 2 {
			t.Skip("the story did not run for both managers")
		}
		for _, d := range differences(records[0], records[1]) {
			storiesOf[d] = append(storiesOf[d], s.name)
		}
	}
	var found []string
	for d, in := range storiesOf {
		found = append(found, fmt.Sprintf("| %s | %s | %s | %s |", d.what, strings.Join(in, ", "), d.opensm, d.heddle))
	}
	slices.Sort(found)
	explained := explainedRows(t)
	for _, row := range found {
		if !slices.Contains(explained, row) {
			t.Errorf("mend Heddle, or give the reason in docs/hardware.md: %s", row)
		}
	}
	for _, row := range explained {
		if !slices.Contains(found, row) {
			t.Errorf("docs/hardware.md has a row that no longer holds: %s", row)
		}
	}
}
