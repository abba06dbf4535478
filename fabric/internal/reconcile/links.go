package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// resetLinks sends links back to Init, where they carry no traffic.
func (w *pass) resetLinks(ctx context.Context) error {
	var ports []*subnet.Port
	for _, p := range w.ports {
		if p.want.State == fabric.Down {
			ports = append(ports, p.is)
		}
	}
	return w.restart(ctx, ports, wire.PortChange{State: fabric.Down})
}

// maxResets is how many links one sweep restarts for their MTU or VLs. Each costs it a pass.
const maxResets = 8

// resetNextLink comes after the tables, when no route uses the link that need not.
func (w *pass) resetNextLink(ctx context.Context) error {
	id := w.plan.Drains.Reset
	if id.IsZero() || w.sweep.resets == maxResets {
		return nil
	}
	w.sweep.resets++
	p := w.subnet.Port(id)
	p.Refuse(fabric.ItemLinkReset, errStillUp) // which is forgotten when the link goes down
	return w.restart(ctx, []*subnet.Port{p}, wire.PortChange{State: fabric.Down})
}

var errStillUp = errors.New("its link did not restart")

func (w *pass) enablePorts(ctx context.Context) error { return w.setPhysicalStates(ctx, wire.Enable) }

// disablePorts comes after the tables, when no route uses those ports.
func (w *pass) disablePorts(ctx context.Context) error { return w.setPhysicalStates(ctx, wire.Disable) }

func (w *pass) setPhysicalStates(ctx context.Context, state wire.Physical) error {
	wanted := w.plan.Drains.Physical
	var ports []*subnet.Port
	for _, id := range slices.SortedFunc(maps.Keys(wanted), fabric.PortID.Compare) {
		if p := w.subnet.Port(id); wanted[id] == state && !isIn(p, state) && w.subnet.Answers(p) {
			ports = append(ports, p)
		}
	}
	return w.restart(ctx, ports, wire.PortChange{Physical: state})
}

func isIn(p *subnet.Port, state wire.Physical) bool {
	return p.Info().Disabled == (state == wire.Disable)
}

// restart sends Sets that take links down or up. There is no reply if the request came in
// by that very link, so none is recorded: discovery sees each change for itself.
func (w *pass) restart(ctx context.Context, ports []*subnet.Port, change wire.PortChange) error {
	b := w.sweep.Client.Batch()
	for _, p := range ports {
		if w.sweep.restarted[p.ID()] {
			continue
		}
		if w.sweep.restarted == nil {
			w.sweep.restarted = map[fabric.PortID]bool{}
		}
		w.sweep.restarted[p.ID()] = true
		w.result.Restarted = append(w.result.Restarted, p)
		b.WritePort(w.subnet.WirePort(p), change, func(_ *wire.PortInfo, err error) {
			delete(p.Acks.Refusals, fabric.ItemPhysicalState)
			if change.Physical != 0 && wire.IsRefusal(err) {
				p.Refuse(fabric.ItemPhysicalState, err)
			}
		})
	}
	return b.Wait(ctx)
}
