package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/routing"
)

// describeOmniHardware fills in what a PortInfo shows from the start.
func (p *port) describeOmniHardware(info []byte) {
	const (
		fixedPort, cabledPort = 2, 4
		linkCameUp            = 1
		allWidths             = 0xF
		omniPathMode          = 4<<10 | 4<<5 | 4 // supported, enabled and active
		crc14And16Bits        = 3<<8 | 3<<4 | 1  // likewise
		formats9BAnd16B       = 2 | 8
		distanceMode1         = 1<<12 | 1<<10
	)
	opa.PortType.Put(info, cabledPort)
	if p.number == 0 {
		opa.PortType.Put(info, fixedPort)
	}
	opa.PortVLCap.Put(info, omniVLs)
	opa.PortOperationalVLs.Put(info, omniVLs)
	opa.PortHighArbitration.Put(info, omniTurns)
	opa.PortLowArbitration.Put(info, omniTurns)
	opa.PortAddressMasks.Put(info, opa.AddressMasks)
	opa.PortLinkInitReason.Put(info, linkCameUp)
	opa.PortSAQP.Put(info, 1)
	opa.PortSpeedSupported.Put(info, opa.Speed12|opa.Speed25)
	opa.PortSpeedEnabled.Put(info, opa.Speed12|opa.Speed25)
	opa.PortWidthSupported.Put(info, allWidths)
	opa.PortWidthEnabled.Put(info, opa.WidthBit(defaultWidth))
	opa.PortDowngradeSupported.Put(info, allWidths)
	opa.PortDowngradeEnabled.Put(info, allWidths)
	opa.PortLinkModes.Put(info, omniPathMode)
	opa.PortCRCModes.Put(info, crc14And16Bits)
	opa.PortFormatsSupported.Put(info, formats9BAnd16B)
	opa.PortFormatsEnabled.Put(info, formats9BAnd16B)
	opa.PortFlitInterleave.Put(info, distanceMode1)
	opa.PortVL15Credits.Put(info, omniBuffers/8)
	opa.PortBufferUnit.Put(info, omniBufferUnit)
	opa.PortBufferSpace.Put(info, omniBuffers)
	opa.PortSharesBuffers.Put(info, true)
	opa.PortReplayDepth.Put(info, 128)
	opa.PortMTUCap.Put(info, opa.MTUCode(omniMTU))
	opa.PortResponseTime.Put(info, 3)
}

func (p *port) omniCapabilities() uint32 {
	const announcesChanges = 1 << 22
	return p.info.CapabilityMask()&mad.CapIsSM | announcesChanges
}

func (f *Fabric) omniPortInfo(r omniRequest, p *port) (status mad.Status) {
	reregisters := r.set && opa.PortClientReregister.Of(r.room)
	if r.set {
		status = f.setOmniPortInfo(r, p)
	} else {
		p.noteStart(r, fabric.Init)
	}
	p.showOmniPortInfo(r.room)
	opa.PortLocalPort.Put(r.room, r.at.number)
	opa.PortClientReregister.Put(r.room, reregisters || p.node.habits.EchoesReregister)
	if r.hidesKey {
		opa.PortMKey.Put(r.room, 0)
	}
	return status
}

func (f *Fabric) portStateInfo(r omniRequest, p *port) (status mad.Status) {
	if r.set {
		status = f.changeOmniState(r, p, r.room)
	} else {
		p.noteStart(r, fabric.Init)
	}
	var info [opa.PortInfoSize]byte
	p.showOmniPortInfo(info[:])
	copy(r.room, opa.PortStates(info[:]))
	opa.StateTxWidth.Put(r.room, opa.PortTxWidth.Of(info[:]))
	opa.StateRxWidth.Put(r.room, opa.PortRxWidth.Of(info[:]))
	return status
}

