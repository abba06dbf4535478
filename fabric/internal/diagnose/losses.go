package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/expected"
)

const (
	// oneCause is how close in time two linked switches must be lost to be one problem.
	oneCause = time.Minute
	// Absent hosts past this many are one problem.
	maxAbsentHosts = 100
	shownNames     = 20
)

// A lossJudge turns what is lost into problems, one for each cause.
type lossJudge struct {
	now      *fabric.Snapshot // its topology and losses alone
	expected *expected.Fabric
	drained  map[fabric.PortID]bool
	faulty   map[fabric.PortID]bool // ports whose links are out for a reason that is a problem already
}

func lossProblems(s *State) []fabric.Problem {
	losses := s.Expected.Losses()
	if len(losses) == 0 {
		return nil
	}
	j := &lossJudge{
		now: &fabric.Snapshot{Topology: s.Observed.Topology, Losses: losses}, expected: s.Expected,
		drained: map[fabric.PortID]bool{}, faulty: map[fabric.PortID]bool{},
	}
	for _, d := range s.Drains {
		j.drained[d.Port] = true
	}
	for _, f := range s.Observed.Faults {
		j.faulty[f.Port] = true
	}
	outages, explained := j.outages()
	return slices.Concat(j.switchProblems(outages), j.linkProblems(), j.hostProblems(explained))
}

func (j *lossJudge) isThere(guid fabric.GUID) bool { return j.now.Topology.Node(guid) != nil }

func (j *lossJudge) isDrained(a, b fabric.PortID) bool {
	return j.drained[a] || j.drained[b] || j.drained[fabric.PortID{Node: a.Node}] || j.drained[fabric.PortID{Node: b.Node}]
}

// An outage is linked switches that were lost together, and all that was behind them.
type outage struct {
	switches []*fabric.ExpectedNode // the first has a link to what is left
	hosts    int
	links    []string // to what is left, and not drained
}

// outages also returns the nodes that they account for.
func (j *lossJudge) outages() (outages []*outage, explained map[fabric.GUID]bool) {
	explained = map[fabric.GUID]bool{}
	for _, n := range j.now.Losses {
		if n.Type == fabric.Switch && !n.Lost.IsZero() && !explained[n.GUID] && len(j.undrainedLinks(n)) > 0 {
			outages = append(outages, j.gather(n, explained))
		}
	}
	return outages, explained
}

// undrainedLinks names those by which a lost switch was joined to what is left.
func (j *lossJudge) undrainedLinks(n *fabric.ExpectedNode) (links []string) {
	for number, p := range n.Ports {
		id := fabric.PortID{Node: n.GUID, Number: uint8(number)}
		if j.isThere(p.Peer.Node) && !j.isDrained(id, p.Peer) {
			links = append(links, j.now.PortName(p.Peer)+" to "+j.now.PortName(id))
		}
	}
	return links
}

func (j *lossJudge) gather(first *fabric.ExpectedNode, explained map[fabric.GUID]bool) *outage {
	o := &outage{switches: []*fabric.ExpectedNode{first}}
	explained[first.GUID] = true
	for i := 0; i < len(o.switches); i++ {
		n := o.switches[i]
		o.links = append(o.links, j.undrainedLinks(n)...)
		for _, p := range n.Ports {
			far := j.now.Losses.Node(p.Peer.Node)
			if far == nil || far.Lost.IsZero() || explained[far.GUID] || !j.wentWith(far, n) {
				continue
			}
			explained[far.GUID] = true
			if far.Type == fabric.Switch {
				o.switches = append(o.switches, far)
			} else if expected.IsHost(far) {
				o.hosts++
			}
		}
	}
	return o
}

// wentWith reports whether a lost node owes its loss to a lost neighbour, or shares its cause.
// One that went earlier does too, if nothing else now leads to it.
func (j *lossJudge) wentWith(n, neighbour *fabric.ExpectedNode) bool {
	bordering := slices.ContainsFunc(n.Ports, func(p fabric.ExpectedPort) bool { return j.isThere(p.Peer.Node) })
	together := n.Lost.To.Sub(neighbour.Lost.To).Abs() <= oneCause
	if n.Type == fabric.Switch {
		return together || !bordering
	}
	return together || n.OutOfReach
}

