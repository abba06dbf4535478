package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

// An omniRequest is a Get or a Set that has reached an Omni-Path node.
type omniRequest struct {
	at       *port // by which it came in
	set      bool
	modifier uint32
	room     []byte // the request's data, which becomes the reply's
	hidesKey bool
}

// performOmniPath is perform for an Omni-Path SMP.
func (f *Fabric) performOmniPath(at *port, m *message) (status mad.Status, allowed bool) {
	access := f.receiveSMP(at, &m.MAD)
	if access == denied {
		return 0, false
	}
	r := omniRequest{at: at, set: m.Method() == mad.Set, modifier: m.Modifier(), room: m.room(), hidesKey: access == keyHidden}
	length := len(m.whole) - opa.DataOffset(m.Class())
	switch {
	case m.ClassVersion() != opa.Version:
		_ = f.violation(at, "class version %d", m.ClassVersion())
		status = mad.StatusBadVersion
	case !r.set && m.Method() != mad.Get:
		_ = f.violation(at, "method 0x%02x", m.Method())
		status = mad.StatusUnsupportedMethod
	case r.set && (at.node.refusing || at.node.garbled):
		status = mad.StatusInvalidValue
	case m.Attribute() == opa.AttrAggregate:
		length, status = f.aggregate(r)
	default:
		length, status = f.dispatchOmniPath(m.Attribute(), r)
	}
	m.fit(min(length, len(r.room)))
	at.tellDriver()
	if at.node.garbled {
		f.garble(r.room)
		status = 0
	}
	return status, true
}

// aggregate acts on each segment in turn, up to the first that fails.
func (f *Fabric) aggregate(r omniRequest) (length int, _ mad.Status) {
	count, rest := int(r.modifier&0xFF), r.room
	if count == 0 {
		return 0, f.invalid(r.at, "an Aggregate of nothing")
	}
	for range count {
		segment, after, ok := opa.CutSegment(rest)
		if !ok {
			return len(r.room), f.invalid(r.at, "an Aggregate that overruns its packet")
		}
		part := r
		part.modifier, part.room = segment.Modifier, segment.Data
		_, status := f.dispatchOmniPath(segment.Attribute, part)
		if status != 0 {
			opa.SegmentFailed.Put(rest, true)
			return len(r.room) - len(after), status
		}
		rest = after
	}
	return len(r.room) - len(rest), 0
}

var omniFeatureOf = map[mad.Attribute]Features{
	opa.AttrSLToSC: SLToVL, mad.AttrVLArbitration: VLArbitration, mad.AttrMulticastTable: MFT,
	mad.AttrPKeyTable: PKeyTable, mad.AttrNodeDescription: Description,
}

