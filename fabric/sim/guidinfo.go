package sim

import (
	"encoding/binary"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

const adapterGUIDs = 32 // a switch has only its own

func (p *port) guidCapacity() uint8 {
	if p.node.isSwitch() {
		return 1
	}
	return adapterGUIDs
}

// guidInfo is the port's own GUID, which no Set changes, and then its aliases.
func (f *Fabric) guidInfo(r request) mad.Status {
	const guidSize = 8
	p := r.at.agent.port
	size := int(p.guidCapacity()) * guidSize
	start := uint64(r.modifier) * uint64(len(r.data))
	if start >= uint64(size) {
		return f.invalid(r.at, "block %d of a table of %d GUIDs", r.modifier, p.guidCapacity())
	}
	if p.guids == nil {
		p.guids = make([]byte, size)
	}
	if r.set {
		copy(p.guids[start:], r.data[:])
	}
	binary.BigEndian.PutUint64(p.guids, uint64(r.at.agent.guid))
	*r.data = mad.Data{}
	copy(r.data[:], p.guids[start:])
	return 0
}
