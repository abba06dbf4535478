package program

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

var errPKeysDiffer = errors.New("it stores other P_Keys than it is given")

// A PKeyTable is the keys that one port is to hold, by index.
type PKeyTable struct {
	Port *subnet.Port
	Keys []fabric.PKey
}

// WritePKeys writes the blocks that differ from what each port is known to hold.
func (w *Writer) WritePKeys(ctx context.Context, tables []PKeyTable) error {
	b := w.Client.Batch()
	for _, t := range tables {
		w.writePKeys(b, t)
	}
	return b.Wait(ctx)
}

func (w *Writer) writePKeys(b *smp.Batch, t PKeyTable) {
	p := t.Port
	var blocks []int
	for block := 0; block*mad.PKeysPerBlock < p.PKeyCapacity(); block++ {
		if p.PKeys() == nil || pkeyBlock(t.Keys, block) != pkeyBlock(p.PKeys(), block) {
			blocks = append(blocks, block)
		}
	}
	if p.Partitioned = len(blocks) == 0; p.Partitioned {
		return
	}
	missing, failure := len(blocks), error(nil)
	b.Add(&smp.Job{
		To: w.Subnet.Target(p), Count: len(blocks),
		Ask: func(i int, m *mad.MAD) {
			m.Ask(mad.Set, mad.AttrPKeyTable, mad.PKeyTableModifier(p.SwitchPortNumber(), blocks[i]))
			*m.Data() = mad.Data(pkeyBlock(t.Keys, blocks[i]))
		},
		Reply: func(i int, data *mad.Data, err error) {
			if err == nil && !showsPKeys(data, t, blocks[i]) {
				err = errPKeysDiffer
			}
			failure = cmp.Or(failure, err)
			if missing--; missing > 0 {
				return
			}
			if failure != nil {
				p.SetPKeys(nil)
				w.fail(p, failure)
				return
			}
			p.SetPKeys(t.Keys)
			p.Partitioned = true
		},
	})
}

// showsPKeys reports whether a reply is one block of a table, as far as the port has room.
func showsPKeys(data *mad.Data, t PKeyTable, block int) bool {
	want, used := pkeyBlock(t.Keys, block), min(t.Port.PKeyCapacity()-block*mad.PKeysPerBlock, mad.PKeysPerBlock)
	return slices.Equal(data[:2*used], want[:2*used])
}

func pkeyBlock(keys []fabric.PKey, block int) (table mad.PKeyTable) {
	keys = keys[min(block*mad.PKeysPerBlock, len(keys)):]
	for i, key := range keys[:min(len(keys), mad.PKeysPerBlock)] {
		table.SetKey(i, uint16(key))
	}
	return table
}
