package program

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// The Sets here take a link down. Their replies are not recorded, so that
// discovery sees each change for itself.

// Reset takes links back to Init, where they carry no traffic.
func (w *Writer) Reset(ctx context.Context, ports []*subnet.Port) error {
	return w.restart(ctx, ports, func(info *mad.PortInfo) { info.SetPortState(uint8(fabric.Down)) })
}

// Disable turns ports off.
func (w *Writer) Disable(ctx context.Context, ports []*subnet.Port) error {
	return w.restart(ctx, ports, func(info *mad.PortInfo) { info.SetPortPhysicalState(mad.PhysDisabled) })
}

// Enable turns ports on again.
func (w *Writer) Enable(ctx context.Context, ports []*subnet.Port) error {
	return w.restart(ctx, ports, func(info *mad.PortInfo) { info.SetPortPhysicalState(mad.PhysPolling) })
}

func (w *Writer) restart(ctx context.Context, ports []*subnet.Port, edit func(*mad.PortInfo)) error {
	b := w.Client.Batch()
	for _, p := range ports {
		info := p.Info().Unchanged()
		edit(&info)
		// There is no reply if the request came in by that very link.
		b.Set(w.Subnet.Target(p), mad.AttrPortInfo, p.Modifier(), mad.Data(info), func(*mad.Data, error) {})
	}
	return b.Wait(ctx)
}

// Reregister asks the hosts that were already running to tell the subnet
// administrator again of their multicast groups and services.
func (w *Writer) Reregister(ctx context.Context) error {
	return w.apply(ctx, change{
		needed: func(p *subnet.Port) bool {
			return !p.Registered && p.Node.Switch == nil && p.Info().CapabilityMask()&mad.CapClientReregister != 0
		},
		edit: func(_ *subnet.Port, info *mad.PortInfo) { info.SetClientReregister(true) },
		check: func(p *subnet.Port, acknowledged bool) error {
			p.Registered = acknowledged
			return nil
		},
	})
}
