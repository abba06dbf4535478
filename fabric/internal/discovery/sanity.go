package discovery

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
)

// maxNodes is twice what a subnet has LIDs for. It stops a node that invents neighbours.
const maxNodes = 100_000

func checkNodeInfo(info *mad.NodeInfo, local bool) error {
	kind, ports, arrival := fabric.NodeType(info.NodeType()), info.NumPorts(), info.LocalPortNum()
	switch {
	case info.BaseVersion() != 1:
		return fmt.Errorf("NodeInfo has base version %d", info.BaseVersion())
	case kind < fabric.Adapter || kind > fabric.Router:
		return fmt.Errorf("NodeInfo has node type %d", kind)
	case info.NodeGUID() == 0 || info.PortGUID() == 0:
		return errors.New("NodeInfo has a zero GUID")
	case ports == 0 || ports > fabric.MaxPorts:
		return fmt.Errorf("NodeInfo has %d ports", ports)
	case arrival > ports, arrival == 0 && (kind != fabric.Switch || !local):
		return fmt.Errorf("NodeInfo came from port %d of %d", arrival, ports)
	}
	return nil
}

func checkSwitchInfo(info *mad.SwitchInfo) error {
	if info.LinearFDBCap() == 0 {
		return errors.New("SwitchInfo has no room for a linear forwarding table")
	}
	return nil
}

func checkPortInfo(info *mad.PortInfo) error {
	if state := fabric.PortState(info.PortState()); state < fabric.Down || state > fabric.Active {
		return fmt.Errorf("PortInfo has state %d", state)
	}
	return nil
}

// Complaint says what a failed request shows about the node that it was sent to.
func Complaint(err error) (_ fabric.ProblemKind, predicate string) {
	var request *smp.Error
	switch {
	case errors.Is(err, smp.ErrTimeout) && errors.As(err, &request) && request.Set:
		return fabric.SilentNode, fmt.Sprintf("ignores its configuration, as if it had another M_Key (%v)", err)
	case errors.Is(err, smp.ErrTimeout):
		return fabric.SilentNode, fmt.Sprintf("does not answer (%v)", err)
	case errors.As(err, new(mad.Status)):
		return fabric.FaultyNode, fmt.Sprintf("refuses a request (%v)", err)
	}
	return fabric.FaultyNode, fmt.Sprintf("answers nonsense (%v)", err)
}