// dispatchOmniPath acts on one attribute, leaves it in the room as it then stands, and returns its length.
func (f *Fabric) dispatchOmniPath(attribute mad.Attribute, r omniRequest) (length int, _ mad.Status) {
	switch habits, feature := &r.at.node.habits, omniFeatureOf[attribute]; {
	case habits.Lacks.has(feature):
		return 0, mad.StatusUnsupportedAttribute
	case r.set && habits.Refuses.has(feature):
		return 0, mad.StatusInvalidValue
	case habits.Ignores.has(feature):
		r.set = false
	}
	if !r.set {
		clear(r.room)
	}
	switch n, own := r.at.node, r.at.agent.port.omni; {
	case attribute == mad.AttrPortInfo:
		return f.eachPort(r, opa.PortInfoSize, f.omniPortInfo)
	case attribute == opa.AttrPortStateInfo:
		return f.eachPort(r, opa.PortStateInfoSize, f.portStateInfo)
	case attribute == mad.AttrPKeyTable:
		return f.omniPKeys(r)
	case attribute == opa.AttrSLToSC:
		return f.single(r, opa.MapSize, own.slToSC[:], plainTable)
	case attribute == opa.AttrSCToSL:
		return f.single(r, opa.MapSize, own.scToSL[:], plainTable)
	case attribute == opa.AttrSCToVLt:
		return f.eachPort(r, opa.MapSize, func(r omniRequest, p *port) mad.Status { return f.scToVL(r, p, &p.omni.scToVLt) })
	case attribute == opa.AttrSCToVLnt:
		return f.eachPort(r, opa.MapSize, func(r omniRequest, p *port) mad.Status { return f.scToVL(r, p, &p.omni.scToVLnt) })
	case attribute == mad.AttrVLArbitration:
		return f.eachPort(r, opa.ArbitrationSize, f.omniArbitration)
	case attribute == opa.AttrBufferControl:
		return f.eachPort(r, opa.BufferControlSize, f.bufferControl)
	case attribute == opa.AttrLED:
		return f.eachPort(r, 8, led)
	case attribute == mad.AttrSwitchInfo && n.isSwitch():
		return f.single(r, opa.SwitchInfoSize, nil, f.omniSwitchInfo)
	case attribute == mad.AttrLinearTable && n.isSwitch():
		return f.omniLFT(r)
	case attribute == mad.AttrMulticastTable && n.isSwitch():
		return f.omniMFT(r)
	case attribute == opa.AttrSCToSC && n.isSwitch():
		return f.scToSC(r)
	case r.set && attribute > opa.AttrCongestion && attribute <= opa.AttrCongestionTable: // which the vendor's manager sends to turn it off
		return len(r.room), 0
	case r.set: // the rest can only be read
	case attribute == mad.AttrNodeInfo:
		return f.single(r, opa.NodeInfoSize, nil, omniNodeInfo)
	case attribute == mad.AttrNodeDescription:
		return f.single(r, opa.DescriptionSize, []byte(n.description), plainTable)
	case attribute == opa.AttrCableInfo: // the cables have nothing to say
		return min(opa.BlockSize, len(r.room)), 0
	case attribute == opa.AttrCongestion: // and no node has congestion control
		return min(4, len(r.room)), 0
	}
	return 0, mad.StatusUnsupportedAttribute
}

// single serves an attribute of which a node has one, and which takes no modifier.
func (f *Fabric) single(r omniRequest, size int, table []byte, serve func(omniRequest, []byte) mad.Status) (int, mad.Status) {
	if r.modifier != 0 || len(r.room) < size {
		return 0, f.invalid(r.at, "modifier %#x, and room for %d of %d bytes", r.modifier, len(r.room), size)
	}
	r.room = r.room[:size]
	return size, serve(r, table)
}

func plainTable(r omniRequest, table []byte) mad.Status {
	if r.set {
		copy(table, r.room)
	}
	clear(r.room[copy(r.room, table):])
	return 0
}

// eachPort serves an attribute of which each port has one. A host takes one port at a time.
func (f *Fabric) eachPort(r omniRequest, size int, serve func(omniRequest, *port) mad.Status) (length int, status mad.Status) {
	n, stride := r.at.node, opa.Padded(size)
	first, count := int(r.modifier&0xFF), opa.Count(r.modifier)
	if !n.isSwitch() {
		first = int(r.at.number)
	}
	length = (count-1)*stride + size
	if count == 0 || count > 1 && !n.isSwitch() || first+count > len(n.ports) || length > len(r.room) {
		return 0, f.invalid(r.at, "modifier %#x, for an attribute of %d bytes with room for %d", r.modifier, size, len(r.room))
	}
	one := r
	if r.set && r.modifier&opa.AllPorts != 0 && n.isSwitch() {
		for i := first + count; i < len(n.ports) && status == 0; i++ {
			one.room = append([]byte(nil), r.room[:size]...)
			status = serve(one, &n.ports[i])
		}
	}
	for i := 0; i < count && status == 0; i++ {
		one.room = r.room[i*stride:][:size]
		status = serve(one, &n.ports[first+i])
	}
	return length, status
}

