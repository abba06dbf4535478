package reconcile

import (
	"context"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// lacksMFTBlock reports whether a switch has yet to be given a block. Nil asks for nothing.
func lacksMFTBlock(n *subnet.Node, index int, want *wire.MFTBlock) bool {
	held, offered := n.Switch.MFT().Block(index), n.Switch.ShortMFT.Block(index)
	switch {
	case want == nil:
		return false
	case held == nil:
		return true
	}
	return *held != *want && (offered == nil || *offered != *want || !held.Within(want))
}

func (w *pass) writeMFT(b wire.Batch, n *subnet.Node, blocks wire.MFT) {
	own := &n.Ports[0]
	for index, want := range blocks {
		if !lacksMFTBlock(n, index, want) {
			continue
		}
		b.WriteMFT(w.subnet.Target(own), len(n.Ports), index, n.Switch.MFT().Block(index), want, func(err error) {
			switch {
			case err == nil:
				n.SetMFT(n.Switch.MFT().With(index, want))
				if n.Switch.ShortMFT.Block(index) != nil {
					n.Switch.ShortMFT = n.Switch.ShortMFT.With(index, nil)
				}
			case wire.IsDeclined(err):
				w.readDeclinedMFT(b, n, index, want, err)
			default:
				w.failMFT(n, index, err)
			}
		})
	}
}

// readDeclinedMFT keeps a switch that holds part of a verified block, which can close no loop. One that holds anything else fails.
func (w *pass) readDeclinedMFT(b wire.Batch, n *subnet.Node, index int, want *wire.MFTBlock, declined error) {
	own := &n.Ports[0]
	b.ReadMFT(w.subnet.Target(own), len(n.Ports), index, func(held *wire.MFTBlock, err error) {
		if err != nil || !held.Within(want) {
			w.failMFT(n, index, declined)
			return
		}
		n.SetMFT(n.Switch.MFT().With(index, held))
		if *held != *want {
			n.Switch.ShortMFT = n.Switch.ShortMFT.With(index, want)
			own.Refuse(fabric.ItemMFTEntries, declined)
		}
	})
}

func (w *pass) failMFT(n *subnet.Node, index int, err error) {
	n.SetMFT(n.Switch.MFT().With(index, nil))
	w.fail(&n.Ports[0], fabric.ItemMFT, err)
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
