package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

// Omni-Path is a second set of agents on the same fabric. Links, forwarding, addresses, keys, traps
// and counters are in the registers that InfiniBand's agents use. The files named omnipath_*
// translate to those, and keep what only Omni-Path has. A host's rules are those of Linux's hfi1
// driver. No switch's agent is public, so a switch follows the vendor's headers, and else the host.

// What the nodes pass for, and can do.
const (
	intel       = 0x1175
	omniSwitch  = 0x2718
	omniHost    = 0x24f0
	omniMTU     = 10240
	omniVLs     = 8
	omniTurns   = 16 // in each arbitration table
	omniMLIDs   = 8192
	omniBuffers = 2176
	// omniBufferUnit makes each of those 64 bytes.
	omniBufferUnit = 3

	omniHostPKeys, omniSwitchPKeys = 16, 32
)

// An omniPort is what a port has only on Omni-Path.
type omniPort struct {
	// info is a PortInfo, less the fields that are in the shared registers.
	info                              [opa.PortInfoSize]byte
	slToSC, scToSL, scToVLt, scToVLnt [opa.MapSize]byte
	scToSC                            map[uint8]*[opa.MapSize]byte // by the port that packets leave by; nil is one to one
	arbitration                       [2][2 * omniTurns]byte       // low and high
	buffers                           [opa.BufferControlSize]byte
	led                               bool

	// These are no manager's to change, and outlast a reboot.
	deniesManagement bool // to the host that a switch's port leads to
	bitErrorRate     float64

	replays      float64
	replaysUntil time.Time
}

// NewOmniPath is New for an Omni-Path fabric. Every switch allows its hosts to manage.
func NewOmniPath(t *fabric.Topology, seed uint64) *Fabric { return powerUp(t, seed, true) }

// IsOmniPath reports which kind of fabric it is.
func (f *Fabric) IsOmniPath() bool { return f.omniPath }

// OmniPathShape is Shape with Omni-Path's devices.
func OmniPathShape(spec string) (*fabric.Topology, error) {
	t, err := Shape(spec)
	if err != nil {
		return nil, err
	}
	var nodes []*fabric.Node
	for _, original := range t.Nodes() {
		n := *original
		n.VendorID, n.DeviceID, n.Ports = intel, omniSwitch, slices.Clone(n.Ports)
		if n.Type != fabric.Switch {
			n.DeviceID, n.Ports[1].GUID = omniHost, n.GUID
			n.Description = strings.Replace(n.Description, "mlx5", "hfi1", 1)
		}
		nodes = append(nodes, &n)
	}
	return fabric.NewTopology(t.Origin(), nodes)
}

// AllowManagement decides whether a switch's port lets its host hold the full management key.
// As on hardware, that takes a restart of the link. It is for Omni-Path alone.
func (f *Fabric) AllowManagement(id fabric.PortID, allowed bool) {
	f.locked(func() {
		p := f.externalPort(id)
		p.omni.deniesManagement = !allowed
		f.bounce(p)
	})
}

// onOmniPath returns the link that Omni-Path has in place of l. Linux calls its two speeds FDR and EDR.
func (l link) onOmniPath() link {
	return link{min(max(l.speed, fabric.FDR), fabric.EDR), min(l.width, defaultWidth)}
}

func oneToOne() (table [opa.MapSize]byte) {
	for i := range table {
		table[i] = byte(i)
	}
	return table
}

// resetOmniPath leaves the port as it is when the power comes on.
func (p *port) resetOmniPath() {
	o, same := p.omni, oneToOne()
	*o = omniPort{slToSC: same, scToSL: same, scToVLt: same, scToVLnt: same, deniesManagement: o.deniesManagement, bitErrorRate: o.bitErrorRate, replaysUntil: time.Now()}
	p.pkeys = []uint16{opa.ApplicationKey, opa.LimitedKey, 0}
	p.describeOmniHardware(o.info[:])
	p.setMTUs(omniMTU)
	if p.number == 0 {
		p.grantManagement(p.mayManage())
	}
	if p.node.isSwitch() {
		p.node.switchInfo.SetMulticastFDBCap(omniMLIDs)
	}
}

func (p *port) setMTUs(size uint16) {
	for vl := range uint8(omniVLs) {
		opa.PortMTU(vl).Put(p.omni.info[:], opa.MTUCode(size))
	}
	opa.PortMTU(opa.ManagementVL).Put(p.omni.info[:], opa.MTUCode(opa.Size))
}

// mayManage says what the port shows as MgmtAllowed.
func (p *port) mayManage() bool {
	switch {
	case p.number == 0:
		return true
	case p.peer == nil:
		return false
	}
	return !p.omni.deniesManagement && !p.peer.omni.deniesManagement
}

