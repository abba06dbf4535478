package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// Limit has a port enable nothing faster or wider than this, and sleep when its link is down,
// as another program might have left it. Zero sets no limit. Its link trains again.
func (f *Fabric) Limit(id fabric.PortID, speed fabric.Speed, width uint8) {
	f.locked(func() {
		p := f.externalPort(id)
		limit := p.best.within(link{speed, width})
		_, widths := limit.widthBits()
		base, extended, extended2 := limit.speedBits()
		p.info.SetLinkWidthEnabled(widths & p.info.LinkWidthSupported())
		p.info.SetLinkSpeedEnabled(andBelow(base))
		p.info.SetLinkSpeedExtEnabled(andBelow(extended))
		p.info.SetLinkSpeedExtEnabled2(extended2)
		p.info.SetLinkDownDefaultState(mad.PhysSleep)
		p.withoutFDR10 = limit.speed < fabric.FDR10
		f.bounce(p)
	})
}

// enabled returns the best link that the port would train to.
func (p *port) enabled() link {
	l := p.best
	for l.speed > fabric.SDR && !p.enablesSpeed(l) {
		l.speed--
	}
	for _, width := range [...]uint8{12, 8, 4, 2, 1} {
		l.width = min(l.width, width)
		if own, _ := l.widthBits(); own&p.info.LinkWidthEnabled() != 0 {
			break
		}
	}
	return l
}

func (p *port) enablesSpeed(l link) bool {
	switch base, extended, extended2 := l.speedBits(); {
	case extended2 != 0:
		return extended2&p.info.LinkSpeedExtEnabled2() != 0
	case extended != 0:
		return extended&p.info.LinkSpeedExtEnabled() != 0
	case l.speed == fabric.FDR10 && p.withoutFDR10:
		return false
	default:
		return base&p.info.LinkSpeedEnabled() != 0
	}
}

// setLimits takes the fields that count from the link's next training. Zero leaves each as it is.
func (p *port) setLimits(asked *mad.PortInfo) {
	if widths := asked.LinkWidthEnabled(); widths != 0 {
		p.info.SetLinkWidthEnabled(widths & p.info.LinkWidthSupported())
	}
	if speeds := asked.LinkSpeedEnabled(); speeds != 0 {
		p.info.SetLinkSpeedEnabled(speeds & p.info.LinkSpeedSupported())
	}
	if speeds := asked.LinkSpeedExtEnabled(); speeds == mad.NoExtendedSpeeds {
		p.info.SetLinkSpeedExtEnabled(0)
	} else if speeds != 0 {
		p.info.SetLinkSpeedExtEnabled(speeds & p.info.LinkSpeedExtSupported())
	}
	if speeds := asked.LinkSpeedExtEnabled2(); speeds != 0 {
		p.info.SetLinkSpeedExtEnabled2(speeds & p.info.LinkSpeedExtSupported2())
	}
	if state := asked.LinkDownDefaultState(); state != 0 {
		p.info.SetLinkDownDefaultState(state)
	}
}

func mellanoxPortInfo(r request) mad.Status {
	p, info := r.subject(), (*mad.MellanoxPortInfo)(r.data)
	if p == nil {
		return mad.StatusInvalidValue
	}
	if r.set && info.ChangesState() {
		p.withoutFDR10 = !info.FDR10Enabled()
	}
	*info = mad.MellanoxPortInfo{}
	info.SetFDR10Supported(p.best.speed >= fabric.FDR10)
	info.SetFDR10Enabled(info.FDR10Supported() && !p.withoutFDR10)
	info.SetFDR10Active(p.active.speed == fabric.FDR10)
	return 0
}
