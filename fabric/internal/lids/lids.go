// Package lids decides which LIDs each port gets. A change of LID breaks a host's
// connections, so a port keeps what it holds, or else gets back what it held.
package lids

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// A Port asks for 1<<LMC consecutive LIDs, the first a multiple of that number.
type Port struct {
	GUID  fabric.GUID
	LMC   uint8
	Holds fabric.LID // what the port reports
	InUse bool       // it is active, so it wins a tie for what it holds
	// LID is the answer, or zero if there is no room. One that is set beforehand stays.
	LID fabric.LID
}

// Memory is the first LID that each port was last given, by port GUID.
type Memory map[fabric.GUID]fabric.LID

// Assign gives each port its LIDs, none above limit. It returns how memory should
// change, with a zero LID for an absent port that lost its place.
func Assign(ports []Port, memory Memory, limit fabric.LID) (changes Memory) {
	taken := newPool(limit)
	offer := func(choose func(*Port) fabric.LID) {
		for i := range ports {
			if p := &ports[i]; p.LID == 0 {
				p.LID = taken.take(choose(p), p.LMC)
			}
		}
	}
	for _, p := range ports {
		taken.mark(p.LID, p.LMC)
	}
	offer(func(p *Port) fabric.LID { return when(p.InUse && p.Holds == memory[p.GUID], p.Holds) })
	offer(func(p *Port) fabric.LID { return when(p.InUse, p.Holds) })
	offer(func(p *Port) fabric.LID { return when(p.Holds == memory[p.GUID], p.Holds) })
	offer(func(p *Port) fabric.LID { return p.Holds })
	offer(func(p *Port) fabric.LID { return memory[p.GUID] })

	// The LIDs of absent ports go last. They are aligned, so reserving the first reserves all.
	absent, unreserved := maps.Clone(memory), taken.clone()
	for _, p := range ports {
		delete(absent, p.GUID)
	}
	for _, lid := range absent {
		unreserved.mark(lid, 0)
	}
	offer(func(p *Port) fabric.LID { return unreserved.takeLowest(p.LMC) })
	rest := taken.clone()
	offer(func(p *Port) fabric.LID { return rest.takeLowest(p.LMC) })

	changes = Memory{}
	for guid, lid := range absent {
		if lid <= limit && taken.used[lid] {
			changes[guid] = 0
		}
	}
	for _, p := range ports {
		if p.LID != memory[p.GUID] {
			changes[p.GUID] = p.LID
		}
	}
	return changes
}

// Apply makes the changes that Assign returned.
func (m Memory) Apply(changes Memory) {
	maps.Copy(m, changes)
	maps.DeleteFunc(m, func(_ fabric.GUID, lid fabric.LID) bool { return lid == 0 })
}

// Inherit adds another manager's memory, where it contradicts nothing.
func (m Memory) Inherit(other Memory) {
	taken := map[fabric.LID]bool{}
	for _, lid := range m {
		taken[lid] = true
	}
	for _, guid := range slices.Sorted(maps.Keys(other)) {
		if lid := other[guid]; m[guid] == 0 && lid.IsUnicast() && !taken[lid] {
			m[guid], taken[lid] = lid, true
		}
	}
}

func when(condition bool, lid fabric.LID) fabric.LID {
	if condition {
		return lid
	}
	return 0
}

// Extent returns a bound below which the ports' highest LID cannot lie, unless a port that is in use moves.
func Extent(ports []Port) int {
	highest := 0
	for _, p := range ports {
		if lid := cmp.Or(p.LID, when(p.InUse, p.Holds)); lid.IsUnicast() {
			highest = max(highest, int(lid)|(1<<p.LMC-1))
		}
	}
	return max(highest, demand(ports))
}

func demand(ports []Port) (lids int) {
	for _, p := range ports {
		lids += 1 << p.LMC
	}
	return lids
}

// Shortage returns an error if Assign left any port without LIDs.
func Shortage(ports []Port, limit fabric.LID) error {
	if !slices.ContainsFunc(ports, func(p Port) bool { return p.LID == 0 }) {
		return nil
	}
	return fmt.Errorf("the fabric's %d ports need %d LIDs, which do not fit in the %d that it can route: lower the LMC, or split the subnet",
		len(ports), demand(ports), limit)
}
