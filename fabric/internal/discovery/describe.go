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

// A description gathers the attributes of one addressable port.
type description struct {
	port *subnet.Port
	err  error
}

// optional notes the outcome of a request that a node is free to refuse, and
// reports whether there is a reply.
func (d *description) optional(err error) bool {
	if errors.Is(err, smp.ErrTimeout) {
		d.err = err
	}
	return err == nil
}

// describe reads the queued ports' attributes, and those of their nodes.
func (x *Explorer) describe(ctx context.Context) error {
	ports := x.describes.takeReachable(x.subnet)
	descriptions := make([]description, len(ports))
	b := x.Client.Batch()
	for i, p := range ports {
		descriptions[i].port = p
		x.askDescription(b, &descriptions[i])
	}
	if err := b.Wait(ctx); err != nil {
		return err
	}
	for _, d := range descriptions {
		if d.err != nil {
			if err := x.failDescription(d); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *Explorer) askDescription(b *smp.Batch, d *description) {
	p, to := d.port, x.subnet.Target(d.port)
	b.Get(to, mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
		if d.optional(err) {
			p.Node.SetDescription((*mad.NodeDescription)(data).Text())
		}
	})
	askPKeys(b, to, d)
	x.askAddress(b, to, d)
}

func (x *Explorer) askAddress(b *smp.Batch, to smp.Target, d *description) {
	p, modifier := d.port, d.port.Modifier()
	b.Get(to, mad.AttrPortInfo, modifier, func(data *mad.Data, err error) {
		info := (*mad.PortInfo)(data)
		if p.Node.Switch == nil {
			err = cmp.Or(err, checkPortInfo(info))
		}
		if err != nil {
			d.err = err
			return
		}
		if p == x.subnet.Local && p.Node.Switch == nil {
			x.observePort(p, info, Ports)
		} else {
			observeInfo(p, info)
		}
		if p.Modifier()&^modifier != 0 && p.Node.Switch == nil {
			x.askAddress(b, to, d) // only now is it known to have extended speeds
			return
		}
		for i := range p.Node.Ports {
			if q := &p.Node.Ports[i]; q.Management() == p && mayBeFDR10(q) {
				x.askFDR10(b, q)
			}
		}
	})
}

func askPKeys(b *smp.Batch, to smp.Target, d *description) {
	keys := make([]fabric.PKey, d.port.PKeyCapacity())
	blocks := (len(keys) + mad.PKeysPerBlock - 1) / mad.PKeysPerBlock
	missing := blocks
	b.Add(&smp.Job{
		To: to, Count: blocks,
		Ask: func(block int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrPKeyTable, mad.PKeyTableModifier(0, block)) },
		Reply: func(block int, data *mad.Data, err error) {
			for i := 0; d.optional(err) && i < min(mad.PKeysPerBlock, len(keys)-block*mad.PKeysPerBlock); i++ {
				keys[block*mad.PKeysPerBlock+i] = fabric.PKey((*mad.PKeyTable)(data).Key(i))
			}
			if missing--; missing == 0 && d.err == nil {
				d.port.SetPKeys(keys)
			}
		},
	})
}

func (x *Explorer) failDescription(d description) error {
	p := d.port
	kind, complaint := Complaint(d.err)
	x.strikes[p.Node]++
	switch {
	case !x.subnet.Reachable(p):
		x.Describe(p)
	case x.strikes[p.Node] <= 2 && kind == fabric.SilentNode && (p.Peer == nil || p.Peer.Trouble == nil):
		x.Doubt(p)
	case p == x.subnet.Local:
		return fmt.Errorf("%w: %w", ErrLocalPort, d.err)
	case p.Node.Switch != nil:
		x.subnet.Expel(p, kind, "%s %s", p.Node.Name(), complaint)
	case p.State() == fabric.Active && p.Configured:
		p.Peer.Flag(kind, "%s %s", p.Peer.NeighbourName(), complaint)
	default:
		x.subnet.Expel(p, kind, "%s %s", p.Peer.NeighbourName(), complaint)
	}
	return nil
}
