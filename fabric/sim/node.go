package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// What a node can do, unless its topology says otherwise.
const (
	defaultSpeed         = fabric.EDR
	defaultWidth         = 4
	defaultMTU           = 4096
	defaultVLs           = 8
	defaultTableCapacity = 49152

	caPKeys         = 128
	switchPKeys     = 8  // on port 0
	enforcedPKeys   = 32 // on a switch's other ports
	defaultPKeyFull = 0xFFFF
)

type node struct {
	busyUntil time.Time // of a slow agent

	spec        *fabric.Node // as it was made; never changed
	guid        fabric.GUID  // the one it answers with
	description string
	ports       []port // by number
	firmware    fabric.Firmware

	habits                         Habits
	off, silent, garbled, refusing bool
	narrowOnly                     bool   // it has no extended counters
	lastWalk                       uint64 // the latest packet that it forwarded by its table

	switchInfo mad.SwitchInfo
	lft        lft
	mft        map[uint32]mad.MulticastTile // by modifier
}

type port struct {
	node   *node
	number uint8
	// agent answers what arrives here. All ports of a switch share port 0's.
	agent *agent

	peer, formerPeer *port
	best             link // that the port supports
	cable            link // the most that its cable carries; zero if that is no limit
	active           link
	disabled         bool
	withoutFDR10     bool // it is not enabled

	info       mad.PortInfo
	pkeys      []uint16 // nil until they are written
	guids      []byte   // GUIDInfo; nil until it is asked for
	vls        vlTables
	counters   portCounters
	congestion *congestionSettings // nil until it is asked about
	omni       *omniPort           // nil on InfiniBand
}

// An agent is the management side of a port that has an address.
type agent struct {
	port     *port
	guid     fabric.GUID
	leaseEnd time.Time // of the M_Key; zero unless a wrong key was seen
	buffers  [2]buffer
	sm       *client   // that claimed the port
	guests   []*client // that are open on it
	removed  bool      // its device is gone from the host
	adapter  *Adapter  // nil unless a kernel drives the port

	reregistrations int
}

func newNode(spec *fabric.Node, omniPath bool) *node {
	n := &node{spec: spec, guid: spec.GUID, description: spec.Description, ports: make([]port, len(spec.Ports))}
	var fastest fabric.Speed
	for i := range spec.Ports {
		fastest = max(fastest, spec.Ports[i].Speed)
	}
	for i := range n.ports {
		p, given := &n.ports[i], &spec.Ports[i]
		*p = port{node: n, number: uint8(i), agent: n.ports[0].agent}
		p.best = link{cmp.Or(given.Speed, fastest, defaultSpeed), cmp.Or(given.Width, defaultWidth)}
		if omniPath {
			p.omni, p.best = new(omniPort), link{defaultSpeed, defaultWidth}
		}
		if n.isSwitch() == (i == 0) {
			p.agent = &agent{port: p, guid: portGUID(spec, i)}
		}
	}
	n.reset()
	for i := range n.ports {
		if p := &n.ports[i]; p.hasAddress() {
			p.info.SetLID(uint16(spec.Ports[i].LID))
			p.info.SetLMC(spec.Ports[i].LMC)
		}
	}
	return n
}

func portGUID(spec *fabric.Node, number int) fabric.GUID {
	if number < len(spec.Ports) && spec.Ports[number].GUID != 0 {
		return spec.Ports[number].GUID
	}
	return spec.GUID + fabric.GUID(number)
}

// reset forgets all that an SM wrote. The node's links must be down.
func (n *node) reset() {
	n.lft, n.mft, n.switchInfo = nil, nil, mad.SwitchInfo{}
	if n.isSwitch() {
		n.switchInfo.SetLinearFDBCap(uint16(min(cmp.Or(n.spec.TableCapacity, defaultTableCapacity), defaultTableCapacity)))
		n.switchInfo.SetMulticastFDBCap(multicastCapacity)
		n.switchInfo.SetOptimizedSLToVL(n.hasOptimizedSLToVL())
		n.switchInfo.SetPartitionEnforcementCap(enforcedPKeys)
		n.switchInfo.SetInboundEnforcementCap(true)
		n.switchInfo.SetOutboundEnforcementCap(true)
		n.switchInfo.SetEnhancedPort0(n.spec.EnhancedPort0)
	}
	for i := range n.ports {
		n.ports[i].reset()
	}
}

