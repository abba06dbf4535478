package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
)

const fullMember = 0x8000

// A header is what the fabric reads of a packet that is routed by LID.
type header struct {
	dlid, pkey uint16
	slid       uint16
	sl, sc     uint8
	isSMP      bool // it travels on VL15, outside every partition
}

// headerTo returns that of a packet from the port's first LID.
func (p *port) headerTo(dlid, pkey uint16, sl uint8) header {
	h := header{dlid: dlid, pkey: pkey, slid: p.info.LID(), sl: sl}
	if p.omni != nil {
		h.sc = p.omni.slToSC[sl%opa.MapSize] % opa.MapSize
	}
	return h
}

// Ping sends one data packet, and returns the ports that accept it, in the order of
// their arrival. The key is used as given, even one that the sender does not hold.
// The sender of a multicast packet is not among them.
func (f *Fabric) Ping(from fabric.PortID, dlid fabric.LID, pkey fabric.PKey, sl uint8) (receivers []fabric.PortID) {
	f.locked(func() {
		sender := f.port(from).agent.port
		f.spread(sender, sender.headerTo(uint16(dlid), uint16(pkey), sl), func(p *port, _ uint16) {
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
	} else {
		at := f.followLFTs(from, h)
		if at != nil {
			arrivals = append(arrivals, at)
		}
	}
	for _, at := range arrivals {
		index, member := at.agent.port.matchPKey(h.pkey)
		if member {
			accept(at.agent.port, index)
		}
	}
}

// inject returns the port at which a packet from an end port is first examined, or nil.
func (f *Fabric) inject(from *port, h header) *port {
	if from.node.isSwitch() {
		return from
	}
	if !from.carries(from, h) {
		return nil
	}
	return f.cross(from)
}

// carries reports whether a packet can leave by p. It came in by another port of the switch, or starts at p.
func (p *port) carries(in *port, h header) bool {
	switch {
	case h.isSMP:
		return p.isActive() || p.omni != nil && p.isUp() // there, a manager routes by LID before it arms a link
	case !p.isActive():
		return false
	case p.omni != nil:
		return p.carriesSC(in, h.sc)
	case in == p:
		return p.hasVLFor(0, h.sl)
	}
	return p.hasVLFor(in.number, h.sl)
}

// admit is a switch's inbound check, and counts what it drops. A limited member cannot pass for a full one.
func (p *port) admit(h header) bool {
	if h.isSMP || p.admitsSource(h.slid) && (!p.info.PartitionEnforcementInbound() || p.holds(h.pkey|fullMember) || p.holds(h.pkey)) {
		return true
	}
	p.counters.add(fabric.RcvConstraintErrors, 1)
	return false
}

// enqueue is a switch's outbound check of a packet that came in by another port, and counts what it drops.
func (p *port) enqueue(in *port, h header) bool {
	switch {
	case !p.carries(in, h):
		p.counters.add(fabric.XmitDiscards, 1)
	case !h.isSMP && p.info.PartitionEnforcementOutbound() && p.admitting(h.pkey) < 0:
		p.counters.add(fabric.XmitConstraintErrors, 1)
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
		if p.omni != nil && key|fullMember == opa.FullKey {
			return p.arrivalIndex(key), true
		}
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
