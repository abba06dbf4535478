package reconcile

import (
	"context"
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
