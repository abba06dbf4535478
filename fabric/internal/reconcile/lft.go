package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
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

// An lftWrite takes one switch to one table: the blocks, and then the top, so
// that a LID is never looked up before its entry is there.
type lftWrite struct {
	pass    *pass
	batch   wire.Batch
	node    *subnet.Node
	desired *routing.Table

	missing int   // replies
	unknown []int // blocks that were sent and not acknowledged
	err     error
}

func (w *pass) writeLFT(b wire.Batch, n *subnet.Node, desired *routing.Table) {
	blocks := staleBlocks(n.Switch, desired)
	t := &lftWrite{pass: w, batch: b, node: n, desired: desired, missing: len(blocks)}
	if len(blocks) == 0 {
		t.setTop()
		return
	}
	b.WriteLFT(t.target(), desired, blocks, t.takeBlock)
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
	if t.missing == 0 {
		t.setTop()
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

func (t *lftWrite) setTop() {
	held := t.node.Switch.Info()
	want := held.Settings
	want.LFTTop, want.Lifetime = t.desired.Top(), plan.SwitchLifetime
	if t.err != nil || want == held.Settings {
		t.finish()
		return
	}
	t.batch.WriteSwitch(t.target(), held, want, false, func(info *wire.SwitchInfo, err error) {
		if err == nil && info.Settings.LFTTop != want.LFTTop {
			err = fmt.Errorf("it was given LinearFDBTop %d, and says it has %d", want.LFTTop, info.Settings.LFTTop)
		}
		if err == nil {
			t.node.AcknowledgeSwitchInfo(info)
		}
		t.err = err
		t.finish()
	})
}

// finish records what the switch is now known to hold.
func (t *lftWrite) finish() {
	if t.err == nil {
		t.node.SetLFT(t.desired, nil)
		return
	}
	t.pass.fail(&t.node.Ports[0], fabric.ItemLFT, t.err)
	held := t.desired.Edit()
	held.SetTop(min(t.node.Switch.LFT().Top(), t.desired.Top()))
	for _, block := range t.unknown {
		held.SetBlock(block, certain(t.node.Switch.LFT().Block(block), t.desired.Block(block)))
	}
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
