package sa

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// virtualFabricRecords shows each partition as a virtual fabric. None has applications to be chosen by.
func virtualFabricRecords(q *query) mad.Status {
	const maxName = 63
	if q.mask.HasAny(mad.VirtualServiceID | mad.VirtualMGID) {
		return mad.StatusRequestInvalid
	}
	index := uint64(0) // among those shown, so that it tells of no others
	for i := range q.Intent.Partitions {
		p := &q.Intent.Partitions[i]
		if !q.manages() && !q.seesPartition(p.Key) {
			continue
		}
		r := q.blank()
		r.Set(mad.VirtualIndex, index)
		r.Set(mad.VirtualPKey, uint64(p.Key|fabric.FullMember))
		if slices.ContainsFunc(p.Members, func(m fabric.Member) bool { return !m.Full }) {
			r.Set(mad.VirtualPKey, uint64(p.Key))
			r.Set(mad.VirtualIsSecure, 1)
		}
		copy(r.From(mad.VirtualName)[:maxName], fabric.Printable(p.Name))
		r.Set(mad.VirtualSL, uint64(p.Multicast.SL))
		r.Set(mad.VirtualRoutingSLs, 1)
		q.offer(r)
		index++
	}
	return 0
}

// congestionRecords are blank: Heddle offers no congestion control here. Without them opareport complains of every node.
func congestionRecords(q *query) mad.Status {
	for e := range q.ports() {
		q.offer(q.about(e))
	}
	return 0
}

// fabricInfoRecord counts what the requester may know of.
func fabricInfoRecord(q *query) mad.Status {
	r, counted := q.blank(), map[fabric.GUID]bool{}
	count := func(component mad.Mask) { r.Set(component, r.Get(component)+1) }
	for e := range q.visible {
		if e.Node.Type == fabric.Switch {
			count(mad.FabricSwitches)
		} else if !counted[e.Node.GUID] {
			counted[e.Node.GUID] = true
			count(mad.FabricHosts)
		}
		for number := range physicalPorts(e) {
			near, far := e.Node.PortID(number), e.Node.Ports[number].Peer
			if far.IsZero() || !q.sees(q.endpointOf(far)) || q.endpointOf(far).LID != 0 && near.Compare(far) > 0 {
				continue
			}
			for _, kind := range q.linkKinds(near, far) {
				count(kind)
			}
		}
	}
	q.add(r)
	return 0
}

// linkKinds returns the counts of a FabricInfoRecord that a link belongs to.
func (v *View) linkKinds(near, far fabric.PortID) []mad.Mask {
	a, b := v.Topology.Node(near.Node), v.Topology.Node(far.Node)
	place, internal, degraded, omitted := mad.FabricExternalHostLinks, mad.FabricInternalHostLinks, mad.FabricDegradedHostLinks, mad.FabricOmittedHostLinks
	if a.Type == fabric.Switch && b.Type == fabric.Switch {
		place, internal, degraded, omitted = mad.FabricExternalSwitchLinks, mad.FabricInternalSwitchLinks, mad.FabricDegradedSwitchLinks, mad.FabricOmittedSwitchLinks
	}
	if a.System == b.System {
		place = internal
	}
	switch x, y := v.portInfo(near), v.portInfo(far); {
	case x == nil || y == nil || min(x.State, y.State) < fabric.Armed:
		return []mad.Mask{place, omitted}
	case min(x.Width, y.Width) < (x.EnabledWidths & y.EnabledWidths).Widest(), x.Speed < (x.EnabledSpeeds & y.EnabledSpeeds).Fastest():
		return []mad.Mask{place, degraded}
	}
	return []mad.Mask{place}
}
