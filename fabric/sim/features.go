package sim

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// Features is a set of the things that firmware may refuse, ignore or lack.
type Features uint32

// The features.
const (
	// Fields, which a node may refuse or ignore.
	MFTTop Features = 1 << iota
	SwitchLifetime
	HOQLife
	GIDPrefix
	OperationalVLs
	ClientReregister
	EnabledLinkModes // widths and speeds

	// Tables, which it may also lack.
	SLToVL
	VLArbitration
	MFT
	PKeyTable
	CongestionControl

	// These it can only lack.
	Description
	FECCounters
	GeneralInfo // it ignores the vendor's class
)

func (f Features) has(some Features) bool { return f&some != 0 }

var featureOf = map[mad.Attribute]Features{
	mad.AttrSLToVLTable: SLToVL, mad.AttrVLArbitration: VLArbitration, mad.AttrMulticastTable: MFT,
	mad.AttrPKeyTable: PKeyTable, mad.AttrNodeDescription: Description,
}

// dispatchByHabit is dispatch, for a node that may refuse, ignore or lack a whole attribute.
func (f *Fabric) dispatchByHabit(attribute mad.Attribute, r request) mad.Status {
	habits := &r.at.node.habits
	if habits.Lacks|habits.Refuses|habits.Ignores == 0 {
		return f.dispatch(attribute, r)
	}
	switch feature := featureOf[attribute]; {
	case habits.Lacks.has(feature & (SLToVL | VLArbitration | MFT)):
		return f.invalid(r.at, "attribute 0x%04x, which it does not advertise", attribute)
	case habits.Lacks.has(feature):
		return mad.StatusUnsupportedAttribute
	case r.set && habits.Refuses.has(feature):
		return mad.StatusInvalidValue
	case r.set && habits.Ignores.has(feature):
		r.set = false
		if feature == SLToVL {
			r.modifier &= 0xFFFF // a Get names one pair of ports
		}
	}
	return f.dispatch(attribute, r)
}

// capabilities returns the port's CapabilityMask, as its node's habits have it.
func (p *port) capabilities() uint32 {
	mask, habits := p.info.CapabilityMask(), &p.node.habits
	if habits.ReregistersPort0 && p.hasAddress() {
		mask |= mad.CapClientReregister
	}
	if habits.Lacks.has(SLToVL) {
		mask &^= mad.CapSLMapping
	}
	return mask
}

// showHabits changes a PortInfo reply to what the node's firmware would show.
func (p *port) showHabits(reply *mad.PortInfo) {
	habits := &p.node.habits
	reply.SetCapabilityMask(p.capabilities())
	reply.SetClientReregister(habits.EchoesReregister)
	if habits.Lacks.has(VLArbitration) {
		reply.SetVLArbitrationLowCap(0)
		reply.SetVLArbitrationHighCap(0)
	}
	if habits.JunkOnPort0 && p.isBasePort0() {
		for _, set := range [...]func(uint8){
			reply.SetPortState, reply.SetPortPhysicalState, reply.SetLinkWidthActive, reply.SetLinkWidthSupported, reply.SetLinkSpeedActive,
			reply.SetNeighborMTU, reply.SetMTUCap, reply.SetVLCap, reply.SetOperationalVLs, reply.SetHOQLife,
		} {
			set(0xFF)
		}
	}
}

// changedBy returns the features that a PortInfo Set would change.
func (p *port) changedBy(asked *mad.PortInfo) (changed Features) {
	for _, field := range [...]struct {
		feature Features
		differs bool
	}{
		{HOQLife, asked.HOQLife() != p.info.HOQLife()},
		{GIDPrefix, asked.GIDPrefix() != p.info.GIDPrefix()},
		{OperationalVLs, asked.OperationalVLs() != 0 && asked.OperationalVLs() != p.info.OperationalVLs()},
		{ClientReregister, asked.ClientReregister()},
		{EnabledLinkModes, asked.LinkWidthEnabled()|asked.LinkSpeedEnabled()|asked.LinkSpeedExtEnabled() != 0},
	} {
		if field.differs {
			changed |= field.feature
		}
	}
	return changed
}

// dropIgnored takes out of a PortInfo Set what the port ignores.
func (p *port) dropIgnored(asked *mad.PortInfo) {
	ignored := p.node.habits.Ignores
	if ignored.has(HOQLife) {
		asked.SetHOQLife(p.info.HOQLife())
	}
	if ignored.has(GIDPrefix) {
		asked.SetGIDPrefix(p.info.GIDPrefix())
	}
	if ignored.has(OperationalVLs) {
		asked.SetOperationalVLs(0)
	}
	if ignored.has(ClientReregister) {
		asked.SetClientReregister(false)
	}
	if ignored.has(EnabledLinkModes) {
		asked.SetLinkWidthEnabled(0)
		asked.SetLinkSpeedEnabled(0)
		asked.SetLinkSpeedExtEnabled(0)
	}
}
