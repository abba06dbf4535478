package infiniband

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (b *batch) ReadPorts(ports []wire.Port, reply func(int, *wire.PortInfo, error)) {
	if len(ports) == 0 {
		return
	}
	b.jobs.Add(&smp.Job{
		To: agent(ports[0].To), Count: len(ports),
		Ask: func(i int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrPortInfo, portModifier(&ports[i])) },
		Reply: func(i int, data *mad.Data, err error) {
			if err != nil {
				reply(i, nil, err)
				return
			}
			p := &ports[i]
			info := decodePort(p, (*mad.PortInfo)(data))
			switch {
			case p.Switch == nil && hasExtendedSpeeds(info) && !takesExtendedSpeeds(p):
				// Only now is it known that the question needs the bit for extended speeds.
				again := *p
				again.Management = info
				b.ReadPorts([]wire.Port{again}, func(_ int, info *wire.PortInfo, err error) { reply(i, info, err) })
			case mayHaveTrainedToFDR10(p, info):
				b.askFDR10(p, info, func(info *wire.PortInfo) { reply(i, info, nil) })
			default:
				reply(i, info, nil)
			}
		},
	})
}

func (b *batch) WritePort(p wire.Port, change wire.PortChange, reply func(*wire.PortInfo, error)) {
	held := mad.PortInfo(dataOf(p.Info.Raw))
	info := held.Unchanged()
	info.SetMKey(p.Info.Settings.MKey)
	if change.Settings != nil {
		encodeSettings(&info, change.Settings)
		encodeLimits(&info, &p, change.Settings)
	}
	info.SetPortState(uint8(change.State))
	info.SetPortPhysicalState([...]uint8{wire.Disable: mad.PhysDisabled, wire.Enable: mad.PhysPolling}[change.Physical])
	info.SetClientReregister(change.Reregister)
	b.jobs.Set(agent(p.To), mad.AttrPortInfo, portModifier(&p), mad.Data(info), func(data *mad.Data, err error) {
		if err != nil {
			reply(nil, err)
			return
		}
		shown := decodePort(&p, (*mad.PortInfo)(data))
		if change.Settings != nil && shown.Settings.LimitsFDR10 != change.Settings.LimitsFDR10 {
			b.setFDR10(&p, shown, !change.Settings.LimitsFDR10, reply)
			return
		}
		reply(shown, nil)
	})
}

func hasExtendedSpeeds(management *wire.PortInfo) bool {
	info := mad.PortInfo(dataOf(management.Raw))
	return info.CapabilityMask()&mad.CapExtendedSpeeds != 0
}

// takesExtendedSpeeds reports whether a port is known to understand that bit of the modifier.
// One that has not been read must, if its link runs at such a speed.
func takesExtendedSpeeds(p *wire.Port) bool {
	if p.Switch == nil && p.Management.State == 0 && p.Far != nil {
		return p.Far.Speed >= fabric.FDR
	}
	return hasExtendedSpeeds(p.Management)
}

func portModifier(p *wire.Port) uint32 {
	if takesExtendedSpeeds(p) {
		return uint32(p.Number) | mad.ExtendedSpeeds
	}
	return uint32(p.Number)
}

// tablePort returns a port's number as the modifiers of its tables want it: zero on
// an HCA, which answers for the port that the request came in by.
func tablePort(p *wire.Port) uint8 {
	if p.Switch == nil {
		return 0
	}
	return p.Number
}

