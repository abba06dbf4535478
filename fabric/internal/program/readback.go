package program

import (
	"cmp"
	"context"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// ReadTables replaces what is known of the switches' tables with what they hold.
// It returns those that held something else than was known.
func (w *Writer) ReadTables(ctx context.Context, switches []*subnet.Node) (differing []*subnet.Node, err error) {
	b := w.Client.Batch()
	for _, n := range switches {
		s := n.Switch
		if !w.Subnet.Reachable(&n.Ports[0]) {
			continue
		}
		askTable(b, w.Subnet.Target(&n.Ports[0]), &s.Info, s.Table, func(table *routing.Table, err error) {
			if err != nil {
				w.fail(&n.Ports[0], err)
				return
			}
			if s.Table != nil && len(s.Unknown) == 0 && table != s.Table {
				differing = append(differing, n)
			}
			s.Table, s.Unknown = table, nil
		})
	}
	err = b.Wait(ctx)
	return differing, err
}

// ReadTable returns what one switch holds now. It touches no model, so any goroutine may call it.
func ReadTable(ctx context.Context, client smp.Client, to smp.Target) (table *routing.Table, failure error) {
	b := client.Batch()
	b.Get(to, mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		if failure = err; err == nil {
			askTable(b, to, (*mad.SwitchInfo)(data), nil, func(t *routing.Table, err error) { table, failure = t, err })
		}
	})
	err := b.Wait(ctx)
	return table, cmp.Or(err, failure)
}

// askTable reads a switch's blocks as edits of expected, which is what it
// returns if the switch agrees. A switch that routes nothing has a nil table.
func askTable(b *smp.Batch, to smp.Target, info *mad.SwitchInfo, expected *routing.Table, done func(*routing.Table, error)) {
	top := routing.LID(info.LinearFDBTop())
	if !top.IsUnicast() || uint16(top) >= info.LinearFDBCap() {
		done(nil, nil)
		return
	}
	table := expected.Edit()
	table.SetTop(top)
	blocks := int(top)/routing.BlockSize + 1
	missing, failure := blocks, error(nil)
	b.Add(&smp.Job{
		To: to, Count: blocks,
		Ask: func(block int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrLinearTable, uint32(block)) },
		Reply: func(block int, data *mad.Data, err error) {
			if failure = cmp.Or(failure, err); err == nil {
				table.SetBlock(block, routing.Block(*data))
			}
			if missing--; missing == 0 {
				done(table.Table(), failure)
			}
		},
	})
}
