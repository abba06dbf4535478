package program

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// WriteQoS gives each cabled port its lane tables. It follows Configure, which settles how many lanes there are.
func (w *Writer) WriteQoS(ctx context.Context, qos fabric.QoS) error {
	if len(qos.SLToVL) == 0 {
		return nil
	}
	b := w.Client.Batch()
	for p := range w.Subnet.Unsettled() {
		if p.Peer == nil || p.Shaped {
			continue
		}
		p.Shaped = true
		failed := func(_ *mad.Data, err error) {
			if err != nil && p.Shaped {
				p.Shaped = false
				w.fail(p, err)
			}
		}
		w.mapLevels(b, p, qos, failed)
		for block := uint8(1); block <= 4; block++ {
			if table, ok := Arbitration(qos, p.Info(), block); ok {
				b.Set(w.Subnet.Target(p), mad.AttrVLArbitration, mad.VLArbitrationModifier(block, p.SwitchPortNumber()), table, failed)
			}
		}
	}
	return b.Wait(ctx)
}

func (w *Writer) mapLevels(b *smp.Batch, p *subnet.Port, qos fabric.QoS, done func(*mad.Data, error)) {
	to, table := w.Subnet.Target(p), LevelMap(qos, p.Info())
	switch sw := p.Node.Switch; {
	case sw == nil && p.Info().CapabilityMask()&mad.CapSLMapping == 0, sw != nil && p.Info().VLCap() <= 1:
		// It has one lane, and no table.
	case sw == nil:
		b.Set(to, mad.AttrSLToVLTable, 0, table, done)
	case sw.Info.OptimizedSLToVL():
		b.Set(to, mad.AttrSLToVLTable, mad.AllInputPorts|mad.SLToVLModifier(0, p.Number), table, done)
	default:
		b.Add(&smp.Job{
			To: to, Count: len(p.Node.Ports),
			Ask: func(in int, m *mad.MAD) {
				m.Ask(mad.Set, mad.AttrSLToVLTable, mad.SLToVLModifier(uint8(in), p.Number))
				*m.Data() = table
			},
			Reply: func(_ int, data *mad.Data, err error) { done(data, err) },
		})
	}
}

// fold moves a lane that the port does not have onto one that it has, since
// packets mapped to a missing lane would be dropped.
func fold(lane uint8, port *mad.PortInfo) uint8 {
	if lane == fabric.DropLane {
		return lane
	}
	return lane % max(mad.DataVLs(port.OperationalVLs()), 1)
}

// LevelMap returns a port's SL-to-VL table.
func LevelMap(qos fabric.QoS, port *mad.PortInfo) mad.Data {
	var table mad.SLToVLTable
	for level, lane := range qos.SLToVL {
		table.SetLane(level, fold(lane, port))
	}
	return mad.Data(table)
}

// Arbitration returns one block of a port's arbitration tables, if it is to have that block.
func Arbitration(qos fabric.QoS, port *mad.PortInfo, block uint8) (_ mad.Data, ok bool) {
	turns, capacity := qos.Low, int(port.VLArbitrationLowCap())
	if block > 2 {
		turns, capacity = qos.High, int(port.VLArbitrationHighCap())
	}
	first := int(block-1) % 2 * mad.TurnsPerBlock
	if !qos.Arbitrates() || block < 1 || block > 4 || first >= capacity || port.VLCap() <= 1 {
		return mad.Data{}, false
	}
	turns = fit(turns, port, capacity)
	var table mad.VLArbitrationBlock
	for i := first; i < min(len(turns), first+mad.TurnsPerBlock); i++ {
		table.SetTurn(i-first, turns[i].Lane, turns[i].Weight)
	}
	return mad.Data(table), true
}

// fit folds the lanes. A table that is too long for the port gets one turn for
// each lane, so that cutting it short starves none.
func fit(turns []fabric.LaneWeight, port *mad.PortInfo, capacity int) (fitted []fabric.LaneWeight) {
	at := map[uint8]int{}
	for _, t := range turns {
		t.Lane = fold(t.Lane, port)
		if i, seen := at[t.Lane]; seen && len(turns) > capacity {
			fitted[i].Weight = uint8(min(int(fitted[i].Weight)+int(t.Weight), 255))
		} else if t.Weight > 0 {
			at[t.Lane], fitted = len(fitted), append(fitted, t)
		}
	}
	return fitted[:min(len(fitted), capacity)]
}
