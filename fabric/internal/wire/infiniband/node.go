package infiniband

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (b *batch) ReadNode(to wire.Target, reply func(*wire.NodeInfo, error)) {
	b.jobs.Get(agent(to), mad.AttrNodeInfo, 0, func(data *mad.Data, err error) {
		info := (*mad.NodeInfo)(data)
		switch {
		case err != nil:
			reply(nil, err)
		case info.BaseVersion() != 1:
			reply(nil, fmt.Errorf("NodeInfo has base version %d", info.BaseVersion()))
		default:
			reply(decodeNode(info), nil)
		}
	})
}

func decodeNode(info *mad.NodeInfo) *wire.NodeInfo {
	return &wire.NodeInfo{
		GUID: fabric.GUID(info.NodeGUID()), System: fabric.GUID(info.SystemImageGUID()), PortGUID: fabric.GUID(info.PortGUID()),
		Type: fabric.NodeType(info.NodeType()), Ports: info.NumPorts(), ArrivalPort: info.LocalPortNum(),
		VendorID: info.VendorID(), DeviceID: info.DeviceID(), PKeyCapacity: int(info.PartitionCap()),
		Raw: wire.Raw(info[:mad.NodeInfoSize]),
	}
}

func (b *batch) ReadDescription(to wire.Target, reply func(string, error)) {
	b.jobs.Get(agent(to), mad.AttrNodeDescription, 0, func(data *mad.Data, err error) {
		reply((*mad.NodeDescription)(data).Text(), err)
	})
}

func (b *batch) ReadSwitch(to wire.Target, reply func(*wire.SwitchInfo, error)) {
	b.jobs.Get(agent(to), mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		reply(decodeSwitch((*mad.SwitchInfo)(data)), err)
	})
}

func (b *batch) WriteSwitch(to wire.Target, held *wire.SwitchInfo, want wire.SwitchSettings, clearChange bool, reply func(*wire.SwitchInfo, error)) {
	info := mad.SwitchInfo(dataOf(held.Raw))
	info.SetLinearFDBTop(uint16(want.LFTTop))
	info.SetMulticastFDBTop(uint16(want.MFTTop))
	info.SetLifeTimeValue(want.Lifetime)
	info.SetPortStateChange(clearChange)
	b.jobs.Set(agent(to), mad.AttrSwitchInfo, 0, mad.Data(info), func(data *mad.Data, err error) {
		if wire.IsRefusal(err) && want.MFTTop != 0 && want.MFTTop == held.Settings.MFTTop {
			// Some switches refuse any MulticastFDBTop, even the one that they show. Zero hides no entry.
			want.MFTTop = 0
			b.WriteSwitch(to, held, want, clearChange, reply)
			return
		}
		shown := mad.SwitchInfo(*data)
		shown.SetPortStateChange(false)
		reply(decodeSwitch(&shown), err)
	})
}

func (b *batch) ReadAdaptiveRouting(to wire.Target, node *wire.NodeInfo, reply func(bool, error)) {
	if !isMellanoxDesign(node) {
		reply(false, nil)
		return
	}
	b.jobs.Get(agent(to), mad.AttrAdaptiveRouting, 0, func(data *mad.Data, err error) {
		reply((*mad.AdaptiveRoutingInfo)(data).Enabled(), err)
	})
}

func decodeSwitch(info *mad.SwitchInfo) *wire.SwitchInfo {
	raw := *info
	raw.SetPortStateChange(false)
	return &wire.SwitchInfo{
		LFTCapacity: int(info.LinearFDBCap()), MFTCapacity: int(info.MulticastFDBCap()), PKeyCapacity: int(info.PartitionEnforcementCap()),
		EnforcesInbound: info.InboundEnforcementCap(), EnforcesOutbound: info.OutboundEnforcementCap(),
		EnhancedPort0: info.EnhancedPort0(), PortStateChange: info.PortStateChange(),
		Settings: wire.SwitchSettings{
			LFTTop: fabric.LID(info.LinearFDBTop()), MFTTop: fabric.LID(info.MulticastFDBTop()), Lifetime: info.LifeTimeValue(),
		},
		Raw: wire.Raw(raw[:]),
	}
}
