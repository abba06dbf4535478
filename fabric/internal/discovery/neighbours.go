package discovery

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Where a port's hardware reports who is at the far end of its link, that outranks what the far end says of itself.

// A falseIdentity is a NodeInfo that the port which leads to it contradicts.
type falseIdentity struct {
	claim  *wire.NodeInfo
	report *wire.PortInfo
}

func (f *falseIdentity) Error() string {
	return fmt.Sprintf("it claims to be port %d of %v %v, and its link shows port %d of %v %v",
		f.claim.ArrivalPort, f.claim.Type, f.claim.GUID, f.report.NeighbourPort, f.report.NeighbourType, f.report.NeighbourGUID)
}

func contradicts(report *wire.PortInfo, claim *wire.NodeInfo) bool {
	return report.NeighbourGUID != 0 &&
		(report.NeighbourGUID != claim.GUID || report.NeighbourType != claim.Type || report.NeighbourPort != claim.ArrivalPort)
}

// checkIdentity reads the port again before it accuses anyone, since a cable may have moved since it was read.
func (x *Explorer) checkIdentity(b wire.Batch, s *sighting) {
	if !contradicts(s.through.Info(), s.info) {
		return
	}
	b.ReadPorts([]wire.Port{x.subnet.WirePort(s.through)}, func(_ int, report *wire.PortInfo, err error) {
		switch {
		case err != nil:
			s.err = err
		case report.State == fabric.Down:
			s.err = wire.ErrTimeout // whoever answered has left
		case contradicts(report, s.info):
			s.err = &falseIdentity{s.info, report}
		default:
			s.through.SetInfo(report)
			x.cut(s.through)
		}
	})
}
