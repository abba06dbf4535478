package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// An examination is what one switch answered.
type examination struct {
	node    *subnet.Node
	depth   Depth
	changed bool             // PortStateChange was set
	ports   []*wire.PortInfo // by number, with nil for one that made no sense; none after a glance that found nothing
	err     error
}

// examineNearest examines the doubted switches that are fewest hops away. A cut
// near the manager is thus known before it can make those behind it seem silent.
func (x *Explorer) examineNearest(ctx context.Context) error {
	var exams []*examination
	b := x.Client.Batch()
	for _, n := range x.subnet.Switches() {
		if !x.doubts(n) {
			continue
		}
		depth := x.switches[n]
		if len(exams) > 0 && n.Switch.Hops() > exams[0].node.Switch.Hops() {
			break
		}
		delete(x.switches, n)
		exams = append(exams, &examination{node: n, depth: depth})
		x.askSwitch(b, exams[len(exams)-1])
	}
	if err := b.Wait(ctx); err != nil {
		return err
	}
	for _, e := range exams {
		x.read[e.node] = max(x.read[e.node], e.depth)
	}
	for _, e := range exams {
		if e.err == nil {
			x.observeSwitch(e)
			continue
		}
		if err := x.failSwitch(e); err != nil {
			return err
		}
	}
	return nil
}

func (x *Explorer) askSwitch(b wire.Batch, e *examination) {
	n := e.node
	b.ReadSwitch(x.subnet.Target(&n.Ports[0]), func(info *wire.SwitchInfo, err error) {
		e.err = cmp.Or(err, checkSwitchInfo(info))
		if e.err != nil {
			return
		}
		e.changed = info.PortStateChange
		if e.changed || info.Settings.LFTTop != n.Switch.Info().Settings.LFTTop {
			e.depth = max(e.depth, Ports)
		}
		mftTopMoved := n.Switch.Adopted && info.Settings.MFTTop != n.Switch.Info().Settings.MFTTop
		n.SetSwitchInfo(info)
		if mftTopMoved && topHidesEntries(n) {
			x.hiddenMFTs = append(x.hiddenMFTs, n)
		}
		switch {
		case e.depth == Glance:
		case e.changed && x.Client.Term != nil && n.Switch.Adopted:
			// Clear first and read afterwards, so that no change falls between the two.
			// A switch that is not yet ours may be another master's, and waits.
			x.clearChange(b, e)
		default:
			x.askPorts(b, e)
		}
	})
}

// clearChange clears PortStateChange, and then reads the ports.
func (x *Explorer) clearChange(b wire.Batch, e *examination) {
	held := e.node.Switch.Info()
	settings := held.Settings
	if !settings.LFTTop.IsUnicast() {
		settings.LFTTop = 0 // some switches start with a top that they need not accept
	}
	b.WriteSwitch(x.subnet.Target(&e.node.Ports[0]), held, settings, true, func(info *wire.SwitchInfo, err error) {
		e.err = err
		if err == nil {
			e.node.SetSwitchInfo(info)
			x.askPorts(b, e)
		}
	})
}

// askPorts reads port 0 first, whose capabilities say how to ask for the others.
func (x *Explorer) askPorts(b wire.Batch, e *examination) {
	own := &e.node.Ports[0]
	e.ports = make([]*wire.PortInfo, len(e.node.Ports))
	b.ReadPorts([]wire.Port{x.subnet.WirePort(own)}, func(_ int, info *wire.PortInfo, err error) {
		e.err = err
		if err == nil {
			own.SetInfo(info)
			x.askExternalPorts(b, e)
		}
	})
}

