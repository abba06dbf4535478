// Package alias keeps the GUIDs that ports hold besides their own. A host with SR-IOV
// registers one for each virtual function, and the SM writes it to the port.
package alias

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
)

// BlockSize is how many GUIDs are registered and written together.
const BlockSize = 8

// maxPorts is more than a subnet has LIDs. Past it, the ports that have left are forgotten.
const maxPorts = 1 << 16

// A Block has zero where there is no alias, as in the first place of block 0, which is the port's own.
type Block = [BlockSize]fabric.GUID

// A Table holds, by number, the blocks of one port that its host has registered. Others are
// left as the port has them, so that a new master takes nothing from a running guest. It is immutable.
type Table map[uint8]Block

// Tables are those of all ports, by port GUID. They are immutable.
type Tables struct{ ByPort map[fabric.GUID]Table }

// A Place is one entry of a port's table.
type Place struct {
	Port  fabric.GUID
	Index int
}

func (p Place) block() uint8 { return uint8(p.Index / BlockSize) }

// A Registry gives each alias to one place. It is safe for concurrent use.
type Registry struct {
	mu     sync.RWMutex
	tables map[fabric.GUID]Table
	places map[fabric.GUID]Place // by alias
	shown  *Tables               // nil after a change
}

// NewRegistry starts from stored tables. An alias that they have twice stays in one of its places.
func NewRegistry(stored map[fabric.GUID]Table) *Registry {
	r := &Registry{tables: map[fabric.GUID]Table{}, places: map[fabric.GUID]Place{}}
	for port, table := range stored {
		for number, block := range table {
			for i, guid := range block {
				r.put(Place{port, int(number)*BlockSize + i}, guid)
			}
		}
	}
	return r
}

// Tables returns the same value until something changes.
func (r *Registry) Tables() *Tables {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shown == nil {
		r.shown = &Tables{maps.Clone(r.tables)}
	}
	return r.shown
}

// Table returns one port's.
func (r *Registry) Table(port fabric.GUID) Table {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.tables[port]
}

// Owner returns the GUID of the port that has an alias, or zero.
func (r *Registry) Owner(alias fabric.GUID) fabric.GUID {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.places[alias].Port
}

// Set puts an alias in a place, unless a port of t already has that GUID. One that has left
// gives it up, so that a guest can move off a dead host. Zero asks for any, and keeps what is there.
func (r *Registry) Set(t *fabric.Topology, at Place, guid fabric.GUID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if guid == 0 && r.get(at) == 0 {
		guid = r.invent(t, at)
	}
	if !r.isFree(t, guid) {
		return
	}
	if len(r.tables) >= maxPorts {
		r.forget(func(port fabric.GUID) bool { return !isPresent(t, port) })
	}
	r.put(at, guid)
}

// Delete empties a place.
func (r *Registry) Delete(at Place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(at, 0)
}

// YieldToPorts deletes each alias that a port of t has as its own GUID.
func (r *Registry) YieldToPorts(t *fabric.Topology) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.places) == 0 {
		return
	}
	for e := range t.Endpoints() {
		if at, clashes := r.places[e.Port().GUID]; clashes {
			r.put(at, 0)
		}
	}
}

// Reset forgets every table.
func (r *Registry) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(func(fabric.GUID) bool { return true })
}

func (r *Registry) forget(unwanted func(port fabric.GUID) bool) {
	before := len(r.tables)
	maps.DeleteFunc(r.tables, func(port fabric.GUID, _ Table) bool { return unwanted(port) })
	maps.DeleteFunc(r.places, func(_ fabric.GUID, at Place) bool { return unwanted(at.Port) })
	if len(r.tables) != before {
		r.shown = nil
	}
}

func (r *Registry) get(at Place) fabric.GUID {
	return r.tables[at.Port][at.block()][at.Index%BlockSize]
}

// put is the one place where a table changes. It takes the alias from wherever else it is.
func (r *Registry) put(at Place, guid fabric.GUID) {
	if _, registered := r.tables[at.Port][at.block()]; registered && r.get(at) == guid {
		return
	}
	if former, held := r.places[guid]; held {
		r.put(former, 0)
	}
	delete(r.places, r.get(at))
	if guid != 0 {
		r.places[guid] = at
	}
	table := Table{}
	maps.Copy(table, r.tables[at.Port])
	block := table[at.block()]
	block[at.Index%BlockSize] = guid
	table[at.block()] = block
	r.tables[at.Port], r.shown = table, nil
}

// isFree is false of all ones too, which Linux uses to mark an entry for deletion.
func (r *Registry) isFree(t *fabric.Topology, guid fabric.GUID) bool {
	holder, held := r.places[guid]
	return guid != 0 && guid != math.MaxUint64 && !isPresent(t, guid) && (!held || !isPresent(t, holder.Port))
}

func isPresent(t *fabric.Topology, port fabric.GUID) bool {
	_, found := t.ByPortGUID(port)
	return found
}

// invent derives an unused GUID from the place, so that every manager gives a guest the same one.
func (r *Registry) invent(t *fabric.Topology, at Place) fabric.GUID {
	const openIB, serialBits = 0x00_1405, 40 // the vendor ID under which OpenSM assigns them too
	digest := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, uint64(at.Port)), byte(at.Index)))
	for serial := binary.BigEndian.Uint64(digest[:]); ; serial++ {
		guid := fabric.GUID(openIB<<serialBits | serial%(1<<serialBits))
		if _, held := r.places[guid]; !held && !isPresent(t, guid) {
			return guid
		}
	}
}
