package sa

import (
	"iter"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/omnipath"
)

// omniMFTRecords shows every block up to the last with a group, since opareport sizes a table by counting them.
func (a *Administrator) omniMFTRecords(q *query) mad.Status {
	shown := a.shownMLIDs(q)
	if len(shown) == 0 {
		return 0
	}
	for e := range q.ports() {
		for first := 0; e.Node.Type == fabric.Switch && first <= shown[len(shown)-1]; first += opa.MLIDsPerBlock {
			if !q.excludes(mad.MFTBlock, first/opa.MLIDsPerBlock) {
				q.offerOmniMulticastBlock(e, first, shown)
			}
		}
	}
	return 0
}

func (q *query) offerOmniMulticastBlock(sw fabric.Endpoint, first int, shown []int) {
	for position := 0; position*opa.PortsPerPosition < len(sw.Node.Ports); position++ {
		r := q.about(sw)
		r.Set(mad.MFTPosition, uint64(position))
		r.Set(mad.MFTBlock, uint64(first/opa.MLIDsPerBlock))
		for i := range opa.MLIDsPerBlock {
			if _, ok := slices.BinarySearch(shown, first+i); ok {
				opa.MFTMask(i).Put(r.From(mad.MFTData), q.Multicast(sw.Node.GUID, fabric.FirstMLID+fabric.LID(first+i))[position])
			}
		}
		q.offer(r)
	}
}

// acknowledged yields the sections of a table that a port has taken from Heddle. Of what another manager left, nothing is known.
func (v *View) acknowledged(n *fabric.Node, number uint8, attribute mad.Attribute) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		state := v.attributes(n)
		if state == nil || int(number) >= len(state.Ports) {
			return
		}
		held := &state.Ports[number]
		p := wire.Port{Number: number, Switch: state.Switch, Info: held.Info, Far: v.portInfo(n.Ports[number].Peer)}
		if number != 0 && p.Far == nil {
			return
		}
		tables := slices.DeleteFunc(omnipath.Tables(p, held.Prepared, held.VLTables), func(s opa.Segment) bool { return s.Attribute != attribute })
		for section, table := range tables {
			if !yield(section, table.Data) {
				return
			}
		}
	}
}

// portInfo returns a port's last answer, or nil.
func (v *View) portInfo(id fabric.PortID) *wire.PortInfo {
	if n := v.Topology.Node(id.Node); n != nil {
		if state := v.attributes(n); state != nil && int(id.Number) < len(state.Ports) {
			return state.Ports[id.Number].Info
		}
	}
	return nil
}

func (q *query) offerTable(e fabric.Endpoint, port uint8, index int, table []byte) {
	r := q.about(e)
	r.Set(mad.TablePort, uint64(port))
	r.Set(mad.TableIndex, uint64(index))
	copy(r.From(mad.TableData), table)
	q.offer(r)
}

// levelRecords serves a table that only a port with an address has.
func levelRecords(attribute mad.Attribute) operation {
	return func(q *query) mad.Status {
		for e := range q.ports() {
			for _, table := range q.acknowledged(e.Node, e.Number, attribute) {
				q.offerTable(e, 0, 0, table)
			}
		}
		return 0
	}
}

func portTableRecords(attribute mad.Attribute) operation {
	return func(q *query) mad.Status {
		for e := range q.ports() {
			for number := range physicalPorts(e) {
				for section, table := range q.acknowledged(e.Node, number, attribute) {
					q.offerTable(e, number, section, table)
				}
			}
		}
		return 0
	}
}

// scToSCRecords repeats the one table of each way in for every cabled way out.
func scToSCRecords(q *query) mad.Status {
	for e := range q.ports() {
		for in := range physicalPorts(e) {
			for _, table := range q.acknowledged(e.Node, in, opa.AttrSCToSC) {
				for out := range physicalPorts(e) {
					if !e.Node.Ports[out].Peer.IsZero() {
						q.offerTable(e, in, int(out), table)
					}
				}
			}
		}
	}
	return 0
}