func (x *Explorer) askExternalPorts(b wire.Batch, e *examination) {
	var asked []wire.Port
	for i := 1; i < len(e.ports); i++ {
		if p := &e.node.Ports[i]; x.adopting && e.depth == Ports && p.State() == fabric.Init && p.Peer != nil {
			e.ports[i] = p.Info() // it is about to be armed and confirmed
		} else {
			asked = append(asked, x.subnet.WirePort(p))
		}
	}
	b.ReadPorts(asked, func(i int, info *wire.PortInfo, err error) {
		switch {
		case errors.Is(err, wire.ErrTimeout):
			e.err = err
		case err == nil && checkPortInfo(info) == nil:
			e.ports[asked[i].Number] = info
		}
	})
}

func (x *Explorer) observeSwitch(e *examination) {
	if e.ports == nil {
		return
	}
	explained := false
	for number := 1; number < len(e.ports); number++ {
		p, info := &e.node.Ports[number], e.ports[number]
		if info == nil {
			explained = explained || p.State() != 0
			x.subnet.ExcludeLink(p, subnet.Troublef(fabric.FaultyNode, "%s has no usable PortInfo", p.Name()))
			continue
		}
		explained = explained || info.State != p.State()
		x.observePort(p, info, e.depth)
		if e.changed && !x.adopting && p.Peer != nil && !p.Acks.Confirmed && p.State() < fabric.Active {
			x.probes.add(p) // the bit that told of a move in Init is now cleared
		}
	}
	if e.changed && !explained {
		// A port that is held in Init looks the same after a flap as before.
		for i := range e.node.Ports {
			prolongQuarantine(&e.node.Ports[i])
		}
	}
	if e.depth == Audit {
		x.Describe(&e.node.Ports[0])
	}
}

// observePort draws the consequences of the PortInfo of a port that can be probed.
func (x *Explorer) observePort(p *subnet.Port, info *wire.PortInfo, depth Depth) {
	was, now := p.State(), info.State
	p.SetInfo(info)
	if now == fabric.Down || now == fabric.Init && was > fabric.Init {
		x.cut(p)
	}
	switch {
	case quarantined(p):
		if now != was {
			prolongQuarantine(p)
		}
	case now == fabric.Down:
		p.Trouble = nil
	case depth == Audit, p.Peer == nil && (p.Trouble == nil || now != was):
		x.probes.add(p)
	}
}

// cut forgets a link whose link went down, even if it is up again.
func (x *Explorer) cut(p *subnet.Port) {
	peer := p.Peer
	if peer == nil {
		return
	}
	x.subnet.Unlink(p)
	x.cuts = append(x.cuts, cut{p, peer})
	switch {
	case peer == x.subnet.Local:
		x.doubtLocal = true
	case peer.Node.Switch != nil:
		if peer.Node.Switch.Stall() != nil {
			peer.SetInfo(new(wire.PortInfo)) // it cannot say for itself that the link is down
		}
		// If the whole switch is gone, its neighbours say so sooner than a timeout would.
		x.Look(peer.Node, Ports)
		for i := range peer.Node.Ports {
			if q := &peer.Node.Ports[i]; q.IsISL() && x.read[q.Peer.Node] == 0 {
				x.Look(q.Peer.Node, Glance)
			}
		}
	}
}

// failSwitch escalates, because a timeout is not an absence: first look for a cut
// on the way, then try every link that leads to the switch, and only then give up.
func (x *Explorer) failSwitch(e *examination) error {
	n := e.node
	x.strikes[n]++
	silent, local := errors.Is(e.err, wire.ErrTimeout), n == x.subnet.Local.Node
	switch kind, complaint := Complaint(e.err); {
	case x.strikes[n] == 1:
		x.DoubtRoute(n)
		x.Look(n, max(e.depth, Ports))
	case local:
		return fmt.Errorf("%w: %w", ErrLocalPort, e.err)
	case silent && !x.resumed[n] && x.stillForwards(n):
		x.stall(n)
	case silent && x.strikes[n] == 2:
		for _, peer := range x.waysInto(n) {
			x.subnet.Unlink(peer)
			x.Doubt(peer)
		}
	default:
		x.subnet.Exclude(&n.Ports[0], subnet.Troublef(kind, "%s %s", n.Name(), complaint))
	}
	return nil
}
