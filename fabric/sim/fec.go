package sim

import (
	"math"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// fecCounters are the blocks that a receiver has mended, and those that it could not.
type fecCounters struct {
	bitErrorRate             float64 // before correction
	settled                  time.Time
	corrected, uncorrectable float64
}

// Strain has a port's FEC correct bit errors at this rate, whether or not packets arrive.
// None is lost, and no other counter shows it. Zero mends it.
func (f *Fabric) Strain(id fabric.PortID, bitErrorRate float64) {
	f.locked(func() {
		p := f.externalPort(id)
		p.settleFEC()
		p.counters.fec.bitErrorRate = bitErrorRate
	})
}

// CountUncorrectable adds to the blocks that a port's FEC could not correct.
func (f *Fabric) CountUncorrectable(id fabric.PortID, blocks uint32) {
	f.locked(func() { f.externalPort(id).counters.fec.uncorrectable += float64(blocks) })
}

func (p *port) settleFEC() {
	c, now := &p.counters.fec, time.Now()
	c.corrected += c.bitErrorRate * p.active.speed.LaneRate() * float64(p.active.width) * 1e9 * now.Sub(c.settled).Seconds()
	c.settled = now
}

// serveFEC gives the Reed-Solomon layout from EDR on. A Set clears every counter.
func serveFEC(at *port, m *mad.MAD) mad.Status {
	p := at.node.port(uint32((*mad.PortCounters)(m.Data()).PortSelect()))
	switch {
	case p == nil || p.agent != at.agent:
		return mad.StatusInvalidValue
	case p.best.speed < fabric.FDR10 || p.node.habits.Lacks.has(FECCounters):
		return mad.StatusUnsupportedAttribute
	}
	p.settleFEC()
	c := &p.counters.fec
	if m.Method() == mad.Set {
		c.corrected, c.uncorrectable = 0, 0
	}
	m.FECCounters().SetBlocks(uint32(min(c.corrected, math.MaxUint32)), uint32(min(c.uncorrectable, math.MaxUint32)), p.active.speed >= fabric.EDR)
	return 0
}
