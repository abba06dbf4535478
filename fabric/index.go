package fabric

import (
	"slices"
	"strings"
)

// An addressIndex holds places and not nodes, so that it still serves after a change of links between switches.
type addressIndex struct {
	byLID      []place
	byPortGUID map[GUID]place
}

// A place names an addressable port by the order of a topology's nodes.
type place struct {
	node   int32
	number uint8
	taken  bool
}

func (t *Topology) indexAddresses() *addressIndex {
	x := &addressIndex{byLID: make([]place, 0, len(t.nodes)+1), byPortGUID: make(map[GUID]place, len(t.nodes))}
	for i, n := range t.nodes {
		for e := range n.Endpoints() {
			p, at := e.Port(), place{int32(i), e.Number, true}
			if p.GUID != 0 {
				x.byPortGUID[p.GUID] = at
			}
			for ; e.LID.IsUnicast() && p.Owns(e.LID); e.LID++ {
				x.byLID = append(x.byLID, make([]place, max(0, int(e.LID)+1-len(x.byLID)))...)
				x.byLID[e.LID] = at
			}
		}
	}
	return x
}

// sameAddresses reports whether two versions of a node have the same entries in an addressIndex.
func sameAddresses(a, b *Node) bool {
	return a.Type == b.Type && slices.EqualFunc(a.Ports, b.Ports, func(p, q Port) bool {
		return p.GUID == q.GUID && p.LID == q.LID && p.LMC == q.LMC && (a.Type == Switch || p.Peer.IsZero() == q.Peer.IsZero())
	})
}

// A nameIndex has keys in lower case.
type nameIndex struct{ byDescription, byHostName map[string][]*Node }

func (t *Topology) indexNames() *nameIndex {
	x := &nameIndex{make(map[string][]*Node, len(t.nodes)), make(map[string][]*Node, len(t.nodes))}
	add := func(to map[string][]*Node, n *Node, names ...string) {
		for _, name := range slices.Compact([]string{fold(names[0]), fold(names[1])}) {
			to[name] = append(to[name], n)
		}
	}
	for _, n := range t.nodes {
		add(x.byDescription, n, n.Description, n.OwnDescription())
		add(x.byHostName, n, n.HostName(), HostName(n.OwnDescription()))
	}
	return x
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// ByLID returns the port that answers to lid.
func (t *Topology) ByLID(lid LID) (_ Endpoint, ok bool) {
	if byLID := t.addresses().byLID; int(lid) < len(byLID) && byLID[lid].taken {
		return Endpoint{t.nodes[byLID[lid].node], byLID[lid].number, lid}, true
	}
	return Endpoint{}, false
}

// ByPortGUID returns the port that has guid.
func (t *Topology) ByPortGUID(guid GUID) (_ Endpoint, ok bool) {
	at, ok := t.addresses().byPortGUID[guid]
	if !ok {
		return Endpoint{}, false
	}
	n := t.nodes[at.node]
	return Endpoint{n, at.number, n.Ports[at.number].LID}, true
}

// Namesakes says of each node whether another has its description, as Find would see it.
func Namesakes[N any](nodes []N, description func(N) string) []bool {
	shared, first := make([]bool, len(nodes)), make(map[string]int, len(nodes))
	for i, n := range nodes {
		key := fold(description(n))
		if earlier, met := first[key]; met {
			shared[i], shared[earlier] = true, true
		} else {
			first[key] = i
		}
	}
	return shared
}
