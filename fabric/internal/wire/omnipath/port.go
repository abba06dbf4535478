package omnipath

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

var portStride = opa.Padded(opa.PortInfoSize)

func (b *batch) ReadPorts(ports []wire.Port, reply func(int, *wire.PortInfo, error)) {
	for first, count := range runs(len(ports), opa.DirectedRoom/portStride, func(i int) int { return int(ports[i].Number) }) {
		b.readPortRun(ports, first, count, reply)
	}
}

func (b *batch) readPortRun(ports []wire.Port, first, count int, reply func(int, *wire.PortInfo, error)) {
	r := get(mad.AttrPortInfo, opa.PortsModifier(ports[first].Number, count), (count-1)*portStride+opa.PortInfoSize)
	b.add(agent(ports[first].To), r, func(data []byte, err error) {
		for i := first; i < first+count; i++ {
			switch {
			case err == nil:
				reply(i, decodePort(&ports[i], data[(i-first)*portStride:][:opa.PortInfoSize]), nil)
			case count > 1 && wire.IsRefusal(err): // so that one port's fault is not its neighbours'
				b.readPortRun(ports, i, 1, reply)
			default:
				reply(i, nil, err)
			}
		}
	})
}

func (b *batch) WritePort(p wire.Port, change wire.PortChange, reply func(*wire.PortInfo, error)) {
	info := unchanged(&p)
	if change.Settings != nil {
		settings := change.Settings
		if change.State == fabric.Active { // after a lost reply, the same Set reaches an Active link
			settings = settings.With(wire.LinkParameters, &p.Info.Settings)
		}
		encodeSettings(info, settings, &p)
	}
	states := opa.PortStates(info)
	switch {
	case change.Physical == wire.Disable:
		opa.StatePhysical.Put(states, mad.PhysDisabled)
	case change.Physical == wire.Enable, change.State == fabric.Down: // a port refuses to be told Down
		opa.StatePhysical.Put(states, mad.PhysPolling)
	default:
		opa.StateLogical.Put(states, uint8(change.State))
	}
	opa.PortClientReregister.Put(info, change.Reregister)
	b.add(agent(p.To), set(mad.AttrPortInfo, opa.PortsModifier(p.Number, 1), info), func(shown []byte, err error) {
		if err != nil {
			reply(nil, err)
			return
		}
		reply(decodePort(&p, shown), nil)
	})
}

// unchanged returns a PortInfo whose Set leaves the port's settings and states as they are.
func unchanged(p *wire.Port) []byte {
	info := bytesOf(p.Info.Raw, opa.PortInfoSize)
	clear(opa.PortStates(info))
	opa.PortMKey.Put(info, p.Info.Settings.MKey)
	opa.PortLinkInitReason.Put(info, 0)
	opa.PortSpeedEnabled.Put(info, 0)
	opa.PortWidthEnabled.Put(info, 0)
	if p.Info.State != fabric.Active {
		opa.PortActiveOptimize.Put(info, false) // the reconciler decides when each end is let in
	}
	if p.Switch != nil && p.Number != 0 && p.Info.ManagementAllowed {
		opa.PortVL15CreditRate.Put(info, 0) // a switch starts by slowing a host's SMPs, and this one may be a manager
	}
	return info
}

// decodePort returns p.Info itself if the reply says nothing new. It takes the M_Key out of the reply.
func decodePort(p *wire.Port, reply []byte) *wire.PortInfo {
	states, isHost := opa.PortStates(reply), p.Switch == nil
	// The enabled widths and speeds are left to the hardware, so they pass for all that it has.
	widths := wire.Widths(opa.PortWidthEnabled.Of(reply)&0xF) << 1
	info := wire.PortInfo{
		State: fabric.PortState(opa.StateLogical.Of(states)), Disabled: opa.StatePhysical.Of(states) == mad.PhysDisabled,
		Speed: speeds(opa.PortSpeedActive.Of(reply)).Fastest(), EnabledSpeeds: speeds(opa.PortSpeedEnabled.Of(reply)),
		Width: activeWidth(reply), Widths: widths, EnabledWidths: widths,
		MTUCap: opa.MTUBytes(opa.PortMTUCap.Of(reply)), VLCap: min(opa.PortVLCap.Of(reply), opa.ManagementVL),
		LowArbitration: min(opa.PortLowArbitration.Of(reply), mostTurns), HighArbitration: min(opa.PortHighArbitration.Of(reply), mostTurns),
		IsSM:          (isHost || p.Number == 0) && opa.PortCapabilities.Of(reply)&mad.CapIsSM != 0,
		CanReregister: isHost, CanMapSLs: isHost, HasMFTTop: !isHost,
		ManagementAllowed: p.Number == 0 || opa.PortManagementAllowed.Of(reply),
		Settings:          decodeSettings(reply), Raw: p.Info.Raw,
	}
	if info.State > fabric.Down && p.Number != 0 {
		info.NeighbourGUID, info.NeighbourPort = fabric.GUID(opa.PortNeighborGUID.Of(reply)), opa.PortNeighborPort.Of(reply)
		info.NeighbourType = fabric.Adapter
		if opa.PortNeighborIsSwitch.Of(reply) {
			info.NeighbourType = fabric.Switch
		}
	}
	opa.PortMKey.Put(reply, 0)
	opa.PortClientReregister.Put(reply, false) // an action, which a host echoes
	if !opa.SameSettings(reply, []byte(p.Info.Raw)) {
		info.Raw = wire.Raw(reply)
	}
	if info == *p.Info {
		return p.Info
	}
	return new(info)
}

