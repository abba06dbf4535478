package subnet

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A speedSet has bit s set for each fabric.Speed s.
type speedSet uint16

// speeds joins the three fields that PortInfo has grown for one purpose. The
// later two count only if the port's capabilities say so.
func (p *Port) speeds(legacy, extended, extended2 uint8) speedSet {
	capabilities := &p.Management().info
	set := speedSet(legacy&0x7) << fabric.SDR
	if capabilities.CapabilityMask()&mad.CapExtendedSpeeds == 0 {
		return set
	}
	set |= speedSet(extended&0xF) << fabric.FDR
	if capabilities.CapabilityMask()&mad.CapCapabilityMask2 != 0 && capabilities.CapabilityMask2()&mad.Cap2ExtendedSpeeds2 != 0 {
		set |= speedSet(extended2&0x1) << fabric.XDR
	}
	return set
}

func (s speedSet) fastest() fabric.Speed { return fabric.Speed(max(bits.Len16(uint16(s))-1, 0)) }

// Speed returns the speed that the port's link trained to.
func (p *Port) Speed() fabric.Speed {
	speed := p.speeds(p.info.LinkSpeedActive(), p.info.LinkSpeedExtActive(), p.info.LinkSpeedExtActive2()).fastest()
	if speed == fabric.QDR && p.fdr10 {
		return fabric.FDR10
	}
	return speed
}

func (p *Port) enabledSpeeds() speedSet {
	return p.speeds(
		p.info.LinkSpeedSupported()&p.info.LinkSpeedEnabled(),
		p.info.LinkSpeedExtSupported()&p.info.LinkSpeedExtEnabled(),
		p.info.LinkSpeedExtSupported2()&p.info.LinkSpeedExtEnabled2())
}

// The bits of the link width fields.
const (
	width1x = 1 << iota
	width4x
	width8x
	width12x
	width2x
)

// widest returns the most lanes that a link width field allows.
func widest(field uint8) uint8 {
	for _, w := range [...]struct{ bit, lanes uint8 }{{width12x, 12}, {width8x, 8}, {width4x, 4}, {width2x, 2}, {width1x, 1}} {
		if field&w.bit != 0 {
			return w.lanes
		}
	}
	return 0
}

// Width returns the number of lanes that the port's link trained to.
func (p *Port) Width() uint8 { return widest(p.info.LinkWidthActive()) }

func (p *Port) rate() float64 { return p.Speed().LaneRate() * float64(p.Width()) }