func (o *outage) size() int { return len(o.switches) + o.hosts }

func (j *lossJudge) switchProblems(outages []*outage) (problems []fabric.Problem) {
	switches, hosts := j.expected.Size()
	isMost := func(nodes int) bool { return 2*nodes > switches+hosts }
	total, named := 0, false
	for _, o := range outages {
		first := o.switches[0]
		p := lossProblem(fabric.SwitchLost, fabric.PortID{Node: first.GUID}, first.Lost, "%s", o.describe())
		if isMost(o.size()) {
			p.Kind, p.Port, p.Message = fabric.CutOff, fabric.PortID{}, "the manager is cut off from most of the fabric: "+p.Message
			named = true
		}
		problems, total = append(problems, p), total+o.size()
	}
	if isMost(total) && !named {
		problems = append(problems, problem(fabric.CutOff, fabric.PortID{}, "the manager is cut off from most of the fabric: %d of %d nodes are lost", total, switches+hosts))
	}
	return problems
}

func (o *outage) describe() string {
	const shownLinks = 4
	names := make([]string, len(o.switches))
	for i, n := range o.switches {
		names[i] = n.Name()
	}
	return fmt.Sprintf("%s %s %s lost %v, with %s (%s: %s)",
		english.PluralWord(len(names), "switch", "switches"), fabric.List(names, shownNames), english.PluralWord(len(names), "was", "were"),
		o.switches[0].Lost, english.Plural(o.hosts, "host", ""), english.PluralWord(len(o.links), "link", ""), fabric.List(o.links, shownLinks))
}

// linkProblems names the lost links whose nodes are both there.
func (j *lossJudge) linkProblems() (problems []fabric.Problem) {
	t := j.now.Topology
	for link := range j.now.Losses.Links() {
		if !j.isThere(link.A.Node) || !j.isThere(link.B.Node) || j.isDrained(link.A, link.B) || j.faulty[link.A] || j.faulty[link.B] {
			continue
		}
		kind := fabric.LinkLost
		if t.Node(link.A.Node).Type != fabric.Switch || t.Node(link.B.Node).Type != fabric.Switch {
			kind = fabric.HostAbsent // from one of its ports
		}
		p := lossProblem(kind, link.A, link.Lost, "the link from %s to %s was lost %v", t.PortName(link.A), t.PortName(link.B), link.Lost)
		p.Peer = link.B
		problems = append(problems, p)
	}
	return problems
}

func (j *lossJudge) hostProblems(explained map[fabric.GUID]bool) (problems []fabric.Problem) {
	var names []string
	for _, n := range j.now.Losses {
		hasFault := slices.ContainsFunc(n.Ports, func(p fabric.ExpectedPort) bool { return j.faulty[p.Peer] })
		if n.Lost.IsZero() || !expected.IsHost(n) || explained[n.GUID] || hasFault {
			continue
		}
		problems = append(problems, lossProblem(fabric.HostAbsent, fabric.PortID{Node: n.GUID}, n.Lost, "%s %s", n.Name(), j.now.LastSeen(n)))
		if !j.isBehindDrain(n) {
			names = append(names, n.Name())
		}
	}
	_, hosts := j.expected.Size()
	absent := len(problems)
	if absent > maxAbsentHosts {
		problems = append(problems[:maxAbsentHosts], problem(fabric.HostAbsent, fabric.PortID{}, "%d more hosts are absent", absent-maxAbsentHosts))
	}
	if len(names) > 1 && 2*len(names) > hosts {
		problems = append(problems, problem(fabric.MostHostsAbsent, fabric.PortID{}, "%d of %d hosts are absent: %s", len(names), hosts, fabric.List(names, shownNames)))
	}
	return problems
}

// isBehindDrain holds for a host that no outage explains, if its switch is lost too or its link is drained.
func (j *lossJudge) isBehindDrain(n *fabric.ExpectedNode) bool {
	return n.OutOfReach || slices.ContainsFunc(n.Ports, func(p fabric.ExpectedPort) bool { return j.drained[p.Peer] })
}

func lossProblem(kind fabric.ProblemKind, port fabric.PortID, lost fabric.Span, format string, args ...any) fabric.Problem {
	p := problem(kind, port, format, args...)
	p.After, p.Since = lost.From, lost.To
	return p
}
