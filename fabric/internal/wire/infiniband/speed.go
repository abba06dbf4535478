package infiniband

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// speeds joins the three fields that PortInfo has grown for one purpose. The
// later two count only if the port's capabilities say so.
func speeds(capabilities *mad.PortInfo, legacy, extended, extended2 uint8) wire.Speeds {
	set := wire.Speeds(legacy&0x7) << fabric.SDR
	if capabilities.CapabilityMask()&mad.CapExtendedSpeeds == 0 {
		return set
	}
	set |= wire.Speeds(extended&0xF) << fabric.FDR
	if capabilities.CapabilityMask()&mad.CapCapabilityMask2 != 0 && capabilities.CapabilityMask2()&mad.Cap2ExtendedSpeeds2 != 0 {
		set |= wire.Speeds(extended2&0x1) << fabric.XDR
	}
	return set
}

func activeSpeed(p, capabilities *mad.PortInfo) fabric.Speed {
	return speeds(capabilities, p.LinkSpeedActive(), p.LinkSpeedExtActive(), p.LinkSpeedExtActive2()).Fastest()
}

func enabledSpeeds(p, capabilities *mad.PortInfo) wire.Speeds {
	return speeds(capabilities,
		p.LinkSpeedSupported()&p.LinkSpeedEnabled(),
		p.LinkSpeedExtSupported()&p.LinkSpeedExtEnabled(),
		p.LinkSpeedExtSupported2()&p.LinkSpeedExtEnabled2())
}

// widths decodes a link width field.
func widths(field uint8) (set wire.Widths) {
	for bit, lanes := range [...]uint8{1, 4, 8, 12, 2} {
		set |= wire.Widths(field>>bit&1) << lanes
	}
	return set
}

// mayHaveTrainedToFDR10 reports whether a port that says QDR is worth asking: its link
// may have trained since it was last read. Only devices known to have the vendor's
// attribute are, since others may take it badly.
func mayHaveTrainedToFDR10(p *wire.Port, now *wire.PortInfo) bool {
	saysQDR := now.Speed == fabric.QDR || now.Speed == fabric.FDR10
	stayedUp := p.Info.State > fabric.Init && now.State >= p.Info.State
	return p.Number != 0 && now.State > fabric.Down && saysQDR && !stayedUp && isMellanoxDesign(p.Node)
}

func isMellanoxDesign(n *wire.NodeInfo) bool {
	const bull = 0x119f
	switch device := n.DeviceID; {
	case device >= 0x1003 && device <= 0x101b, device == 0xa2d2: // ConnectX-3 onwards, BlueField
		return true
	case device >= 0xc738 && device <= 0xc73b, device == 0xc839: // SwitchX
		return true
	case device == 0xcb20, device == 0xcf08, device == 0xcf09, device == 0xd2f0: // Switch-IB, Quantum
		return true
	default: // Bull's own numbers for the same chips
		return n.VendorID == bull && device>>8 == 0x1b
	}
}

// askFDR10 settles the speed of a port that says QDR. A failure counts as no.
func (b *batch) askFDR10(p *wire.Port, info *wire.PortInfo, reply func(*wire.PortInfo)) {
	b.jobs.Get(agent(p.To), mad.AttrMellanoxPortInfo, uint32(p.Number), func(data *mad.Data, err error) {
		settled := *info
		settled.Speed = fabric.QDR
		if err == nil && (*mad.MellanoxPortInfo)(data).FDR10Active() {
			settled.Speed = fabric.FDR10
		}
		if settled == *p.Info {
			reply(p.Info)
		} else {
			reply(&settled)
		}
	})
}