func (p *port) showOmniPortInfo(info []byte) {
	copy(info, p.omni.info[:])
	states := opa.PortStates(info)
	opa.StateLogical.Put(states, p.info.PortState())
	opa.StatePhysical.Put(states, p.info.PortPhysicalState())
	if p.number != 0 && p.peer == nil && !p.disabled {
		opa.StatePhysical.Put(states, opa.PhysOffline)
	}
	opa.StateLED.Put(states, p.omni.led)
	opa.StateNeighborNormal.Put(states, p.isNeighbourNormal())
	opa.PortEnforcesInbound.Put(info, p.info.PartitionEnforcementInbound())
	opa.PortEnforcesOutbound.Put(info, p.info.PartitionEnforcementOutbound())
	if p.hasAddress() {
		p.showOmniAddress(info)
	}
	if p.number == 0 || p.isUp() {
		p.showOmniLink(info)
	}
}

func (p *port) showOmniAddress(info []byte) {
	opa.PortLID.Put(info, uint32(p.info.LID()))
	opa.PortLMC.Put(info, p.info.LMC())
	opa.PortSMLID.Put(info, uint32(p.info.MasterSMLID()))
	opa.PortSMSL.Put(info, p.info.MasterSMSL())
	opa.PortSubnetPrefix.Put(info, p.info.GIDPrefix())
	opa.PortSubnetTimeout.Put(info, p.info.SubnetTimeOut())
	opa.PortMKey.Put(info, p.info.MKey())
	opa.PortMKeyLease.Put(info, p.info.MKeyLeasePeriod())
	opa.PortMKeyProtection.Put(info, p.info.MKeyProtectBits())
	opa.PortMKeyViolations.Put(info, p.info.MKeyViolations())
	opa.PortPKeyViolations.Put(info, p.info.PKeyViolations())
	opa.PortCapabilities.Put(info, p.omniCapabilities())
}

// showOmniLink shows the neighbour as the hardware knows it, whatever its agent claims.
func (p *port) showOmniLink(info []byte) {
	l := link{defaultSpeed, defaultWidth}
	if p.number != 0 {
		l = p.active
		opa.PortNeighborGUID.Put(info, uint64(p.peer.node.spec.GUID))
		opa.PortNeighborPort.Put(info, p.peer.number)
		opa.PortNeighborIsSwitch.Put(info, p.peer.node.isSwitch())
	}
	opa.PortManagementAllowed.Put(info, p.mayManage())
	opa.PortSpeedActive.Put(info, opa.Speed25)
	if l.speed < defaultSpeed {
		opa.PortSpeedActive.Put(info, opa.Speed12)
	}
	// A link trains with all its lanes, and then goes on without those that fail.
	opa.PortWidthActive.Put(info, opa.WidthBit(defaultWidth))
	opa.PortTxWidth.Put(info, opa.WidthBit(l.width))
	opa.PortRxWidth.Put(info, opa.WidthBit(l.width))
}

func (p *port) isNeighbourNormal() bool {
	return p.number == 0 || p.isUp() && p.peer.state() >= fabric.Armed
}

func (f *Fabric) setOmniPortInfo(r omniRequest, p *port) mad.Status {
	asked, held := r.room, p.omni.info[:]
	if field, value := p.invalidOmniField(asked); field != "" {
		return f.invalid(p, "%s %#x in a PortInfo Set", field, value)
	}
	if opa.PortOperationalVLs.Of(asked) == 0 {
		opa.PortOperationalVLs.Copy(asked, held)
	}
	plain := p.info.Unchanged()
	plainPortInfo(&plain, asked)
	changes := p.changedBy(&plain)
	if opa.VLsInUse(asked) != opa.VLsInUse(held) && p.number != 0 {
		changes |= OperationalVLs
	}
	if p.node.habits.Refuses.has(changes) {
		return mad.StatusInvalidValue
	}
	if p.isActive() && (changes.has(OperationalVLs) || opa.PortMTU(0).Of(asked) != opa.PortMTU(0).Of(held)) {
		_ = f.violation(p, "another MTU or other VLs on an Active link")
	}
	p.dropIgnored(&plain)
	if p.hasAddress() {
		p.setAddress(&plain)
	} else {
		p.setLinkParameters(&plain)
	}
	if plain.ClientReregister() {
		p.agent.reregistrations++
		f.counts.Reregistrations++
	}
	p.storeOmniFields(asked)
	return f.changeOmniState(r, p, opa.PortStates(asked))
}