func omniNodeInfo(r omniRequest, _ []byte) mad.Status {
	var plain mad.NodeInfo
	_ = nodeInfo(request{at: r.at, data: (*mad.Data)(&plain)})
	opa.NodeBaseVersion.Put(r.room, opa.Version)
	opa.NodeClassVersion.Put(r.room, opa.Version)
	opa.NodeType.Put(r.room, plain.NodeType())
	opa.NodePorts.Put(r.room, plain.NumPorts())
	opa.NodeSystemGUID.Put(r.room, plain.SystemImageGUID())
	opa.NodeGUID.Put(r.room, plain.NodeGUID())
	opa.NodePortGUID.Put(r.room, plain.PortGUID())
	opa.NodePartitionCap.Put(r.room, plain.PartitionCap())
	opa.NodeDeviceID.Put(r.room, plain.DeviceID())
	opa.NodeLocalPort.Put(r.room, plain.LocalPortNum())
	opa.NodeVendorID.Put(r.room, plain.VendorID())
	return 0
}

// serveInfiniBandSMP answers the one that an Omni-Path host knows. Programs tell the two kinds of port apart by it.
func serveInfiniBandSMP(at *port, m *mad.MAD) mad.Status {
	if m.Method() != mad.Get || m.Attribute() != mad.AttrNodeInfo {
		return mad.StatusUnsupportedAttribute
	}
	_ = nodeInfo(request{at: at, data: m.Data()})
	(*mad.NodeInfo)(m.Data()).SetVersions(opa.Version, opa.Version)
	return 0
}

func (f *Fabric) omniSwitchInfo(r omniRequest, _ []byte) mad.Status {
	top, multicastTop := opa.SwitchLinearTop.Of(r.room), opa.SwitchMulticastTop.Of(r.room)
	if top > uint32(fabric.FirstMLID) || multicastTop != 0 && multicastTop < opa.FirstMulticastLID {
		return f.invalid(r.at, "LinearFDBTop %#x and MulticastFDBTop %#x", top, multicastTop)
	}
	var plain mad.SwitchInfo
	plain.SetLinearFDBTop(uint16(top))
	if multicastTop != 0 {
		plain.SetMulticastFDBTop(opa.ShortMulticastTop(multicastTop))
	}
	plain.SetLifeTimeValue(opa.SwitchLifetime.Of(r.room))
	plain.SetPortStateChange(opa.SwitchPortStateChange.Of(r.room))
	status := f.switchInfo(request{at: r.at, set: r.set, data: (*mad.Data)(&plain)})

	clear(r.room)
	opa.SwitchLinearCap.Put(r.room, uint32(plain.LinearFDBCap()))
	opa.SwitchMulticastCap.Put(r.room, uint32(plain.MulticastFDBCap()))
	opa.SwitchLinearTop.Put(r.room, uint32(plain.LinearFDBTop()))
	opa.SwitchMulticastTop.Put(r.room, opa.LongMulticastTop(plain.MulticastFDBTop()))
	opa.SwitchLifetime.Put(r.room, plain.LifeTimeValue())
	opa.SwitchPortStateChange.Put(r.room, plain.PortStateChange())
	opa.SwitchPartitionCap.Put(r.room, omniSwitchPKeys)
	opa.SwitchRoutingModes.Put(r.room, opa.LinearRouting)
	opa.SwitchRoutingMode.Put(r.room, opa.LinearRouting)
	opa.SwitchEnhancedPort0.Put(r.room, plain.EnhancedPort0())
	opa.SwitchAddressMasks.Put(r.room, opa.AddressMasks)
	opa.SwitchAdaptiveRouting.Put(r.room, r.at.node.habits.RoutesAdaptively)
	return status
}

func led(r omniRequest, p *port) mad.Status {
	const on = 0x80
	if r.set {
		p.omni.led = r.room[0]&on != 0
	}
	clear(r.room)
	if p.omni.led {
		r.room[0] = on
	}
	return 0
}
