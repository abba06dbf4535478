package discovery

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// mayBeFDR10 reports whether a port that says QDR is worth asking. Only devices
// known to have the vendor's attribute are, since others may take it badly.
func mayBeFDR10(p *subnet.Port) bool {
	if p.Number == 0 || p.State() <= fabric.Down || p.Speed() != fabric.QDR && p.Speed() != fabric.FDR10 {
		return false
	}
	const bull = 0x119f
	switch device := p.Node.Info().DeviceID(); {
	case device >= 0x1003 && device <= 0x101b, device == 0xa2d2: // ConnectX-3 onwards, BlueField
		return true
	case device >= 0xc738 && device <= 0xc73b, device == 0xc839: // SwitchX
		return true
	case device == 0xcb20, device == 0xcf08, device == 0xcf09, device == 0xd2f0: // Switch-IB, Quantum
		return true
	default: // Bull's own numbers for the same chips
		return p.Node.Info().VendorID() == bull && device>>8 == 0x1b
	}
}

func (x *Explorer) askFDR10(b *smp.Batch, p *subnet.Port) {
	b.Get(x.subnet.Target(p), mad.AttrMellanoxPortInfo, uint32(p.Number), func(data *mad.Data, err error) {
		p.SetFDR10(err == nil && (*mad.MellanoxPortInfo)(data).FDR10Active())
	})
}

// checkFDR10 has the switches at the ends of a new cable described again, if
// that is what it takes to know its speed.
func (x *Explorer) checkFDR10(ends ...*subnet.Port) {
	for _, p := range ends {
		if mayBeFDR10(p) && p.Node.Ports[0].LID != 0 {
			x.Describe(p.Management())
		}
	}
}
