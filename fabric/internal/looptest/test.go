// Package looptest keeps the accounts of one loop test: its rounds of loops, the
// packets that may be in them, and what each cable has shown. It sends nothing and
// reads no clock, and belongs to one goroutine.
package looptest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/routing/loops"
)

// A Test is planned for one snapshot, and is void if its cabling changes.
type Test struct {
	settings fabric.LoopSettings
	snapshot *fabric.Snapshot
	graph    *routing.Graph
	root     int32 // the SM's switch
	firstLID fabric.LID
	lids     int

	links map[fabric.PortID]*link   // by the port that each leaves by
	ports []fabric.PortID           // their keys, in order
	trips map[fabric.PortID][]*link // to each performance agent and back

	plan
	circuits []*circuit // of the round under way
	injected uint64
}

// A plan is replaced when the settings change, or failed cables starve others.
type plan struct {
	feeder *loops.Feeder
	rounds [][]loops.Loop
	round  int // how many have begun
	length int
	listed []fabric.Loop
	avoids int // the failed links that are known to starve nothing more
}

// New plans a test.
func New(snapshot *fabric.Snapshot, settings fabric.LoopSettings) (*Test, error) {
	topology := snapshot.Topology
	t := &Test{snapshot: snapshot, links: map[fabric.PortID]*link{}, trips: map[fabric.PortID][]*link{}}
	for a, b := range topology.Cables() {
		if topology.Node(a.Node).Type == fabric.Switch && topology.Node(b.Node).Type == fabric.Switch {
			t.links[a], t.links[b] = newLink(a, b), newLink(b, a)
			t.ports = append(t.ports, a, b)
		}
	}
	slices.SortFunc(t.ports, fabric.PortID.Compare)
	t.graph = t.withoutDrainedSwitches().Graph(fabric.Classes{})
	for _, p := range snapshot.Problems {
		if l := t.links[p.Port]; l != nil && p.Kind == fabric.DegradedCable {
			l.degraded = p.Message
		}
	}
	err := cmp.Or(t.findRoot(), t.findLIDs())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fabric.ErrLoopTestRefused, err)
	}
	return t, t.Configure(settings)
}

// withoutDrainedSwitches leaves out the switches that no route leads to, whose counters
// cannot be read. A drained link between two others stays: a test may be why it is drained.
func (t *Test) withoutDrainedSwitches() *fabric.Topology {
	whole, inService := t.snapshot.Topology, t.snapshot.InService()
	var drains []fabric.Drain
	for n := range whole.Switches() {
		if inService.Node(n.GUID) != nil {
			continue
		}
		drains = append(drains, fabric.Drain{Port: n.PortID(0)})
		for number := range n.Ports {
			if l := t.links[n.PortID(uint8(number))]; l != nil {
				l.drained = fmt.Sprintf("a drain has taken %s out of service", n.Name())
				t.links[l.To].drained = l.drained
			}
		}
	}
	rest, _ := whole.Drained(drains)
	return rest
}

func (t *Test) findRoot() error {
	origin := t.snapshot.Topology.Origin()
	if origin.Number != 0 {
		origin = t.snapshot.Topology.Port(origin).Peer
	}
	t.root = int32(slices.IndexFunc(t.graph.Switches, func(s routing.Switch) bool { return s.GUID == origin.Node }))
	if t.root < 0 || len(t.links) == 0 {
		return errors.New("the fabric has no cable between switches to test")
	}
	return nil
}

// findLIDs takes the whole blocks between the real LIDs and the end of the smallest LFT.
func (t *Test) findLIDs() error {
	top, end := 0, int(routing.MaxUnicastLID)+1
	for n := range t.snapshot.Topology.Switches() {
		top, end = max(top, int(t.snapshot.Tables[n.GUID].Top())), min(end, cmp.Or(n.TableCapacity, end))
	}
	for e := range t.snapshot.Topology.Endpoints() { // a drained port's LIDs are in no LFT
		top = max(top, int(e.LID)+1<<e.Port().LMC-1)
	}
	first := (top/routing.BlockSize + 1) * routing.BlockSize
	t.firstLID, t.lids = fabric.LID(first), end-first
	if t.lids <= 0 {
		return fmt.Errorf("no block of LIDs is spare: the fabric uses up to %d, and the smallest table holds %d", top, end)
	}
	return nil
}

// Ports returns the ports whose counters the test needs.
func (t *Test) Ports() []fabric.PortID { return t.ports }

// FirstLID returns the lowest loop LID.
func (t *Test) FirstLID() fabric.LID { return t.firstLID }

// Settings returns those in force.
func (t *Test) Settings() fabric.LoopSettings { return t.settings }

// Configure changes the settings. If they ask for other loops, the rounds start
// over. After an error nothing has changed.
func (t *Test) Configure(s fabric.LoopSettings) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if t.rounds == nil || s.Length != t.settings.Length || s.Redundancy != t.settings.Redundancy {
		if err := t.replan(s); err != nil {
			return err
		}
	}
	t.settings = s
	return nil
}

