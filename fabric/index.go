package fabric

import (
	"slices"
	"strings"
)

type addressIndex struct {
	byLID      []Endpoint
	byPortGUID map[GUID]Endpoint
}

func (t *Topology) indexAddresses() *addressIndex {
	x := &addressIndex{byLID: make([]Endpoint, 0, len(t.nodes)+1), byPortGUID: make(map[GUID]Endpoint, len(t.nodes))}
	for e := range t.Endpoints() {
		p := e.Port()
		if p.GUID != 0 {
			x.byPortGUID[p.GUID] = e
		}
		for ; e.LID.IsUnicast() && p.Owns(e.LID); e.LID++ {
			x.byLID = append(x.byLID, make([]Endpoint, max(0, int(e.LID)+1-len(x.byLID)))...)
			x.byLID[e.LID] = e
		}
	}
	return x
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
	if byLID := t.addresses().byLID; int(lid) < len(byLID) {
		return byLID[lid], byLID[lid].Node != nil
	}
	return Endpoint{}, false
}

// ByPortGUID returns the port that has guid.
func (t *Topology) ByPortGUID(guid GUID) (_ Endpoint, ok bool) {
	e, ok := t.addresses().byPortGUID[guid]
	return e, ok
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
