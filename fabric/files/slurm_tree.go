package files

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A slurmTree is a fabric as Slurm wants it: levels of switches, with hosts only on the lowest.
type slurmTree struct {
	lines    []*slurmLine // children before their parents
	nameless []*fabric.Node
	names    map[string]bool
}

// A slurmLine has hosts or children, never both.
type slurmLine struct {
	name     string
	hosts    []string
	children []*slurmLine
	reach    big.Int // a bit for each line of hosts below it
	adopted  bool
}

type slurmSwitch struct {
	name       string
	hosts      []string
	neighbours []*slurmSwitch
	level      int        // from 1; zero until it is known
	line       *slurmLine // nil if no host is below it
	visited    bool
}

func newSlurmTree(t *fabric.Topology) *slurmTree {
	tree := &slurmTree{names: map[string]bool{}}
	switches := tree.survey(t)
	order := assignLevels(switches)
	placed := map[string]bool{}
	for _, s := range order {
		// The leaves of a host's other rails would only repeat the first.
		s.hosts = slices.DeleteFunc(s.hosts, func(host string) bool { return placed[host] })
		for _, host := range s.hosts {
			placed[host] = true
		}
		s.line = tree.lineOf(s)
	}
	for _, s := range order {
		if !s.visited {
			tree.join(connectedTo(s))
		}
	}
	return tree
}

// survey returns the switches in order of name.
func (tree *slurmTree) survey(t *fabric.Topology) (switches []*slurmSwitch) {
	byGUID, called := map[fabric.GUID]*slurmSwitch{}, map[string]int{}
	for n := range t.Switches() {
		byGUID[n.GUID] = &slurmSwitch{name: slurmSwitchName(n)}
		called[byGUID[n.GUID].name]++
	}
	for n := range t.Switches() {
		s := byGUID[n.GUID]
		if called[s.name] > 1 {
			s.name = fmt.Sprintf("%s-%016x", s.name, uint64(n.GUID))
		}
		s.name, switches = tree.unique(s.name), append(switches, s)
		for _, p := range n.Ports {
			switch far := t.Node(p.Peer.Node); {
			case far == nil, far == n, far.Type == fabric.Router, far.IsAggregationNode():
			case far.Type == fabric.Switch:
				s.neighbours = appendNew(s.neighbours, byGUID[far.GUID])
			case slurmHost(far) == "":
				tree.nameless = append(tree.nameless, far)
			default:
				s.hosts = appendNew(s.hosts, slurmHost(far))
			}
		}
	}
	slices.SortFunc(switches, func(a, b *slurmSwitch) int { return cmp.Compare(a.name, b.name) })
	return switches
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (tree *slurmTree) unique(stem string) string {
	name := stem
	for i := 2; tree.names[name]; i++ {
		name = fmt.Sprint(stem, "-", i)
	}
	tree.names[name] = true
	return name
}

// assignLevels returns the switches from the leaves up. Of two neighbours that
// both have hosts, the one that looks less like a leaf is a spine.
func assignLevels(switches []*slurmSwitch) (order []*slurmSwitch) {
	likeliest := slices.SortedStableFunc(slices.Values(switches), func(a, b *slurmSwitch) int {
		return cmp.Compare(len(b.hosts)-len(b.neighbours), len(a.hosts)-len(a.neighbours))
	})
	for _, s := range likeliest {
		if len(s.hosts) > 0 && !slices.ContainsFunc(s.neighbours, func(n *slurmSwitch) bool { return n.level == 1 }) {
			s.level, order = 1, append(order, s)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, n := range order[i].neighbours {
			if n.level == 0 {
				n.level, order = order[i].level+1, append(order, n)
			}
		}
	}
	slices.SortFunc(order, func(a, b *slurmSwitch) int { return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.name, b.name)) })
	return order
}

func (tree *slurmTree) lineOf(s *slurmSwitch) *slurmLine {
	var children []*slurmLine
	for _, n := range s.neighbours {
		if n.level < s.level && n.line != nil {
			children = appendNew(children, n.line)
		}
	}
	switch {
	case len(children) == 0 && len(s.hosts) == 0:
		return nil
	case len(children) == 0:
		return tree.addHosts(s.name, s.hosts)
	case len(s.hosts) > 0:
		children = append(children, tree.addHosts(tree.unique(s.name+"-hosts"), s.hosts))
	case s.level > 2:
		// A leaf without hosts seems to stand above its spines, but joins nothing that they do not.
		if widest := reachesAll(children); widest != nil {
			return widest
		}
	}
	return tree.addParent(s.name, children)
}

func (tree *slurmTree) addHosts(name string, hosts []string) *slurmLine {
	line := &slurmLine{name: name, hosts: hosts}
	line.reach.SetBit(&line.reach, len(tree.lines), 1)
	tree.lines = append(tree.lines, line)
	return line
}

func (tree *slurmTree) addParent(name string, children []*slurmLine) *slurmLine {
	line := &slurmLine{name: name, children: children}
	for _, child := range children {
		child.adopted = true
		line.reach.Or(&line.reach, &child.reach)
	}
	tree.lines = append(tree.lines, line)
	return line
}

// reachesAll returns a line that has every host of the others, or nil.
func reachesAll(lines []*slurmLine) *slurmLine {
	var all big.Int
	for _, line := range lines {
		all.Or(&all, &line.reach)
	}
	for _, line := range lines {
		if line.reach.Cmp(&all) == 0 {
			return line
		}
	}
	return nil
}

func connectedTo(first *slurmSwitch) []*slurmSwitch {
	first.visited = true
	found := []*slurmSwitch{first}
	for i := 0; i < len(found); i++ {
		for _, n := range found[i].neighbours {
			if !n.visited {
				n.visited, found = true, append(found, n)
			}
		}
	}
	return found
}

// join gives a torus or a ragged tree the root that it lacks: Slurm starts no job across hosts without one.
func (tree *slurmTree) join(connected []*slurmSwitch) {
	var tops []*slurmLine
	for _, s := range connected {
		if s.line != nil && !s.line.adopted {
			tops = appendNew(tops, s.line)
		}
	}
	if len(tops) > 1 && reachesAll(tops) == nil {
		tree.addParent(tree.unique("fabric"), tops)
	}
}