func (t *Test) replan(s fabric.LoopSettings) error {
	options := loops.Options{Exhaustive: s.Exhaustive, Length: s.Length, Redundancy: s.Redundancy}
	whole, err := loops.Find(t.graph, options)
	if err != nil {
		return fmt.Errorf("%w: %w: choose fast mode, or a shorter length", fabric.ErrLoopTestRefused, err)
	}
	if len(whole.Loops) == 0 {
		return fmt.Errorf("%w: %s", fabric.ErrLoopTestRefused, whyNoLoops(whole))
	}
	chosen, failed := whole.Loops, t.failedHops()
	options.Avoid = failed
	if len(failed) > 0 {
		if clean, err := loops.Find(t.graph, options); err == nil {
			chosen = t.withLastResorts(clean, whole, failed)
		}
	}
	// Where time is too short for every round, the cables that have had no turn come first.
	slices.SortStableFunc(chosen, func(a, b loops.Loop) int { return min(t.undriven(b), 1) - min(t.undriven(a), 1) })
	t.plan = plan{feeder: loops.NewFeeder(t.graph, t.root, failed), rounds: loops.Rounds(chosen, t.lids, s.LinkPackets), avoids: len(failed)}
	t.list()
	for h, shortest := range whole.Gaps {
		t.link(h).gap = whyNoLoop(shortest)
	}
	return nil
}

// withLastResorts adds, for each cable that has no loop without a failed one, a loop with one.
func (t *Test) withLastResorts(clean, whole *loops.Plan, failed map[loops.Hop]bool) []loops.Loop {
	chosen := clean.Loops
	for pair := range slices.Chunk(whole.Loops, 2) {
		if slices.ContainsFunc(pair[0], func(h loops.Hop) bool { _, gap := clean.Gaps[h]; return gap && !failed[h] }) {
			chosen = append(chosen, pair...)
		}
	}
	if len(chosen) == 0 {
		return whole.Loops
	}
	return chosen
}

func (t *Test) undriven(loop loops.Loop) (links int) {
	for _, h := range loop {
		if !t.link(h).driven {
			links++
		}
	}
	return links
}

func (t *Test) list() {
	for _, l := range t.links {
		l.loops, l.gap = 0, ""
	}
	for r, round := range t.rounds {
		for i, loop := range round {
			exits := make([]fabric.PortID, len(loop))
			for j, h := range loop {
				l := t.link(h)
				exits[j] = l.From
				l.loops++
			}
			t.length = max(t.length, len(loop))
			t.listed = append(t.listed, fabric.Loop{LID: t.firstLID + fabric.LID(i), Round: r + 1, Exits: exits})
		}
	}
}

func whyNoLoop(shortest int) string {
	if shortest == 0 {
		return "no loop can include it: it is the only cable between two parts of the fabric"
	}
	return fmt.Sprintf("its shortest loop has %d cables, which is more than the length allows", shortest)
}

func whyNoLoops(p *loops.Plan) string {
	least := 0
	for _, shortest := range p.Gaps {
		if shortest != 0 {
			least = min(cmp.Or(least, shortest), shortest)
		}
	}
	if least == 0 {
		return "the cables between the switches form no loop"
	}
	return fmt.Sprintf("no loop is that short: the shortest has %d cables", least)
}

func (t *Test) link(h loops.Hop) *link {
	return t.links[fabric.PortID{Node: t.graph.Switches[h.Switch].GUID, Number: h.Port}]
}

func (t *Test) failedHops() map[loops.Hop]bool {
	failed := map[loops.Hop]bool{}
	for i, sw := range t.graph.Switches {
		for port, isl := range sw.Trunks {
			if h := (loops.Hop{Switch: int32(i), Port: uint8(port)}); isl.Cabled() && t.link(h).Failed {
				failed[h] = true
			}
		}
	}
	return failed
}

// AvoidFailures plans again if cables have failed that leave another with no loop
// in which packets can last.
func (t *Test) AvoidFailures() {
	failed := t.failedHops()
	if len(failed) == t.avoids {
		return
	}
	t.avoids = len(failed)
	fed := map[*link]bool{}
	for _, loop := range slices.Concat(t.rounds...) {
		sound := !slices.ContainsFunc(append(t.feeder.Approach(loop), loop...), func(h loops.Hop) bool { return failed[h] })
		for _, h := range loop {
			fed[t.link(h)] = fed[t.link(h)] || sound
		}
	}
	for l, ok := range fed {
		if !ok && !l.Failed && !t.links[l.To].Failed {
			_ = t.replan(t.settings) // these settings have been planned before
			return
		}
	}
}

// RoundsLeft counts those that have not begun.
func (t *Test) RoundsLeft() int { return len(t.rounds) - t.round }

// Replanned reports whether the loops that were last begun are no longer wanted.
func (t *Test) Replanned() bool { return t.round == 0 }

// BeginRound returns the entries of the next round. Those of the last one must be
// out of the switches, and its packets with them.
func (t *Test) BeginRound() routing.Tables {
	round := t.rounds[t.round]
	t.round++
	for _, l := range t.links {
		l.packets = 0
	}
	t.circuits = make([]*circuit, len(round))
	for i, loop := range round {
		t.circuits[i] = &circuit{lid: t.firstLID + fabric.LID(i), wanted: t.settings.Packets}
		for _, h := range loop {
			t.circuits[i].links = append(t.circuits[i].links, t.link(h))
		}
	}
	return t.feeder.Tables(round, t.firstLID)
}
