package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// holdsLFT reports whether a switch is known to need nothing written to hold table.
func holdsLFT(s *subnet.Switch, table *routing.Table) bool {
	return s.LFT() == table && len(s.UnknownBlocks()) == 0 && s.Info().Settings.LFTTop == table.Top()
}

// staleBlocks lists the blocks that the switch does not, or may not, hold.
func staleBlocks(s *subnet.Switch, desired *routing.Table) []int {
	// Nothing is known of the entries above the old top. Those above the new top
	// are blanked, so that a later, higher top finds none of them.
	held := s.LFT()
	known := held.Blocks()
	if desired.Top() > held.Top() {
		known = (int(held.Top()) + 1) / routing.BlockSize
	}
	blocks := slices.Clone(s.UnknownBlocks())
	if known > 0 {
		blocks = slices.AppendSeq(blocks, desired.ChangedBlocks(held))
	}
	blocks = slices.DeleteFunc(blocks, func(block int) bool { return block >= known })
	slices.Sort(blocks)
	blocks = slices.Compact(blocks)
	for block := known; block < desired.Blocks(); block++ {
		blocks = append(blocks, block)
	}
	return blocks
}

// An lftWrite takes one switch to one table. A switch may refuse a block above its top,
// so the top rises before the blocks are written, and falls after.
type lftWrite struct {
	pass    *pass
	batch   wire.Batch
	node    *subnet.Node
	desired *routing.Table
	blocks  []int // in order

	missing int   // replies
	unknown []int // blocks that were sent and not acknowledged
	err     error
}

func (w *pass) writeLFT(b wire.Batch, n *subnet.Node, desired *routing.Table, blocks []int) {
	t := &lftWrite{pass: w, batch: b, node: n, desired: desired, blocks: blocks, missing: len(blocks)}
	if desired.Top() <= min(n.Switch.LFT().Top(), n.Switch.Info().Settings.LFTTop) {
		t.writeBlocks()
		return
	}
	t.setTop(func(err error) {
		if err != nil {
			w.fail(&n.Ports[0], fabric.ItemLFT, err)
			return
		}
		t.writeBlocks()
	})
}

func (t *lftWrite) writeBlocks() {
	if len(t.blocks) == 0 {
		t.setTop(t.finish)
		return
	}
	t.batch.WriteLFT(t.target(), t.desired, t.blocks, t.takeBlock)
}

func (t *lftWrite) target() wire.Target { return t.pass.subnet.Target(&t.node.Ports[0]) }

func (t *lftWrite) takeBlock(block int, shown routing.Block, err error) {
	if err == nil && !echoes(t.desired.Block(block), shown) {
		err = fmt.Errorf("LinearForwardingTable: %w", wire.ErrNotStored)
	}
	if err == nil {
		t.pass.sweep.Blocks++
	} else {
		t.unknown, t.err = append(t.unknown, block), cmp.Or(t.err, err)
	}
	t.missing--
	switch {
	case t.missing > 0:
	case t.err != nil:
		t.finish(t.err)
	default:
		t.setTop(t.finish)
	}
}

// echoes reports whether the switch stored every route. How it spells an unused entry is its own affair.
func echoes(sent, shown routing.Block) bool {
	if shown == sent {
		return true
	}
	for i, port := range sent {
		if port != routing.NoRoute && shown[i] != port {
			return false
		}
	}
	return true
}

// setTop sends the switch's lifetime with its top, and the top alone if that is refused.
func (t *lftWrite) setTop(done func(error)) {
	own, held := &t.node.Ports[0], t.node.Switch.Info()
	want := held.Settings
	want.LFTTop = t.desired.Top()
	if own.Acks.Refusals[fabric.ItemSwitchLifetime] == nil {
		want.Lifetime = t.pass.plan.Settings.Timers.OrDefault().SwitchLifetime
	}
	if want == held.Settings {
		done(nil)
		return
	}
	t.batch.WriteSwitch(t.target(), held, want, false, func(info *wire.SwitchInfo, err error) {
		switch {
		case wire.IsRefusal(err) && want.Lifetime != held.Settings.Lifetime:
			own.Refuse(fabric.ItemSwitchLifetime, err)
			t.setTop(done)
		case err != nil:
			done(err)
		case info.Settings.LFTTop != want.LFTTop:
			done(fmt.Errorf("it was given LinearFDBTop %d, and says it has %d", want.LFTTop, info.Settings.LFTTop))
		default:
			if info.Settings.Lifetime != want.Lifetime {
				own.Refuse(fabric.ItemSwitchLifetime, wire.ErrNotStored)
			}
			t.node.AcknowledgeSwitchInfo(info)
			done(nil)
		}
	})
}

// finish records what the switch is now known to hold.
func (t *lftWrite) finish(err error) {
	s := t.node.Switch
	if err == nil {
		s.BlankAboveTop = s.BlankAboveTop || slices.Contains(t.blocks, t.desired.Blocks()-1)
		s.MustRewrite = s.MustRewrite && len(t.blocks) < t.desired.Blocks()
		t.node.SetLFT(t.desired, nil)
		return
	}
	t.pass.fail(&t.node.Ports[0], fabric.ItemLFT, err)
	held := t.desired.Edit()
	held.SetTop(max(t.desired.Top(), s.LFT().Top())) // it falls last
	for _, block := range t.unknown {
		held.SetBlock(block, certain(t.node.Switch.LFT().Block(block), t.desired.Block(block)))
	}
	s.BlankAboveTop = false
	t.node.SetLFT(held.Table(), t.unknown)
}

// certain returns the entries that a switch has whether or not a Set reached it. The rest are blank.
func certain(before, sent routing.Block) routing.Block {
	for i := range sent {
		if sent[i] != before[i] {
			sent[i] = routing.NoRoute
		}
	}
	return sent
}