// plainPortInfo copies the fields of a Set that are in the shared registers.
func plainPortInfo(plain *mad.PortInfo, asked []byte) {
	plain.SetLID(uint16(opa.PortLID.Of(asked)))
	plain.SetLMC(opa.PortLMC.Of(asked))
	plain.SetMasterSMLID(uint16(opa.PortSMLID.Of(asked)))
	plain.SetMasterSMSL(opa.PortSMSL.Of(asked))
	plain.SetGIDPrefix(opa.PortSubnetPrefix.Of(asked))
	plain.SetSubnetTimeOut(opa.PortSubnetTimeout.Of(asked))
	plain.SetMKey(opa.PortMKey.Of(asked))
	plain.SetMKeyLeasePeriod(opa.PortMKeyLease.Of(asked))
	plain.SetMKeyProtectBits(opa.PortMKeyProtection.Of(asked))
	plain.SetMKeyViolations(min(opa.PortMKeyViolations.Of(asked), plain.MKeyViolations()))
	plain.SetPKeyViolations(min(opa.PortPKeyViolations.Of(asked), plain.PKeyViolations()))
	plain.SetClientReregister(opa.PortClientReregister.Of(asked))
	plain.SetHOQLife(opa.PortHOQLife(0).Of(asked))
	plain.SetPartitionEnforcementInbound(opa.PortEnforcesInbound.Of(asked))
	plain.SetPartitionEnforcementOutbound(opa.PortEnforcesOutbound.Of(asked))
}

// storeOmniFields keeps the rest. The enabled speeds and widths are only shown: no link trains by them.
func (p *port) storeOmniFields(asked []byte) {
	held, ignored := p.omni.info[:], p.node.habits.Ignores
	for _, field := range [...]opa.Field[uint32]{opa.PortLID, opa.PortFlowControlMask, opa.PortTrapQP, opa.PortSAQP, opa.PortErrorAction} {
		field.Copy(held, asked)
	}
	opa.PortLMC.Copy(held, asked)
	opa.PortVLHighLimit.Copy(held, asked)
	opa.PortDowngradeEnabled.Copy(held, asked)
	opa.PortFlitPreemption.Copy(held, asked)
	opa.PortVL15CreditRate.Copy(held, asked)
	opa.PortActiveOptimize.Put(held, opa.PortActiveOptimize.Of(asked))
	copyUnlessZero(held, asked, opa.PortSpeedEnabled, opa.PortWidthEnabled, opa.PortFormatsEnabled)
	copyUnlessZero(held, asked, opa.PortOperationalVLs, opa.PortLinkInitReason)
	for vl := range uint8(opa.VLs) {
		keepsUse := ignored.has(OperationalVLs) && (opa.PortMTU(vl).Of(held) == 0 || opa.PortMTU(vl).Of(asked) == 0)
		if !keepsUse {
			opa.PortMTU(vl).Copy(held, asked)
		}
		if !p.hasAddress() && !ignored.has(HOQLife) {
			opa.PortHOQLife(vl).Copy(held, asked)
			opa.PortVLStallCount(vl).Copy(held, asked)
		}
	}
}

func copyUnlessZero[T uint8 | uint16](to, from []byte, fields ...opa.Field[T]) {
	for _, field := range fields {
		if field.Of(from) != 0 {
			field.Copy(to, from)
		}
	}
}