// decodePort returns p.Info itself if the reply says nothing new.
func decodePort(p *wire.Port, reply *mad.PortInfo) *wire.PortInfo {
	capabilities := *reply
	if p.Switch != nil && p.Number != 0 {
		capabilities = mad.PortInfo(dataOf(p.Management.Raw))
	}
	mask := reply.CapabilityMask()
	info := wire.PortInfo{
		State: fabric.PortState(reply.PortState()), Disabled: reply.PortPhysicalState() == mad.PhysDisabled,
		Speed: activeSpeed(reply, &capabilities), EnabledSpeeds: enabledSpeeds(reply, &capabilities),
		Width: widths(reply.LinkWidthActive()).Widest(), Widths: widths(reply.LinkWidthSupported()), EnabledWidths: widths(reply.LinkWidthEnabled()),
		MTUCap: mad.MTUBytes(reply.MTUCap()), VLCap: mad.DataVLs(reply.VLCap()),
		LowArbitration: reply.VLArbitrationLowCap(), HighArbitration: reply.VLArbitrationHighCap(), GUIDCapacity: reply.GUIDCap(),
		IsSM: mask&mad.CapIsSM != 0, CanReregister: mask&mad.CapClientReregister != 0,
		CanMapSLs: mask&mad.CapSLMapping != 0, HasMFTTop: mask&mad.CapMulticastFDBTop != 0,
		Settings: decodeSettings(reply), Raw: p.Info.Raw,
	}
	decodeLimits(&info.Settings, reply, &capabilities)
	info.Settings.LimitsFDR10 = p.Info.Settings.LimitsFDR10 // only the vendor's attribute can say
	if info.Speed == fabric.QDR && p.Info.Speed == fabric.FDR10 && info.State >= p.Info.State {
		info.Speed = fabric.FDR10 // PortInfo cannot say so, and the link has stayed up
	}
	keyless, last := *reply, mad.PortInfo(dataOf(p.Info.Raw))
	keyless.SetMKey(0)
	keyless.SetClientReregister(false) // an action, which some ports echo
	if !keyless.SameSettings(&last) {
		info.Raw = wire.Raw(keyless[:])
	}
	if info == *p.Info {
		return p.Info
	}
	return new(info)
}

func decodeSettings(p *mad.PortInfo) wire.PortSettings {
	return wire.PortSettings{
		MKey: p.MKey(), MKeyLease: p.MKeyLeasePeriod(), MKeyProtection: p.MKeyProtectBits(),
		GIDPrefix: p.GIDPrefix(), LID: fabric.LID(p.LID()), LMC: p.LMC(),
		SMLID: fabric.LID(p.MasterSMLID()), SMSL: p.MasterSMSL(), SubnetTimeout: p.SubnetTimeOut(),
		MTU: mad.MTUBytes(p.NeighborMTU()), VLs: mad.DataVLs(p.OperationalVLs()), VLHighLimit: p.VLHighLimit(),
		HOQLife: p.HOQLife(), VLStallCount: p.VLStallCount(),
		PhyErrorThreshold: p.LocalPhyErrors(), OverrunThreshold: p.OverrunErrors(),
		EnforceInbound: p.PartitionEnforcementInbound(), EnforceOutbound: p.PartitionEnforcementOutbound(),
	}
}

func encodeSettings(p *mad.PortInfo, s *wire.PortSettings) {
	p.SetMKey(s.MKey)
	p.SetMKeyLeasePeriod(s.MKeyLease)
	p.SetMKeyProtectBits(s.MKeyProtection)
	p.SetGIDPrefix(s.GIDPrefix)
	p.SetLID(uint16(s.LID))
	p.SetLMC(s.LMC)
	p.SetMasterSMLID(uint16(s.SMLID))
	p.SetMasterSMSL(s.SMSL)
	p.SetSubnetTimeOut(s.SubnetTimeout)
	if s.MTU != 0 {
		p.SetNeighborMTU(uint8(bits.Len16(s.MTU) - bits.Len16(128)))
	}
	if s.VLs != 0 {
		p.SetOperationalVLs(uint8(bits.Len8(s.VLs-1)) + 1) // 1, 2, 4, 8 and 15 are 1 to 5
	}
	p.SetVLHighLimit(s.VLHighLimit)
	p.SetHOQLife(s.HOQLife)
	p.SetVLStallCount(s.VLStallCount)
	p.SetLocalPhyErrors(s.PhyErrorThreshold)
	p.SetOverrunErrors(s.OverrunThreshold)
	p.SetPartitionEnforcementInbound(s.EnforceInbound)
	p.SetPartitionEnforcementOutbound(s.EnforceOutbound)
}
