package sim

import (
	"cmp"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

// A request is a Get or a Set that has reached a node. Its data becomes the reply's.
type request struct {
	at       *port // by which it came in
	set      bool
	modifier uint32
	data     *mad.Data
}

// execute acts on m, and leaves in it the attribute as it then stands.
func (f *Fabric) execute(at *port, m *mad.MAD) mad.Status {
	switch {
	case at.omni != nil:
		return serveInfiniBandSMP(at, m)
	case m.BaseVersion() != 1 || m.ClassVersion() != 1:
		_ = f.violation(at, "version %d.%d", m.BaseVersion(), m.ClassVersion())
		return mad.StatusBadVersion
	case m.Method() != mad.Get && m.Method() != mad.Set:
		_ = f.violation(at, "method 0x%02x", m.Method())
		return mad.StatusUnsupportedMethod
	}
	r := request{at, m.Method() == mad.Set, m.Modifier(), m.Data()}
	if r.set && (at.node.refusing || at.node.garbled) {
		r.set = false
		_ = f.dispatch(m.Attribute(), r) // only to show the attribute as it stands
		return mad.StatusInvalidValue
	}
	return f.dispatchByHabit(m.Attribute(), r)
}

func (f *Fabric) dispatch(attribute mad.Attribute, r request) mad.Status {
	switch n := r.at.node; {
	case attribute == mad.AttrLinearTable && n.isSwitch():
		return f.linearForwardingTable(r)
	case attribute == mad.AttrSwitchInfo && n.isSwitch():
		return f.switchInfo(r)
	case attribute == mad.AttrMulticastTable && n.isSwitch():
		return f.multicastForwardingTable(r)
	case attribute == mad.AttrSLToVLTable:
		return f.slToVLTable(r)
	case attribute == mad.AttrVLArbitration:
		return f.vlArbitration(r)
	case attribute == mad.AttrPortInfo:
		return f.portInfo(r)
	case attribute == mad.AttrPKeyTable:
		return f.pkeyTable(r)
	case attribute == mad.AttrGUIDInfo:
		return f.guidInfo(r)
	case attribute == mad.AttrMellanoxPortInfo && n.hasMellanoxPortInfo():
		return mellanoxPortInfo(r)
	case r.set: // the rest can only be read
	case attribute == mad.AttrNodeInfo:
		return nodeInfo(r)
	case attribute == mad.AttrPortInfoExtended:
		return portInfoExtended(r)
	case attribute == mad.AttrNodeDescription:
		(*mad.NodeDescription)(r.data).SetText(n.description)
		return 0
	case attribute == mad.AttrAdaptiveRouting && n.isSwitch() && n.hasMellanoxPortInfo():
		*r.data = mad.Data{}
		(*mad.AdaptiveRoutingInfo)(r.data).SetEnabled(n.habits.RoutesAdaptively)
		return 0
	}
	return mad.StatusUnsupportedAttribute
}

// invalid refuses a value that the node's own replies had ruled out.
func (f *Fabric) invalid(p *port, format string, args ...any) mad.Status {
	_ = f.violation(p, format, args...)
	return mad.StatusInvalidValue
}

func nodeInfo(r request) mad.Status {
	n, a, info := r.at.node, r.at.agent, (*mad.NodeInfo)(r.data)
	*info = mad.NodeInfo{}
	info.SetVersions(1, 1)
	info.SetNodeType(uint8(cmp.Or(n.habits.ClaimsType, n.spec.Type)))
	info.SetNumPorts(uint8(len(n.ports) - 1))
	info.SetSystemImageGUID(uint64(n.spec.System))
	info.SetNodeGUID(uint64(n.guid))
	info.SetPortGUID(uint64(a.guid))
	info.SetPartitionCap(uint16(a.port.pkeyCapacity()))
	info.SetDeviceID(n.spec.DeviceID)
	info.SetLocalPortNum(r.at.number)
	info.SetVendorID(n.spec.VendorID)
	return 0
}

func (f *Fabric) switchInfo(r request) (status mad.Status) {
	info, asked := &r.at.node.switchInfo, (*mad.SwitchInfo)(r.data)
	habits := &r.at.node.habits
	switch {
	case !r.set:
	case habits.Refuses.has(MFTTop) && asked.MulticastFDBTop() != 0,
		habits.Refuses.has(SwitchLifetime) && asked.LifeTimeValue() != info.LifeTimeValue():
		status = mad.StatusInvalidValue
	case asked.LinearFDBTop() >= info.LinearFDBCap():
		status = f.invalid(r.at, "LinearFDBTop %d in a table of %d", asked.LinearFDBTop(), info.LinearFDBCap())
	case !r.at.node.validMulticastTop(asked.MulticastFDBTop()):
		status = f.invalid(r.at, "MulticastFDBTop 0x%04x in a table of %d", asked.MulticastFDBTop(), info.MulticastFDBCap())
	default:
		if !habits.Ignores.has(MFTTop) {
			info.SetMulticastFDBTop(asked.MulticastFDBTop())
		}
		if !habits.Ignores.has(SwitchLifetime) {
			info.SetLifeTimeValue(asked.LifeTimeValue())
		}
		info.SetLinearFDBTop(asked.LinearFDBTop())
		r.at.node.lftChanged()
		info.SetPortStateChange(info.PortStateChange() && !asked.PortStateChange())
	}
	*asked = *info
	asked.SetPortStateChange(info.PortStateChange() || habits.KeepsPortStateChange)
	if habits.JunkTop && info.LinearFDBTop() == 0 {
		asked.SetLinearFDBTop(0xFFFF)
	}
	if habits.Lacks.has(MFT) {
		asked.SetMulticastFDBCap(0)
	}
	return status
}

func (f *Fabric) linearForwardingTable(r request) mad.Status {
	n := r.at.node
	if capacity := n.switchInfo.LinearFDBCap(); uint64(r.modifier)*routing.BlockSize >= uint64(capacity) {
		return f.invalid(r.at, "block %d of a table of %d", r.modifier, capacity)
	}
	if top := n.switchInfo.LinearFDBTop(); r.set && r.modifier > uint32(top)/routing.BlockSize && !n.habits.AcceptsBlocksAboveTop {
		return f.invalid(r.at, "block %d above LinearFDBTop %d", r.modifier, top)
	}
	if r.set {
		n.lft.write(int(r.modifier)*routing.BlockSize, r.data[:])
		n.lftChanged()
		f.counts.BlocksSet++
	} else {
		*r.data = mad.Data(n.lft.block(int(r.modifier)))
	}
	return 0
}

func (f *Fabric) pkeyTable(r request) mad.Status {
	p, first := r.at, int(uint16(r.modifier))*mad.PKeysPerBlock
	if p.node.isSwitch() {
		p = p.node.port(r.modifier >> 16)
		if p == nil {
			return mad.StatusInvalidValue
		}
	}
	if first >= p.pkeyCapacity() {
		return f.invalid(p, "P_Key %d of a table of %d", first, p.pkeyCapacity())
	}
	block := (*mad.PKeyTable)(r.data)
	if r.set {
		end := min(first+mad.PKeysPerBlock, p.pkeyCapacity())
		for len(p.pkeys) < end {
			p.pkeys = append(p.pkeys, p.pkey(len(p.pkeys)))
		}
		for i := first; i < end; i++ {
			p.pkeys[i] = block.Key(i - first)
		}
	}
	for i := range mad.PKeysPerBlock {
		block.SetKey(i, p.pkey(first+i))
	}
	return 0
}
