package sim

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// An Omni-Path message is in whole. Its MAD is an envelope with the header and the route
// where InfiniBand has them, so that one code carries both.

func (m *message) isOmniPath() bool { return m.whole != nil && m.BaseVersion() == opa.Version }

// enclose makes m hold a copy of an Omni-Path message, and reports whether the kernel would take its length.
func (m *message) enclose(content []byte) bool {
	copy(m.MAD[:], content)
	shortest := max(opa.DataOffset(m.Class()), mad.RMPPHeaderSize)
	if len(content) < shortest || len(content) > opa.Size && !m.IsRMPP() {
		return false
	}
	m.whole = append(make([]byte, 0, opa.Size), content...)
	if m.Class() == mad.ClassDirectedRoute {
		m.SetDrLIDs(uint16(opa.DrSLID.Of(content)), uint16(opa.DrDLID.Of(content)))
		*m.InitialPath(), *m.ReturnPath() = *opa.InitialPath(content), *opa.ReturnPath(content)
	}
	return true
}

// seal writes into the message what has happened to its envelope.
func (m *message) seal() {
	copy(m.whole, m.MAD[:mad.HeaderSize])
	if m.Class() == mad.ClassDirectedRoute {
		*opa.ReturnPath(m.whole) = *m.ReturnPath()
	}
}

// room returns all the data that the reply to an Omni-Path request has room for, beginning with the request's.
func (m *message) room() []byte { return m.whole[opa.DataOffset(m.Class()):opa.Size] }

// fit ends the reply after that much data.
func (m *message) fit(length int) { m.whole = m.whole[:opa.Padded(opa.DataOffset(m.Class())+length)] }

// admitsSMP applies the partition checks that an SMP meets on its way out of a host.
// A request needs the full management key, unless it stays in the host.
func (f *Fabric) admitsSMP(from *port, m *message, to transport.Address) bool {
	key := from.pkey(int(to.PKeyIndex))
	local := m.Class() == mad.ClassDirectedRoute && m.HopCount() == 0 && !startsByLID(&m.MAD) || from.owns(to.LID)
	enough := key == opa.FullKey || key == opa.LimitedKey && (local || m.Method().IsResponse() || m.Method() == mad.Trap)
	switch {
	case !enough && from.holds(opa.FullKey):
		_ = f.violation(from, "an SMP with P_Key 0x%04x", key)
	case enough && !local && from.peer != nil && from.peer.info.PartitionEnforcementInbound() && !from.peer.holds(key) && !from.peer.holds(opa.FullKey):
		from.peer.counters.add(fabric.RcvConstraintErrors, 1)
		return false
	}
	return enough
}

// arrivalIndex is where a host's driver says that a management key was found: at its exact match, or else at the other of the two.
func (p *port) arrivalIndex(key uint16) uint16 {
	index := slices.Index(p.keys(), key)
	if index < 0 {
		index = slices.Index(p.keys(), key^fullMember)
	}
	return uint16(max(index, 0))
}
