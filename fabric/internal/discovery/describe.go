package discovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A description gathers the attributes of one addressable port.
type description struct {
	port *subnet.Port
	err  error
}

// failIfSilent takes the error of a request that a node is free to refuse.
func (d *description) failIfSilent(err error) {
	if errors.Is(err, wire.ErrTimeout) {
		d.err = err
	}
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

func (x *Explorer) askDescription(b wire.Batch, d *description) {
	p, port := d.port, x.subnet.WirePort(d.port)
	b.ReadDescription(port.To, func(text string, err error) {
		d.failIfSilent(err)
		if err == nil {
			p.Node.SetDescription(text)
		}
	})
	b.ReadPKeys(port, p.PKeyCapacity(), func(keys []fabric.PKey, err error) {
		d.failIfSilent(err)
		if d.err == nil {
			p.SetPKeys(keys) // a block that it refused to show is blank, and so will be written
		}
	})
	b.ReadPorts([]wire.Port{port}, func(_ int, info *wire.PortInfo, err error) {
		if err == nil && p.Node.Switch == nil {
			err = checkPortInfo(info)
		}
		switch {
		case err != nil:
			d.err = err
		case p == x.subnet.Local && p.Node.Switch == nil:
			x.observePort(p, info, Ports)
		default:
			p.SetInfo(info)
		}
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
		x.subnet.Exclude(p, subnet.Troublef(kind, "%s %s", p.Node.Name(), complaint))
	case p.State() == fabric.Active && p.Acks.Configured:
		p.Peer.Flag(subnet.Troublef(kind, "%s %s", p.Peer.NeighbourName(), complaint))
	default:
		x.subnet.Exclude(p, subnet.Troublef(kind, "%s %s", p.Peer.NeighbourName(), complaint))
	}
	return nil
}
