package sim

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const (
	arbitrationTurns = 8 // in each of a port's two tables
	allOutputPorts   = 1 << 16
)

// lanes holds a port's tables. They are allocated as they are written.
type lanes struct {
	levels    [][8]byte // by input port; an end port has one
	low, high *[2 * arbitrationTurns]byte
}

// hasOptimizedSLToVL is true of about half the switches, so that every fabric has both kinds.
func (n *node) hasOptimizedSLToVL() bool { return bits.OnesCount64(uint64(n.spec.GUID))%2 == 1 }

func (p *port) hasLaneTables() bool { return p.info.VLCap() > 1 && !p.isBasePort0() }

func (p *port) levelMap(in uint8) (table mad.SLToVLTable) {
	if int(in) < len(p.lanes.levels) {
		copy(table[:], p.lanes.levels[in][:])
	}
	return table
}

func (p *port) setLevelMap(in int, data *mad.Data) {
	if p.lanes.levels == nil {
		p.lanes.levels = make([][8]byte, len(p.node.ports))
	}
	p.lanes.levels[in] = [8]byte(data[:])
}

// hasLaneFor reports whether a service level maps to a data lane that is in operation.
func (p *port) hasLaneFor(in, level uint8) bool {
	table := p.levelMap(in)
	return table.Lane(int(level&0xF)) < mad.DataVLs(p.info.OperationalVLs())
}

func (f *Fabric) slToVLTable(r request) mad.Status {
	if r.at.node.isSwitch() {
		return f.switchSLToVLTable(r)
	}
	if !r.at.hasLaneTables() {
		return mad.StatusUnsupportedAttribute
	}
	if r.set {
		r.at.setLevelMap(0, r.data)
	}
	*r.data = mad.Data(r.at.levelMap(0))
	return 0
}

func (f *Fabric) switchSLToVLTable(r request) mad.Status {
	n := r.at.node
	in, out := n.port(r.modifier>>8&0xFF), n.port(r.modifier&0xFF)
	everyIn, everyOut := r.modifier&mad.AllInputPorts != 0, r.modifier&allOutputPorts != 0
	if in == nil || out == nil || (everyIn || everyOut) && (!r.set || !n.switchInfo.OptimizedSLToVL()) {
		return f.invalid(r.at, "SL-to-VL modifier 0x%x", r.modifier)
	}
	if !everyOut && !out.hasLaneTables() {
		return mad.StatusInvalidValue
	}
	for o := 0; r.set && o < len(n.ports); o++ {
		exit := &n.ports[o]
		for i := 0; (everyOut || exit == out) && exit.hasLaneTables() && i < len(n.ports); i++ {
			if everyIn || i == int(in.number) {
				exit.setLevelMap(i, r.data)
			}
		}
	}
	*r.data = mad.Data(out.levelMap(in.number))
	return 0
}

func (f *Fabric) vlArbitration(r request) mad.Status {
	p, block := r.at, r.modifier>>16
	if p.node.isSwitch() {
		p = p.node.port(r.modifier & 0xFFFF)
	}
	if p == nil || !p.hasLaneTables() || block != 1 && block != 3 {
		return f.invalid(r.at, "arbitration modifier 0x%x", r.modifier)
	}
	table := &p.lanes.low
	if block == 3 {
		table = &p.lanes.high
	}
	if r.set {
		*table = new([2 * arbitrationTurns]byte(r.data[:]))
	}
	if *r.data = (mad.Data{}); *table != nil {
		copy(r.data[:], (*table)[:])
	}
	return 0
}

// Lanes returns the lane of each service level, for packets that leave by a port.
// On a switch, in is the port that they came in by. Elsewhere it is 0.
func (f *Fabric) Lanes(out fabric.PortID, in uint8) (byLevel [16]uint8) {
	f.locked(func() {
		table := f.port(out).levelMap(in)
		for level := range byLevel {
			byLevel[level] = table.Lane(level)
		}
	})
	return byLevel
}
