package omnipath

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (b *batch) ReadNode(to wire.Target, reply func(*wire.NodeInfo, error)) {
	b.add(agent(to), get(mad.AttrNodeInfo, 0, opa.NodeInfoSize), func(info []byte, err error) {
		switch version := opa.NodeBaseVersion.Of(info); {
		case err != nil:
			reply(nil, err)
		case version != opa.Version:
			reply(nil, fmt.Errorf("NodeInfo has base version %d", version))
		default:
			reply(decodeNode(info), nil)
		}
	})
}

func decodeNode(info []byte) *wire.NodeInfo {
	// A host insists on the limited key. The vendor's manager never gives a switch's port both, so nothing shows that one would take them.
	keys := wire.KeyIndexes{Limited: opa.LimitedKeyIndex, Full: opa.FullKeyIndex, OneAtATime: opa.NodeType.Of(info) == uint8(fabric.Switch)}
	return &wire.NodeInfo{
		GUID: fabric.GUID(opa.NodeGUID.Of(info)), System: fabric.GUID(opa.NodeSystemGUID.Of(info)), PortGUID: fabric.GUID(opa.NodePortGUID.Of(info)),
		Type: fabric.NodeType(opa.NodeType.Of(info)), Ports: opa.NodePorts.Of(info), ArrivalPort: opa.NodeLocalPort.Of(info),
		VendorID: opa.NodeVendorID.Of(info), DeviceID: opa.NodeDeviceID.Of(info), PKeyCapacity: int(opa.NodePartitionCap.Of(info)),
		ManagementKeys: keys, DividesBuffers: true,
		Raw: wire.Raw(info),
	}
}

func (b *batch) ReadDescription(to wire.Target, reply func(string, error)) {
	b.add(agent(to), get(mad.AttrNodeDescription, 0, opa.DescriptionSize), func(text []byte, err error) {
		reply((*mad.NodeDescription)(text).Text(), err)
	})
}

func (b *batch) ReadSwitch(to wire.Target, reply func(*wire.SwitchInfo, error)) {
	b.add(agent(to), get(mad.AttrSwitchInfo, 0, opa.SwitchInfoSize), func(info []byte, err error) { reply(decodeSwitch(info), err) })
}

// WriteSwitch also turns adaptive routing off. The port groups that another manager left go with that manager's routes.
func (b *batch) WriteSwitch(to wire.Target, held *wire.SwitchInfo, want wire.SwitchSettings, clearChange bool, reply func(*wire.SwitchInfo, error)) {
	info := bytesOf(held.Raw, opa.SwitchInfoSize)
	opa.SwitchLinearTop.Put(info, uint32(want.LFTTop))
	opa.SwitchMulticastTop.Put(info, opa.LongMulticastTop(uint16(want.MFTTop)))
	opa.SwitchLifetime.Put(info, want.Lifetime)
	opa.SwitchPortStateChange.Put(info, clearChange)
	opa.SwitchAdaptiveRouting.Put(info, false)
	b.add(agent(to), set(mad.AttrSwitchInfo, 0, info), func(shown []byte, err error) {
		opa.SwitchPortStateChange.Put(shown, false)
		reply(decodeSwitch(shown), err)
	})
}

func (b *batch) ReadAdaptiveRouting(to wire.Target, _ *wire.NodeInfo, reply func(bool, error)) {
	b.add(agent(to), get(mad.AttrSwitchInfo, 0, opa.SwitchInfoSize), func(info []byte, err error) {
		reply(opa.SwitchAdaptiveRouting.Of(info), err)
	})
}

// decodeSwitch takes PortStateChange out of info.
func decodeSwitch(info []byte) *wire.SwitchInfo {
	changed := opa.SwitchPortStateChange.Of(info)
	opa.SwitchPortStateChange.Put(info, false)
	return &wire.SwitchInfo{
		LFTCapacity: int(min(opa.SwitchLinearCap.Of(info), uint32(fabric.FirstMLID))), MFTCapacity: int(shortLID(opa.SwitchMulticastCap.Of(info))),
		PKeyCapacity: int(opa.SwitchPartitionCap.Of(info)), EnforcesInbound: true, EnforcesOutbound: true, ChecksSourceLIDs: true,
		EnhancedPort0: opa.SwitchEnhancedPort0.Of(info), PortStateChange: changed,
		Settings: wire.SwitchSettings{
			LFTTop: shortLID(opa.SwitchLinearTop.Of(info)), MFTTop: fabric.LID(opa.ShortMulticastTop(opa.SwitchMulticastTop.Of(info))),
			Lifetime: opa.SwitchLifetime.Of(info),
		},
		Raw: wire.Raw(info),
	}
}

// shortLID turns one that needs more than 16 bits into one that no port may have.
func shortLID(lid uint32) fabric.LID { return fabric.LID(min(lid, 0xFFFF)) }

// bytesOf returns the attribute that raw was made from, which is blank if it was never read.
func bytesOf(raw wire.Raw, size int) []byte {
	attribute := make([]byte, size)
	copy(attribute, raw)
	return attribute
}
