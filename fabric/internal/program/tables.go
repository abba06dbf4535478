package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

var errBlockDiffers = errors.New("it stores other forwarding entries than it is given")

// WriteTables brings each switch that has a table in desired to that table.
func (w *Writer) WriteTables(ctx context.Context, desired routing.Tables) error {
	b := w.Client.Batch()
	for _, n := range w.Subnet.Switches() {
		if table := desired[n.GUID]; table != nil && !Holds(n.Switch, table) {
			t := &tableWrite{Writer: w, batch: b, node: n, desired: table, blocks: staleBlocks(n.Switch, table)}
			t.start()
		}
	}
	return b.Wait(ctx)
}

// Holds reports whether a switch is known to need nothing written to hold table.
func Holds(s *subnet.Switch, table *routing.Table) bool {
	return s.Table == table && len(s.Unknown) == 0 && s.Info.LinearFDBTop() == uint16(table.Top())
}

// staleBlocks lists the blocks that the switch does not, or may not, hold.
func staleBlocks(s *subnet.Switch, desired *routing.Table) []int {
	// Nothing is known of the entries above the old top. Those above the new top
	// are blanked, so that a later, higher top finds none of them.
	known := s.Table.Blocks()
	if desired.Top() > s.Table.Top() {
		known = (int(s.Table.Top()) + 1) / routing.BlockSize
	}
	blocks := slices.Clone(s.Unknown)
	if known > 0 {
		blocks = slices.AppendSeq(blocks, desired.ChangedBlocks(s.Table))
	}
	blocks = slices.DeleteFunc(blocks, func(block int) bool { return block >= known })
	slices.Sort(blocks)
	blocks = slices.Compact(blocks)
	for block := known; block < desired.Blocks(); block++ {
		blocks = append(blocks, block)
	}
	return blocks
}

// A tableWrite takes one switch to one table: the blocks, and then the top, so
// that a LID is never looked up before its entry is there.
type tableWrite struct {
	*Writer
	batch   *smp.Batch
	node    *subnet.Node
	desired *routing.Table
	blocks  []int

	answered int
	unknown  []int
	err      error
}

func (t *tableWrite) target() smp.Target { return t.Subnet.Target(&t.node.Ports[0]) }

func (t *tableWrite) start() {
	if len(t.blocks) == 0 {
		t.setTop()
		return
	}
	t.batch.Add(&smp.Job{To: t.target(), Count: len(t.blocks), Ask: t.ask, Reply: t.reply})
}

func (t *tableWrite) ask(i int, m *mad.MAD) {
	m.Ask(mad.Set, mad.AttrLinearTable, uint32(t.blocks[i]))
	*m.Data() = mad.Data(t.desired.Block(t.blocks[i]))
}

func (t *tableWrite) reply(i int, data *mad.Data, err error) {
	if err == nil && !t.echoes(t.blocks[i], routing.Block(*data)) {
		err = errBlockDiffers
	}
	if err == nil {
		t.Blocks++
	} else {
		t.unknown, t.err = append(t.unknown, t.blocks[i]), cmp.Or(t.err, err)
	}
	if t.answered++; t.answered == len(t.blocks) {
		t.setTop()
	}
}

// echoes reports whether the switch stored every route. How it spells an unused entry is its own affair.
func (t *tableWrite) echoes(index int, reply routing.Block) bool {
	sent := t.desired.Block(index)
	if reply == sent {
		return true
	}
	for i, port := range sent {
		if port != routing.NoRoute && reply[i] != port {
			return false
		}
	}
	return true
}

func (t *tableWrite) setTop() {
	s, top := t.node.Switch, uint16(t.desired.Top())
	if t.err != nil || s.Info.LinearFDBTop() == top && s.Info.LifeTimeValue() == switchLifetime {
		t.finish()
		return
	}
	info := s.Info
	info.SetLinearFDBTop(top)
	info.SetLifeTimeValue(switchLifetime)
	info.SetPortStateChange(false) // true would clear a change that nobody has looked at
	t.batch.Set(t.target(), mad.AttrSwitchInfo, 0, mad.Data(info), func(data *mad.Data, err error) {
		if got := (*mad.SwitchInfo)(data).LinearFDBTop(); err == nil && got != top {
			err = fmt.Errorf("it was given LinearFDBTop %d, and says it has %d", top, got)
		}
		if t.err = err; err == nil {
			t.node.AcknowledgeSwitchInfo(&info)
		}
		t.finish()
	})
}

// finish records what the switch is now known to hold.
func (t *tableWrite) finish() {
	s := t.node.Switch
	if t.err == nil {
		s.Table, s.Unknown = t.desired, nil
		return
	}
	t.fail(&t.node.Ports[0], t.err)
	held := t.desired.Edit()
	held.SetTop(min(s.Table.Top(), t.desired.Top()))
	for _, block := range t.unknown {
		held.SetBlock(block, (*routing.Table)(nil).Block(block))
	}
	s.Table, s.Unknown = held.Table(), t.unknown
}
