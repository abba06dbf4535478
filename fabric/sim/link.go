package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A link is a speed and a width, in physical lanes.
type link struct {
	speed fabric.Speed
	width uint8
}

// within returns l, held down to those of limit's values that are not zero.
func (l link) within(limit link) link {
	if limit.speed != 0 {
		l.speed = min(l.speed, limit.speed)
	}
	if limit.width != 0 {
		l.width = min(l.width, limit.width)
	}
	return l
}

// The bits of PortInfo's width fields.
const (
	width1x = 1 << iota
	width4x
	width8x
	width12x
	width2x
)

// widthBits returns the link's own bit, and those of every width it can fall back to.
func (l link) widthBits() (own, all uint8) {
	switch {
	case l.width >= 12:
		own, all = width12x, width8x|width4x
	case l.width >= 8:
		own, all = width8x, width4x
	case l.width >= 4 && l.speed >= fabric.HDR:
		own, all = width4x, width2x
	case l.width >= 4:
		own = width4x
	case l.width >= 2:
		own = width2x
	default:
		own = width1x
	}
	return own, all | own | width1x
}

// speedBits returns the link's bit in each of PortInfo's three generations of
// speed field. An older field shows the fastest speed that it can.
func (l link) speedBits() (base, extended, extended2 uint8) {
	base = 1 << (min(l.speed, fabric.QDR) - fabric.SDR)
	if l.speed >= fabric.FDR {
		extended = 1 << (min(l.speed, fabric.NDR) - fabric.FDR)
	}
	if l.speed >= fabric.XDR {
		extended2 = 1
	}
	return base, extended, extended2
}

// andBelow returns a mask of bit and all lower ones.
func andBelow(bit uint8) uint8 { return bit | (max(bit, 1) - 1) }

func (p *port) advertiseLink() {
	_, widths := p.best.widthBits()
	base, extended, extended2 := p.best.speedBits()
	p.withoutFDR10 = false
	p.info.SetLinkWidthSupported(widths)
	p.info.SetLinkWidthEnabled(widths)
	p.info.SetLinkSpeedSupported(andBelow(base))
	p.info.SetLinkSpeedEnabled(andBelow(base))
	p.info.SetLinkSpeedExtSupported(andBelow(extended))
	p.info.SetLinkSpeedExtEnabled(andBelow(extended))
	p.info.SetLinkSpeedExtSupported2(extended2)
	p.info.SetLinkSpeedExtEnabled2(extended2)
}

// advertiseCapabilities fills in the masks. A switch's port 0 speaks for all its ports.
func (p *port) advertiseCapabilities() {
	var mask uint32
	var mask2 uint16
	fastest := p.best.speed
	if p.node.isSwitch() {
		mask = mad.CapMulticastFDBTop
		for i := range p.node.ports {
			fastest = max(fastest, p.node.ports[i].best.speed)
		}
	} else {
		mask = mad.CapClientReregister
	}
	if p.info.VLCap() > 1 {
		mask |= mad.CapSLMapping
	}
	if fastest >= fabric.FDR {
		mask |= mad.CapExtendedSpeeds
	}
	if fastest >= fabric.HDR {
		mask2 |= mad.Cap2HDR
	}
	if fastest >= fabric.NDR {
		mask2 |= mad.Cap2NDR
	}
	if fastest >= fabric.XDR {
		mask2 |= mad.Cap2ExtendedSpeeds2 | mad.Cap2XDR
	}
	p.info.SetCapabilityMask(mask | mad.CapCapabilityMask2)
	p.info.SetCapabilityMask2(mask2 | mad.Cap2Width2x | mad.Cap2PortInfoExtended)
}

func (p *port) show(l link, state fabric.PortState, physical uint8) {
	width, _ := l.widthBits()
	base, extended, extended2 := l.speedBits()
	p.active = l
	p.info.SetLinkWidthActive(width)
	p.info.SetLinkSpeedActive(base)
	p.info.SetLinkSpeedExtActive(extended)
	p.info.SetLinkSpeedExtActive2(extended2)
	p.info.SetPortState(uint8(state))
	p.info.SetPortPhysicalState(physical)
	p.tellDriver()
}

func (p *port) showUp(l link) {
	if p.omni != nil {
		l = l.onOmniPath()
		p.greetOmniNeighbour()
	}
	p.show(l, fabric.Init, mad.PhysLinkUp)
}

// showDown leaves a speed in the active fields, as hardware does: it means nothing.
func (p *port) showDown() {
	physical := uint8(mad.PhysPolling)
	if p.disabled {
		physical = mad.PhysDisabled
	}
	if p.omni != nil {
		p.forgetOmniLink()
	}
	p.show(link{fabric.SDR, defaultWidth}, fabric.Down, physical)
}

func (p *port) canTrain() bool { return !p.disabled && !p.node.off }

// retrain takes p's link down, and brings it back to Init if both ends can. It
// reports whether either happened. The caller tells the switches.
func (p *port) retrain() bool {
	wasUp := p.isUp()
	if wasUp {
		p.linkGoesDown()
	}
	p.showDown()
	if p.peer == nil {
		return false
	}
	p.peer.showDown()
	if p.canTrain() && p.peer.canTrain() {
		l := p.enabled().within(p.peer.enabled()).within(p.cable)
		p.showUp(l)
		p.peer.showUp(l)
	}
	return wasUp || p.isUp()
}

// bounce retrains p's link, and tells both ends.
func (f *Fabric) bounce(p *port) {
	changed := p.retrain()
	if changed {
		f.linkChanged(p)
		f.linkChanged(p.peer)
	}
}

func (f *Fabric) join(a, b *port) {
	a.peer, b.peer, a.formerPeer, b.formerPeer = b, a, b, a
	f.bounce(a)
}

func (f *Fabric) cut(p *port) {
	peer, wasUp := p.peer, p.isUp()
	if peer == nil {
		return
	}
	if wasUp {
		p.linkGoesDown()
	}
	p.peer, peer.peer = nil, nil
	p.showDown()
	peer.showDown()
	if wasUp {
		f.linkChanged(p)
		f.linkChanged(peer)
	}
}

// linkChanged is how a switch reacts to a link that it did not change itself.
func (f *Fabric) linkChanged(p *port) {
	if n := p.node; n.isSwitch() && !n.off {
		n.switchInfo.SetPortStateChange(true)
		f.raise(p.agent, mad.TrapLinkStateChange, 0)
	}
}
