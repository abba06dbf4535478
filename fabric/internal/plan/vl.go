package plan

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A vlShape is all that a port's VL tables depend on.
type vlShape struct {
	qos                 *fabric.QoS
	vls, low, high      uint8
	mapsSLs, arbitrates bool
}

// A vlTableCache lets all ports of one shape share their tables.
type vlTableCache map[vlShape]*wire.VLTables

// planVLTables gives each linked port its SL-to-VL and arbitration tables, if the settings have any.
func (p *Plan) planVLTables(n *Node, cache vlTableCache) {
	view := n.Observed.View
	for i := range n.Ports {
		qos := p.Settings.QoS.For(view.Type, uint8(i))
		if len(qos.SLToVL) == 0 || view.Ports[i].Peer.IsZero() && (i != 0 || !view.EnhancedPort0) {
			continue
		}
		info := n.Observed.Ports[i].Info
		shape := vlShape{
			qos: qos, vls: max(n.Ports[i].Settings.VLs, 1), low: info.LowArbitration, high: info.HighArbitration,
			mapsSLs: info.CanMapSLs, arbitrates: qos.Arbitrates() && info.VLCap > 1,
		}
		if n.Observed.Switch != nil {
			shape.mapsSLs = info.VLCap > 1 && n.Observed.Ports[0].Info.CanMapSLs
		}
		if cache[shape] == nil {
			cache[shape] = shape.tables()
		}
		n.Ports[i].VLTables = cache[shape]
	}
}

func (s vlShape) tables() *wire.VLTables {
	qos := s.qos
	t := &wire.VLTables{MapsSLs: s.mapsSLs, Arbitrates: s.arbitrates}
	for sl, vl := range qos.SLToVL {
		t.SLToVL[sl] = s.fold(vl)
	}
	copy(t.Low[:], s.fit(qos.Low, int(s.low)))
	copy(t.High[:], s.fit(qos.High, int(s.high)))
	return t
}

// fold moves a VL that the port does not have onto one that it has, since
// packets mapped to a missing VL would be dropped.
func (s vlShape) fold(vl uint8) uint8 {
	if vl == fabric.DropLane {
		return vl
	}
	return vl % s.vls
}

// fit folds the VLs. A table that is too long for the port gets one entry for
// each VL, so that cutting it short starves none.
func (s vlShape) fit(entries []fabric.LaneWeight, capacity int) (fitted []fabric.LaneWeight) {
	at := map[uint8]int{}
	for _, e := range entries {
		e.Lane = s.fold(e.Lane)
		if i, seen := at[e.Lane]; seen && len(entries) > capacity {
			fitted[i].Weight = uint8(min(int(fitted[i].Weight)+int(e.Weight), 255))
		} else if e.Weight > 0 {
			at[e.Lane] = len(fitted)
			fitted = append(fitted, e)
		}
	}
	return fitted[:min(len(fitted), capacity)]
}

// vlsNeeded returns how many VLs the hosts' service levels take.
func vlsNeeded(qos *fabric.QoS) uint8 {
	needed := uint8(1)
	for _, vl := range qos.For(fabric.Adapter, 1).SLToVL {
		if vl != fabric.DropLane {
			needed = max(needed, vl+1)
		}
	}
	return needed
}
