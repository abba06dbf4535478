package reconcile

import (
	"context"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (w *pass) writeMFT(b wire.Batch, n *subnet.Node, blocks wire.MFT) {
	for index, want := range blocks {
		held := n.Switch.MFT().Block(index)
		if want == nil || held != nil && *held == *want {
			continue
		}
		b.WriteMFT(w.subnet.Target(&n.Ports[0]), len(n.Ports), index, held, want, func(err error) {
			if err != nil {
				n.SetMFT(n.Switch.MFT().With(index, nil))
				w.fail(&n.Ports[0], fabric.ItemMFT, err)
				return
			}
			n.SetMFT(n.Switch.MFT().With(index, want))
		})
	}
}

// lacksMFTTop reports whether a switch has another MulticastFDBTop than the planned one, which it returns.
func lacksMFTTop(n *subnet.Node, m *plan.Multicast) (top fabric.LID, lacks bool) {
	top = m.Top(n.Switch.Info(), n.Ports[0].Info())
	return top, top != 0 && top != n.Switch.Info().Settings.MFTTop
}

// writeMFTTops follows the blocks, so that a top never rises over entries that nobody has seen.
func (w *pass) writeMFTTops(ctx context.Context, m *plan.Multicast) error {
	b := w.sweep.Client.Batch()
	for _, n := range w.subnet.Answering(w.subnet.Switches()) {
		own, held := &n.Ports[0], n.Switch.Info()
		top, lacks := lacksMFTTop(n, m)
		if !lacks || own.Acks.Refusals[fabric.ItemMFTTop] != nil {
			continue
		}
		want := held.Settings
		want.MFTTop = top
		b.WriteSwitch(w.subnet.Target(own), held, want, false, func(info *wire.SwitchInfo, err error) {
			if err != nil {
				w.fail(own, fabric.ItemMFTTop, err)
				return
			}
			n.SetSwitchInfo(info)
			if info.Settings.MFTTop != top {
				own.Refuse(fabric.ItemMFTTop, fmt.Errorf("MulticastFDBTop: %w", wire.ErrNotStored))
			}
		})
	}
	return b.Wait(ctx)
}