func (p *port) reset() {
	given := &p.node.spec.Ports[p.number]
	p.info, p.pkeys, p.vls, p.disabled = mad.PortInfo{}, nil, vlTables{}, false
	p.counters, p.congestion = portCounters{corruption: p.counters.corruption}, nil
	p.info.SetMTUCap(codeFor(cmp.Or(given.MTUCap, given.MTU, defaultMTU), mad.MTUBytes))
	p.info.SetVLCap(codeFor(cmp.Or(given.VLCap, given.VLs, defaultVLs), mad.DataVLs))
	if p.hasVLTables() {
		p.info.SetVLArbitrationLowCap(arbitrationEntries)
		p.info.SetVLArbitrationHighCap(arbitrationEntries)
	}
	if p.hasAddress() {
		p.agent.leaseEnd = time.Time{}
		p.info.SetGIDPrefix(fabric.DefaultSubnetPrefix)
		p.info.SetGUIDCap(p.guidCapacity())
		p.guids = nil
		p.advertiseCapabilities()
	}
	if p.omni != nil {
		p.resetOmniPath()
	}
	if p.isBasePort0() { // it has no link, and no state to go through
		p.info.SetPortState(uint8(fabric.Active))
		p.info.SetPortPhysicalState(mad.PhysLinkUp)
		return
	}
	p.info.SetNeighborMTU(1)
	p.info.SetOperationalVLs(1)
	p.info.SetLinkDownDefaultState(mad.PhysPolling)
	p.advertiseLink()
	if p.number == 0 {
		p.showUp(p.best)
	} else {
		p.showDown()
	}
}

// codeFor returns the highest of the codes 1 to 5 that stands for no more than value.
func codeFor[T uint8 | uint16](value T, decode func(code uint8) T) uint8 {
	code := uint8(5)
	for code > 1 && decode(code) > value {
		code--
	}
	return code
}

func (n *node) isSwitch() bool { return n.spec.Type == fabric.Switch }

// port returns nil for a number that the node does not have.
func (n *node) port(number uint32) *port {
	if number >= uint32(len(n.ports)) || number == 0 && !n.isSwitch() {
		return nil
	}
	return &n.ports[number]
}

// hasMellanoxPortInfo reports whether the node knows the vendor's attribute.
func (n *node) hasMellanoxPortInfo() bool {
	device := n.spec.DeviceID
	return device >= 0x1003 && device <= 0x101b || // ConnectX-3 to ConnectX-6
		device >= 0xc738 && device <= 0xc73b || // SwitchX
		device == switchIB || device == 0xcf08 || device == 0xd2f0 || // and its successors, to Quantum
		slices.ContainsFunc(n.spec.Ports, func(p fabric.Port) bool { return p.Speed == fabric.FDR10 })
}

func (p *port) hasAddress() bool        { return p.agent != nil && p.agent.port == p }
func (p *port) isBasePort0() bool       { return p.number == 0 && !p.node.spec.EnhancedPort0 }
func (p *port) state() fabric.PortState { return fabric.PortState(p.info.PortState()) }
func (p *port) isUp() bool              { return p.peer != nil && p.state() > fabric.Down }

func (p *port) isActive() bool {
	return p.peer != nil && p.state() == fabric.Active && p.peer.state() == fabric.Active
}

func (p *port) owns(lid uint16) bool {
	base := p.info.LID()
	return base != 0 && lid >= base && lid-base < 1<<p.info.LMC()
}

func (p *port) pkeyCapacity() int {
	switch {
	case p.omni != nil && p.node.isSwitch():
		return omniSwitchPKeys
	case p.omni != nil:
		return omniHostPKeys
	case !p.node.isSwitch():
		return caPKeys
	case p.number == 0:
		return switchPKeys
	}
	return enforcedPKeys
}

// pkey returns one entry of the port's table. A port starts in the default partition.
func (p *port) pkey(index int) uint16 {
	switch {
	case index < len(p.pkeys):
		return p.pkeys[index]
	case index == 0:
		return defaultPKeyFull
	}
	return 0
}
