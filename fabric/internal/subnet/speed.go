package subnet

import (
	"fmt"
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

// DegradedCables returns a problem for each cable that runs below what its ends
// allow, or below the other cables between switches at both its ends.
func (s *Subnet) DegradedCables() (problems []fabric.Problem) {
	usual := map[*Node]float64{}
	for _, n := range s.Switches() {
		usual[n] = usualTrunkRate(n)
	}
	for p := range s.Exits() {
		if p.Peer == nil || s.CanProbe(p.Peer) && p.Peer.ID().Less(p.ID()) || p.rate() == 0 {
			continue
		}
		// Wider than 4x takes a special cable, so a port that could is no evidence.
		width := min(widest(p.info.LinkWidthSupported()&p.Peer.info.LinkWidthSupported()), 4)
		speed := (p.enabledSpeeds() & p.Peer.enabledSpeeds()).fastest()
		var expected string
		switch {
		case p.Width() < width || p.Speed() < speed:
			expected = fmt.Sprintf("both ends allow %dx %v", max(width, p.Width()), max(speed, p.Speed()))
		case p.IsTrunk() && p.rate() < min(usual[p.Node], usual[p.Peer.Node]):
			expected = fmt.Sprintf("its neighbours carry %g Gb/s", min(usual[p.Node], usual[p.Peer.Node]))
		default:
			continue
		}
		problems = append(problems, fabric.Problem{
			Kind: fabric.DegradedCable, Port: p.ID(),
			Message: fmt.Sprintf("the cable from %s to %s runs at %dx %v (%g Gb/s), though %s",
				p.Name(), p.Peer.Name(), p.Width(), p.Speed(), p.rate(), expected),
		})
	}
	return problems
}

// usualTrunkRate returns the highest rate that at least half of a switch's trunks share.
func usualTrunkRate(n *Node) (usual float64) {
	counts, trunks := map[float64]int{}, 0
	for i := range n.Ports {
		if p := &n.Ports[i]; p.IsTrunk() {
			counts[p.rate()]++
			trunks++
		}
	}
	for rate, count := range counts {
		if 2*count >= trunks {
			usual = max(usual, rate)
		}
	}
	return usual
}
