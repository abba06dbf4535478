package sim

import (
	"encoding/binary"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// guidInfo is a table of one GUID, the port's own, which no Set changes.
func (f *Fabric) guidInfo(r request) mad.Status {
	if r.modifier != 0 {
		return f.invalid(r.at, "block %d of a table of one GUID", r.modifier)
	}
	*r.data = mad.Data{}
	binary.BigEndian.PutUint64(r.data[:], uint64(r.at.agent.guid))
	return 0
}
