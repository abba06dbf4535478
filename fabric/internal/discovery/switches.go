package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// An examination is what one switch answered.
type examination struct {
	node    *subnet.Node
	depth   Depth
	changed bool           // PortStateChange was set
	ports   []mad.PortInfo // by number; nil after a glance that found nothing
	err     error
}

// examineNearest examines the doubted switches that are fewest hops away. A cut
// near the manager is thus known before it can make those behind it seem silent.
func (x *Explorer) examineNearest(ctx context.Context) error {
	var exams []*examination
	b := x.Client.Batch()
	for _, n := range x.subnet.Switches() {
		depth, doubted := x.switches[n]
		if !doubted {
			continue
		}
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
		} else if err := x.failSwitch(e); err != nil {
			return err
		}
	}
	return nil
}

func (x *Explorer) askSwitch(b *smp.Batch, e *examination) {
	n := e.node
	to := x.subnet.Target(&n.Ports[0])
	b.Get(to, mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		info := (*mad.SwitchInfo)(data)
		if e.err = cmp.Or(err, checkSwitchInfo(info)); e.err != nil {
			return
		}
		if e.changed = info.PortStateChange(); e.changed || info.LinearFDBTop() != n.Switch.Info.LinearFDBTop() {
			e.depth = max(e.depth, Ports)
		}
		n.SetSwitchInfo(info)
		switch {
		case e.depth == Glance:
		case e.changed && x.Client.Term != nil && n.Ports[0].LID != 0:
			// Clear first and read afterwards, so that no change falls between the two.
			// A switch that is not yet ours may be another master's, and waits.
			x.clearChange(b, e, *info)
		default:
			x.askPorts(b, e)
		}
	})
}

// clearChange writes back a SwitchInfo that has PortStateChange set, and then reads the ports.
func (x *Explorer) clearChange(b *smp.Batch, e *examination, info mad.SwitchInfo) {
	if top := fabric.LID(info.LinearFDBTop()); !top.IsUnicast() {
		info.SetLinearFDBTop(0) // some switches start with a top that they need not accept
	}
	b.Set(x.subnet.Target(&e.node.Ports[0]), mad.AttrSwitchInfo, 0, mad.Data(info), func(_ *mad.Data, err error) {
		if e.err = err; err == nil {
			info.SetPortStateChange(false)
			e.node.SetSwitchInfo(&info)
			x.askPorts(b, e)
		}
	})
}

// askPorts reads port 0 first, whose capabilities say how to ask for the others.
func (x *Explorer) askPorts(b *smp.Batch, e *examination) {
	ports := e.node.Ports
	to := x.subnet.Target(&ports[0])
	e.ports = make([]mad.PortInfo, len(ports))
	var asked []*subnet.Port
	for i := 1; i < len(ports); i++ {
		if p := &ports[i]; x.adopting && e.depth == Ports && p.State() == fabric.Init && p.Peer != nil {
			e.ports[i] = *p.Info() // it is about to be armed and confirmed
		} else {
			asked = append(asked, p)
		}
	}
	b.Get(to, mad.AttrPortInfo, ports[0].Modifier(), func(data *mad.Data, err error) {
		if e.err = err; err != nil {
			return
		}
		observeInfo(&ports[0], (*mad.PortInfo)(data))
		b.Add(&smp.Job{
			To: to, Count: len(asked),
			Ask: func(i int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrPortInfo, asked[i].Modifier()) },
			Reply: func(i int, data *mad.Data, err error) {
				switch info := (*mad.PortInfo)(data); {
				case errors.Is(err, smp.ErrTimeout):
					e.err = err
				case err == nil && checkPortInfo(info) == nil:
					e.ports[asked[i].Number] = *info
				}
			},
		})
	})
}

func (x *Explorer) observeSwitch(e *examination) {
	if e.ports == nil {
		return
	}
	explained := false
	for number := 1; number < len(e.ports); number++ {
		p, info := &e.node.Ports[number], &e.ports[number]
		explained = explained || info.PortState() != p.Info().PortState()
		if info.PortState() == 0 {
			x.subnet.Shun(p, fabric.FaultyNode, "%s has no usable PortInfo", p.Name())
		} else {
			x.observePort(p, info, e.depth)
		}
		if e.changed && !x.adopting && p.Peer != nil && !p.Confirmed && p.State() < fabric.Active {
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
func (x *Explorer) observePort(p *subnet.Port, info *mad.PortInfo, depth Depth) {
	was, now := p.State(), fabric.PortState(info.PortState())
	observeInfo(p, info)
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

// observeInfo records the reply to a Get. Whatever differs from the last reply
// may be somebody else's doing.
func observeInfo(p *subnet.Port, info *mad.PortInfo) {
	p.Configured = p.Configured && info.SameSettings(p.Info())
	p.SetInfo(info)
}

// cut forgets a cable whose link went down, even if it is up again.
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
		// If the whole switch is gone, its neighbours say so sooner than a timeout would.
		x.Look(peer.Node, Ports)
		for i := range peer.Node.Ports {
			if q := &peer.Node.Ports[i]; q.IsTrunk() && x.read[q.Peer.Node] == 0 {
				x.Look(q.Peer.Node, Glance)
			}
		}
	}
}

// failSwitch escalates, because a timeout is not an absence: first look for a cut
// on the way, then try every cable that leads to the switch, and only then give up.
func (x *Explorer) failSwitch(e *examination) error {
	n := e.node
	x.strikes[n]++
	silent, local := errors.Is(e.err, smp.ErrTimeout), n == x.subnet.Local.Node
	switch kind, complaint := Complaint(e.err); {
	case x.strikes[n] == 1:
		x.DoubtRoute(n)
		x.Look(n, max(e.depth, Ports))
	case local:
		return fmt.Errorf("%w: %w", ErrLocalPort, e.err)
	case silent && x.strikes[n] == 2:
		for i := range n.Ports {
			if peer := n.Ports[i].Peer; peer != nil && x.subnet.CanProbe(peer) {
				x.subnet.Unlink(peer)
				x.Doubt(peer)
			}
		}
	default:
		x.subnet.Expel(&n.Ports[0], kind, "%s %s", n.Name(), complaint)
	}
	return nil
}
