package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

const fullMember = 0x8000

// A header is what the fabric reads of a packet that is routed by LID.
type header struct {
	dlid, pkey uint16
	level      uint8
	isSMP      bool // it travels on VL15, outside every partition
}

// Ping sends one data packet, and returns the ports that accept it, in the order of
// their arrival. The key is used as given, even one that the sender does not hold.
// The sender of a multicast packet is not among them.
func (f *Fabric) Ping(from fabric.PortID, dlid fabric.LID, pkey fabric.PKey, sl uint8) (receivers []fabric.PortID) {
	f.locked(func() {
		f.spread(f.port(from).agent.port, header{dlid: uint16(dlid), pkey: uint16(pkey), level: sl}, func(p *port, _ uint16) {
			receivers = append(receivers, fabric.PortID{Node: p.node.spec.GUID, Number: p.number})
		})
	})
	return receivers
}

// spread carries a data packet, and calls accept for each port that takes it.
func (f *Fabric) spread(from *port, h header, accept func(p *port, pkeyIndex uint16)) {
	var arrivals []*port
	if isMulticast(h.dlid) {
		arrivals = f.flood(from, h)
	} else if at := f.followTables(from, h); at != nil {
		arrivals = append(arrivals, at)
	}
	for _, at := range arrivals {
		if index, member := at.agent.port.matchPKey(h.pkey); member {
			accept(at.agent.port, index)
		}
	}
}

// inject returns the port at which a packet from an end port is first examined, or nil.
func (f *Fabric) inject(from *port, h header) *port {
	switch {
	case from.node.isSwitch():
		return from
	case from.isActive() && (h.isSMP || from.hasLaneFor(0, h.level)) && f.cross(from):
		return from.peer
	}
	return nil
}

// letsIn is a switch's inbound check. A limited member cannot pass for a full one.
func (p *port) letsIn(h header) bool {
	if h.isSMP || !p.info.PartitionEnforcementInbound() || p.holds(h.pkey|fullMember) || p.holds(h.pkey) {
		return true
	}
	p.meter.add(fabric.RcvConstraintErrors, 1)
	return false
}

// letsOut reports whether a switch sends by p a packet that came in by another port.
func (p *port) letsOut(in *port, h header) bool {
	switch {
	case !p.isActive(), !h.isSMP && !p.hasLaneFor(in.number, h.level):
		p.meter.add(fabric.XmitDiscards, 1)
	case !h.isSMP && p.info.PartitionEnforcementOutbound() && p.admitting(h.pkey) < 0:
		p.meter.add(fabric.XmitConstraintErrors, 1)
	default:
		return true
	}
	return false
}

func (p *port) holds(key uint16) bool { return key&^fullMember != 0 && slices.Contains(p.keys(), key) }

// admitting finds the entry that admits a key, or -1: two limited members cannot talk.
func (p *port) admitting(key uint16) int {
	return slices.IndexFunc(p.keys(), func(own uint16) bool {
		return key&^fullMember != 0 && own&^fullMember == key&^fullMember && (own|key)&fullMember != 0
	})
}

// matchPKey is the check of the port that a packet is for.
func (p *port) matchPKey(key uint16) (index uint16, ok bool) {
	if i := p.admitting(key); i >= 0 {
		return uint16(i), true
	}
	p.info.SetPKeyViolations(saturatingIncrement(p.info.PKeyViolations()))
	return 0, false
}

// keys returns as much of the port's table as has been written.
func (p *port) keys() []uint16 {
	if p.pkeys == nil {
		return []uint16{defaultPKeyFull}
	}
	return p.pkeys
}

// PKeys returns the table of any port, up to its last key, and which ways a switch enforces it.
func (f *Fabric) PKeys(id fabric.PortID) (keys []fabric.PKey, inbound, outbound bool) {
	f.locked(func() {
		p := f.port(id)
		keys, inbound, outbound = p.usedKeys(), p.info.PartitionEnforcementInbound(), p.info.PartitionEnforcementOutbound()
	})
	return keys, inbound, outbound
}

func (p *port) usedKeys() (used []fabric.PKey) {
	keys := p.keys()
	for len(keys) > 0 && keys[len(keys)-1] == 0 {
		keys = keys[:len(keys)-1]
	}
	for _, key := range keys {
		used = append(used, fabric.PKey(key))
	}
	return slices.Clip(used)
}