// speeds names Omni-Path's two as Linux does.
func speeds(mask uint16) (set wire.Speeds) {
	if mask&opa.Speed12 != 0 {
		set |= 1 << fabric.FDR
	}
	if mask&opa.Speed25 != 0 {
		set |= 1 << fabric.EDR
	}
	return set
}

// activeWidth counts the lanes that still work both ways. A port that cannot do without one shows no such number.
func activeWidth(info []byte) uint8 {
	mask := min(opa.PortTxWidth.Of(info), opa.PortRxWidth.Of(info))
	if mask == 0 {
		mask = opa.PortWidthActive.Of(info)
	}
	return uint8(bits.Len16(mask & 0xF))
}

func decodeSettings(p []byte) wire.PortSettings {
	return wire.PortSettings{
		MKey: opa.PortMKey.Of(p), MKeyLease: opa.PortMKeyLease.Of(p), MKeyProtection: opa.PortMKeyProtection.Of(p),
		GIDPrefix: opa.PortSubnetPrefix.Of(p), LID: shortLID(opa.PortLID.Of(p)), LMC: opa.PortLMC.Of(p),
		SMLID: shortLID(opa.PortSMLID.Of(p)), SMSL: opa.PortSMSL.Of(p), SubnetTimeout: opa.PortSubnetTimeout.Of(p),
		MTU: opa.MTUBytes(opa.PortMTU(0).Of(p)), VLs: opa.VLsInUse(p), VLHighLimit: uint8(opa.PortVLHighLimit.Of(p)),
		HOQLife: opa.PortHOQLife(0).Of(p), VLStallCount: opa.PortVLStallCount(0).Of(p),
		EnforceInbound: opa.PortEnforcesInbound.Of(p), EnforceOutbound: opa.PortEnforcesOutbound.Of(p),
	}
}

// encodeSettings leaves what the settings hold only part of, such as each VL's MTU, unless that part is to change.
func encodeSettings(info []byte, s *wire.PortSettings, p *wire.Port) {
	held := &p.Info.Settings
	opa.PortMKey.Put(info, s.MKey)
	opa.PortMKeyLease.Put(info, s.MKeyLease)
	opa.PortMKeyProtection.Put(info, s.MKeyProtection)
	opa.PortSubnetPrefix.Put(info, s.GIDPrefix)
	opa.PortLMC.Put(info, s.LMC)
	opa.PortSMSL.Put(info, s.SMSL)
	opa.PortSubnetTimeout.Put(info, s.SubnetTimeout)
	opa.PortEnforcesInbound.Put(info, s.EnforceInbound)
	opa.PortEnforcesOutbound.Put(info, s.EnforceOutbound)
	if s.LID != held.LID {
		opa.PortLID.Put(info, uint32(s.LID))
	}
	if s.SMLID != held.SMLID {
		opa.PortSMLID.Put(info, uint32(s.SMLID))
	}
	if s.VLHighLimit != held.VLHighLimit {
		opa.PortVLHighLimit.Put(info, uint16(s.VLHighLimit))
	}
	if s.HOQLife != held.HOQLife || s.VLStallCount != held.VLStallCount {
		for vl := range uint8(opa.ManagementVL + 1) {
			opa.PortHOQLife(vl).Put(info, s.HOQLife)
			opa.PortVLStallCount(vl).Put(info, s.VLStallCount)
		}
	}
	if s.MTU != 0 && (s.MTU != held.MTU || s.VLs != held.VLs) {
		encodeVLs(info, max(s.VLs, 1), s.MTU)
	}
}

// encodeVLs puts the first VLs in use, and no others.
func encodeVLs(info []byte, count uint8, mtu uint16) {
	opa.PortOperationalVLs.Put(info, max(count, opa.PortOperationalVLs.Of(info)))
	for vl := range uint8(opa.ManagementVL) {
		opa.PortMTU(vl).Put(info, 0)
		if vl < count {
			opa.PortMTU(vl).Put(info, opa.MTUCode(mtu))
		}
	}
}