func (p *port) grantManagement(allowed bool) {
	for len(p.pkeys) <= opa.FullKeyIndex {
		p.pkeys = append(p.pkeys, 0)
	}
	p.pkeys[opa.FullKeyIndex] = 0
	if allowed {
		p.pkeys[opa.FullKeyIndex] = opa.FullKey
	}
}

// forgetOmniLink drops what lasts only as long as a link.
func (p *port) forgetOmniLink() {
	p.omni.buffers = [opa.BufferControlSize]byte{}
	opa.StateConfigurationStarted.Put(opa.PortStates(p.omni.info[:]), false)
	if !p.node.isSwitch() {
		p.grantManagement(false)
	}
}

// greetOmniNeighbour gives a port whose link has just trained the values that depend on its neighbour.
func (p *port) greetOmniNeighbour() {
	const (
		unlimitedLife = 31
		slowCredits   = 18
	)
	if p.number == 0 {
		return
	}
	p.grantManagement(p.mayManage())
	if !p.node.isSwitch() {
		return
	}
	info, facesHost := p.omni.info[:], !p.peer.node.isSwitch()
	opa.PortLID.Put(info, 0)
	opa.PortLMC.Put(info, 0)
	opa.PortActiveOptimize.Put(info, false)
	opa.PortVL15CreditRate.Put(info, 0)
	if facesHost {
		opa.PortVL15CreditRate.Put(info, slowCredits)
	}
	p.setMTUs(opa.Size)
	for vl := range uint8(opa.VLs) {
		opa.PortHOQLife(vl).Put(info, unlimitedLife)
	}
	p.info.SetHOQLife(unlimitedLife)
	p.info.SetPartitionEnforcementInbound(facesHost)
	p.info.SetPartitionEnforcementOutbound(facesHost)
}

// carriesSC reports whether a packet that came in by another port, or starts here, has a VL to leave on:
// one with an MTU, credits and a turn, on which the neighbour returns the credits too.
// The SC that a switch maps it to counts for the next link alone.
func (p *port) carriesSC(in *port, sc uint8) bool {
	if table := in.omni.scToSC[p.number]; table != nil {
		sc = table[sc] % opa.MapSize
	}
	o := p.omni
	vl := o.scToVLt[sc] % opa.VLs
	return sc != opa.ManagementVL && vl < omniVLs && opa.PortMTU(vl).Of(o.info[:]) != 0 &&
		o.hasCredits(vl) && o.hasTurn(vl) && p.peer.omni.scToVLnt[sc] == vl
}

func (o *omniPort) hasCredits(vl uint8) bool {
	return opa.BufferDedicated(vl).Of(o.buffers[:]) != 0 || opa.BufferShared(vl).Of(o.buffers[:]) != 0
}

func (o *omniPort) hasTurn(vl uint8) bool {
	for _, table := range o.arbitration {
		for turn := range omniTurns {
			if opa.ArbitrationVL(turn).Of(table[:]) == vl && opa.ArbitrationWeight(turn).Of(table[:]) != 0 {
				return true
			}
		}
	}
	return false
}

// admitsSource is a switch's check that a host sends from its own LIDs.
func (p *port) admitsSource(slid uint16) bool {
	if p.omni == nil || p.peer == nil || p.peer.node.isSwitch() {
		return true
	}
	lid, lmc := opa.PortLID.Of(p.omni.info[:]), opa.PortLMC.Of(p.omni.info[:])
	return lid == opa.PermissiveLID || lid != 0 && uint32(slid)>>lmc == lid>>lmc
}

// describeOmniLink corrects what the shared registers cannot hold.
func (p *port) describeOmniLink(d *fabric.Port) {
	d.MTUCap, d.VLCap, d.ManagementAllowed = omniMTU, omniVLs, p.hasAddress() && p.mayManage()
	if p.state() > fabric.Down {
		d.MTU, d.VLs = opa.MTUBytes(opa.PortMTU(0).Of(p.omni.info[:])), opa.VLsInUse(p.omni.info[:])
	}
}

// omniNotice is trap.notice in Omni-Path's layout.
func (t *trap) omniNotice() []byte {
	p, plain := t.agent.port, t.notice()
	notice := opa.NewNotice(t.number, plain.Type(), uint8(p.node.spec.Type), p.info.LID())
	if t.number == mad.TrapLocalChange {
		opa.NoticeCapabilities.Put(notice, p.omniCapabilities())
		opa.NoticeDescriptionChanged.Put(notice, t.changes&mad.ChangedDescription != 0)
	}
	return notice
}
