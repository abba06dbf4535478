package infiniband

import (
	"cmp"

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
	for bit, lanes := range lanesOfBit {
		set |= wire.Widths(field>>bit&1) << lanes
	}
	return set
}

var lanesOfBit = [...]uint8{1, 4, 8, 12, 2}

func widthField(set wire.Widths) (field uint8) {
	for bit, lanes := range lanesOfBit {
		field |= uint8(set>>lanes&1) << bit
	}
	return field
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
	case device == 0xcb20, device == 0xcf08, device == 0xcf09, device == 0xd2f0, device == 0xd2f2, device == 0xd2f4: // Switch-IB, Quantum 1 to 3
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
		vendor := (*mad.MellanoxPortInfo)(data)
		if err == nil && vendor.FDR10Active() {
			settled.Speed = fabric.FDR10
		}
		settled.Settings.LimitsFDR10 = err == nil && vendor.FDR10Supported() && !vendor.FDR10Enabled()
		if settled == *p.Info {
			reply(p.Info)
		} else {
			reply(&settled)
		}
	})
}

// setFDR10 replies with the port as it then is. A failure leaves it as it was.
func (b *batch) setFDR10(p *wire.Port, info *wire.PortInfo, enabled bool, reply func(*wire.PortInfo, error)) {
	var vendor mad.MellanoxPortInfo
	vendor.SetChangesState(true)
	vendor.SetFDR10Enabled(enabled)
	b.jobs.Set(agent(p.To), mad.AttrMellanoxPortInfo, uint32(p.Number), mad.Data(vendor), func(data *mad.Data, err error) {
		settled := *info
		if err == nil {
			settled.Settings.LimitsFDR10 = !(*mad.MellanoxPortInfo)(data).FDR10Enabled()
		}
		reply(&settled, nil)
	})
}

// decodeLimits notes what a port supports and has not enabled.
func decodeLimits(s *wire.PortSettings, p, capabilities *mad.PortInfo) {
	supported := speeds(capabilities, p.LinkSpeedSupported(), p.LinkSpeedExtSupported(), p.LinkSpeedExtSupported2())
	s.DisabledSpeeds = supported &^ enabledSpeeds(p, capabilities)
	s.DisabledWidths = widths(p.LinkWidthSupported() &^ p.LinkWidthEnabled())
	s.SleepsWhenDown = p.LinkDownDefaultState() == mad.PhysSleep
}

// encodeLimits has a Set change those limits that differ from the port's.
func encodeLimits(set *mad.PortInfo, p *wire.Port, want *wire.PortSettings) {
	held := &p.Info.Settings
	// enable prefers the code for all, which also enables what Heddle has no name for.
	enable := func(supported, disabled, all uint8) uint8 {
		if disabled == 0 {
			return all
		}
		return supported &^ disabled
	}
	if held.DisabledWidths != want.DisabledWidths {
		set.SetLinkWidthEnabled(enable(set.LinkWidthSupported(), widthField(want.DisabledWidths), mad.AllWidths))
	}
	if off := want.DisabledSpeeds; off != held.DisabledSpeeds {
		set.SetLinkSpeedEnabled(enable(set.LinkSpeedSupported(), uint8(off>>fabric.SDR&0x7), mad.AllSpeeds))
		if hasExtendedSpeeds(p.Management) && set.LinkSpeedExtSupported() != 0 {
			set.SetLinkSpeedExtEnabled(cmp.Or(enable(set.LinkSpeedExtSupported(), uint8(off>>fabric.FDR&0xF), mad.AllExtendedSpeeds), mad.NoExtendedSpeeds))
			set.SetLinkSpeedExtEnabled2(set.LinkSpeedExtSupported2() &^ uint8(off>>fabric.XDR))
		}
	}
	if held.SleepsWhenDown && !want.SleepsWhenDown {
		set.SetLinkDownDefaultState(mad.PhysPolling)
	}
}
