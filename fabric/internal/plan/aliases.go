package plan

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
)

// planAliases gives each port that is present the aliases that its host has registered.
func (p *Plan) planAliases(last *Plan) {
	t := p.Observed.Topology
	if last != nil && last.registered == p.registered && last.Observed.Topology == t {
		p.Aliases = last.Aliases
		return
	}
	p.Aliases = &Aliases{ByPort: map[fabric.PortID]alias.Table{}}
	if p.registered == nil {
		return
	}
	for guid, table := range p.registered.ByPort {
		if e, present := t.ByPortGUID(guid); present {
			p.Aliases.ByPort[e.ID()] = usableAliases(t, table, int(p.Observed.Port(e.ID()).Info.GUIDCapacity))
		}
	}
}

// Aliases are the blocks of GUIDs that ports should hold. Other blocks are left as they are.
type Aliases struct{ ByPort map[fabric.PortID]alias.Table }

// usableAliases leaves out those that the port has no room for now, and those that a newcomer has as its own GUID.
func usableAliases(t *fabric.Topology, registered alias.Table, capacity int) alias.Table {
	usable := alias.Table{}
	for number, block := range registered {
		first := int(number) * alias.BlockSize
		for i, guid := range block {
			if _, taken := t.ByPortGUID(guid); taken || first+i >= capacity {
				block[i] = 0
			}
		}
		if first < capacity {
			usable[number] = block
		}
	}
	return usable
}