// invalidOmniField names a field that holds what the port could never accept.
func (p *port) invalidOmniField(asked []byte) (name string, value uint32) {
	held, lid, smLID := p.omni.info[:], opa.PortLID.Of(asked), opa.PortSMLID.Of(asked)
	running := p.state() > fabric.Init && !p.node.isSwitch()
	switch {
	case p.hasAddress() && (lid > uint32(routing.MaxUnicastLID) || lid%(1<<opa.PortLMC.Of(asked)) != 0 || lid == 0 && running):
		return "LID", lid
	case p.hasAddress() && (smLID > uint32(routing.MaxUnicastLID) || smLID == 0 && running):
		return "MasterSMLID", smLID
	case opa.PortOperationalVLs.Of(asked) > omniVLs:
		return "OperationalVL", uint32(opa.PortOperationalVLs.Of(asked))
	case opa.PortWidthEnabled.Of(asked)&^opa.PortWidthSupported.Of(held) != 0:
		return "LinkWidth.Enabled", uint32(opa.PortWidthEnabled.Of(asked))
	case opa.PortDowngradeEnabled.Of(asked)&^opa.PortDowngradeSupported.Of(held) != 0:
		return "LinkWidthDowngrade.Enabled", uint32(opa.PortDowngradeEnabled.Of(asked))
	}
	for vl := range uint8(omniVLs) {
		if code := opa.PortMTU(vl).Of(asked); code > opa.PortMTUCap.Of(held) {
			return "NeighborMTU", uint32(code)
		}
	}
	return "", 0
}

// noteStart marks a port in Init as being configured, if the request says so and does not take it down.
func (p *port) noteStart(r omniRequest, asked fabric.PortState) {
	if r.modifier&opa.ConfigurationStarted != 0 && p.state() == fabric.Init && (asked == fabric.Init || asked == fabric.Armed) {
		opa.StateConfigurationStarted.Put(opa.PortStates(p.omni.info[:]), true)
	}
}

// changeOmniState takes the states of a Set. A refusal that a restarted link could explain is no violation.
func (f *Fabric) changeOmniState(r omniRequest, p *port, states []byte) mad.Status {
	now, asked, physical := p.state(), fabric.PortState(opa.StateLogical.Of(states)), opa.StatePhysical.Of(states)
	p.noteStart(r, asked)
	switch restarts := physical == mad.PhysPolling || physical == mad.PhysDisabled; {
	case asked > fabric.Active, asked == fabric.Down && now != fabric.Down, restarts && (asked > fabric.Down || p.number == 0),
		!restarts && physical != 0 && physical != mad.PhysLinkUp,
		asked == fabric.Init && physical != mad.PhysLinkUp: // hfi1 lets Init pass only if both states repeat the port's own
		return f.invalid(p, "state %d and physical state %d, for a port that is %v", asked, physical, now)
	case restarts:
		p.disabled = physical == mad.PhysDisabled
		changed := p.retrain()
		if changed { // a switch does not report what its SM asked for
			f.linkChanged(p.peer)
		}
	case asked == 0, asked == now, asked == fabric.Armed && now == fabric.Active:
	case asked == fabric.Armed && now == fabric.Init && opa.StateConfigurationStarted.Of(opa.PortStates(p.omni.info[:])):
		if p.number == 0 || p.omni.hasCreditsForItsVLs() { // or it stays in Init, and says nothing
			p.info.SetPortState(uint8(fabric.Armed))
		}
	case asked == fabric.Active && now == fabric.Armed && p.isNeighbourNormal():
		p.info.SetPortState(uint8(fabric.Active))
		f.counts.Activations++
		if p.number != 0 && opa.PortActiveOptimize.Of(p.peer.omni.info[:]) {
			p.peer.info.SetPortState(uint8(fabric.Active))
			p.peer.tellDriver()
		}
	default:
		return mad.StatusInvalidValue
	}
	return 0
}

// hasCreditsForItsVLs reports whether there is a data VL, and just those with an MTU have credits.
func (o *omniPort) hasCreditsForItsVLs() bool {
	for vl := range uint8(omniVLs) {
		if o.hasCredits(vl) != (opa.PortMTU(vl).Of(o.info[:]) != 0) {
			return false
		}
	}
	return opa.VLsInUse(o.info[:]) > 0
}
