package program

import (
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// Times are 4.096 µs × 2^n. These are the values that InfiniBand sites have long run with.
const (
	subnetTimeout  = 18 // 1 s
	switchLifetime = 18
	trunkHOQLife   = 18
	hostHOQLife    = 16 // shorter, so that a stalled host holds up less of the fabric
	vlStallCount   = 7
	errorThreshold = 8 // physical errors and overruns, before a port sends a trap
)

// Parameters are what all ports are told, whatever their LID.
type Parameters struct {
	SubnetPrefix   uint64
	LMC            uint8
	MaxVLs         uint8
	MKey           uint64
	MKeyProtection uint8
	MKeyLease      uint16 // seconds
	QoS            fabric.QoS
	// Enforce has switches drop the packets of a host that lacks their P_Key.
	Enforce bool
}

// LMCOf returns the LMC of an addressable port. A switch has no use for several LIDs.
func (c Parameters) LMCOf(p *subnet.Port) uint8 {
	if p.Node.Switch != nil {
		return 0
	}
	return c.LMC
}

func (c Parameters) address(p *subnet.Port, manager fabric.LID, info *mad.PortInfo) {
	info.SetLID(uint16(p.LID))
	info.SetLMC(c.LMCOf(p))
	info.SetMasterSMLID(uint16(manager))
	info.SetMasterSMSL(0)
	info.SetGIDPrefix(c.SubnetPrefix)
	info.SetSubnetTimeOut(subnetTimeout)
	info.SetMKey(c.MKey)
	info.SetMKeyProtectBits(c.MKeyProtection)
	info.SetMKeyLeasePeriod(0)
	if c.MKey != 0 {
		info.SetMKeyLeasePeriod(c.MKeyLease)
	}
	if isEnhancedPort0(p) && p.State() != fabric.Active {
		info.SetNeighborMTU(info.MTUCap())
	}
}

func (c Parameters) link(p *subnet.Port, info *mad.PortInfo) {
	// Changing these would restart a link that carries traffic.
	if far := p.Peer.Info(); p.State() != fabric.Active && p.Peer.State() != fabric.Active {
		const largestMTU = 5
		info.SetNeighborMTU(max(min(info.MTUCap(), far.MTUCap(), largestMTU), 1))
		info.SetOperationalVLs(max(min(info.VLCap(), far.VLCap(), vlCode(c.MaxVLs)), 1))
	}
	info.SetLocalPhyErrors(errorThreshold)
	info.SetOverrunErrors(errorThreshold)
	if c.QoS.Arbitrates() {
		info.SetVLHighLimit(c.QoS.HighLimit)
	}
	if sw := p.Node.Switch; sw != nil {
		enforce := c.Enforce && !p.IsTrunk() && p.PKeyCapacity() > 0
		info.SetPartitionEnforcementInbound(enforce && sw.Info.InboundEnforcementCap())
		info.SetPartitionEnforcementOutbound(enforce && sw.Info.OutboundEnforcementCap())
		info.SetVLStallCount(vlStallCount)
		info.SetHOQLife(hostHOQLife)
	}
	if p.IsTrunk() {
		info.SetHOQLife(trunkHOQLife)
	}
}

// vlCode returns the code for 1, 2, 4, 8 or 15 lanes.
func vlCode(lanes uint8) uint8 { return uint8(bits.Len8(lanes-1)) + 1 }

func isEnhancedPort0(p *subnet.Port) bool {
	return p.Number == 0 && p.Node.Switch.Info.EnhancedPort0()
}
