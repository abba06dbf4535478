package sim

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	arbitrationEntries = 8 // in each of a port's two tables
	allOutputPorts     = 1 << 16
)

// vlTables are a port's SL-to-VL and VL arbitration tables. They are allocated as they are written.
type vlTables struct {
	slToVL    [][8]byte // by input port; an end port has one
	low, high *[2 * arbitrationEntries]byte
}

// hasOptimizedSLToVL is true of about half the switches, so that every fabric has both kinds.
func (n *node) hasOptimizedSLToVL() bool { return bits.OnesCount64(uint64(n.spec.GUID))%2 == 1 }

func (p *port) hasVLTables() bool { return p.info.VLCap() > 1 && !p.isBasePort0() }

func (p *port) slToVL(in uint8) (table mad.SLToVLTable) {
	if int(in) < len(p.vls.slToVL) {
		copy(table[:], p.vls.slToVL[in][:])
	}
	return table
}

func (p *port) setSLToVL(in int, data *mad.Data) {
	if p.vls.slToVL == nil {
		p.vls.slToVL = make([][8]byte, len(p.node.ports))
	}
	p.vls.slToVL[in] = [8]byte(data[:])
}

// hasVLFor reports whether an SL maps to a data VL that is in operation.
func (p *port) hasVLFor(in, sl uint8) bool {
	table := p.slToVL(in)
	return table.Lane(int(sl&0xF)) < mad.DataVLs(p.info.OperationalVLs())
}

func (f *Fabric) slToVLTable(r request) mad.Status {
	if r.at.node.isSwitch() {
		return f.switchSLToVLTable(r)
	}
	if !r.at.hasVLTables() {
		return mad.StatusUnsupportedAttribute
	}
	if r.set {
		r.at.setSLToVL(0, r.data)
	}
	*r.data = mad.Data(r.at.slToVL(0))
	return 0
}

func (f *Fabric) switchSLToVLTable(r request) mad.Status {
	n := r.at.node
	in, out := n.port(r.modifier>>8&0xFF), n.port(r.modifier&0xFF)
	everyIn, everyOut := r.modifier&mad.AllInputPorts != 0, r.modifier&allOutputPorts != 0
	if in == nil || out == nil || (everyIn || everyOut) && (!r.set || !n.switchInfo.OptimizedSLToVL()) {
		return f.invalid(r.at, "SL-to-VL modifier 0x%x", r.modifier)
	}
	if !everyOut && !out.hasVLTables() {
		return mad.StatusInvalidValue
	}
	for o := 0; r.set && o < len(n.ports); o++ {
		exit := &n.ports[o]
		for i := 0; (everyOut || exit == out) && exit.hasVLTables() && i < len(n.ports); i++ {
			if everyIn || i == int(in.number) {
				exit.setSLToVL(i, r.data)
			}
		}
	}
	*r.data = mad.Data(out.slToVL(in.number))
	return 0
}

func (f *Fabric) vlArbitration(r request) mad.Status {
	p, block := r.at, r.modifier>>16
	if p.node.isSwitch() {
		p = p.node.port(r.modifier & 0xFFFF)
	}
	if p == nil || !p.hasVLTables() || block != 1 && block != 3 {
		return f.invalid(r.at, "arbitration modifier 0x%x", r.modifier)
	}
	table := &p.vls.low
	if block == 3 {
		table = &p.vls.high
	}
	if r.set {
		*table = new([2 * arbitrationEntries]byte(r.data[:]))
	}
	*r.data = mad.Data{}
	if *table != nil {
		copy(r.data[:], (*table)[:])
	}
	return 0
}

// Lanes returns the VL of each SL, for packets that leave by a port.
// On a switch, in is the port that they came in by. Elsewhere it is 0.
func (f *Fabric) Lanes(out fabric.PortID, in uint8) (bySL [16]uint8) {
	f.locked(func() {
		table := f.port(out).slToVL(in)
		for sl := range bySL {
			bySL[sl] = table.Lane(sl)
		}
	})
	return bySL
}
