package discovery

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// maxNodes is twice what a subnet has LIDs for. It stops a node that invents neighbours.
const maxNodes = 100_000

func checkNodeInfo(info *wire.NodeInfo, local bool) error {
	switch {
	case info.Type < fabric.Adapter || info.Type > fabric.Router:
		return fmt.Errorf("NodeInfo has node type %d", info.Type)
	case info.GUID == 0 || info.PortGUID == 0:
		return errors.New("NodeInfo has a zero GUID")
	case info.Ports == 0 || info.Ports > fabric.MaxPorts:
		return fmt.Errorf("NodeInfo has %d ports", info.Ports)
	case info.ArrivalPort > info.Ports, info.ArrivalPort == 0 && (info.Type != fabric.Switch || !local):
		return fmt.Errorf("NodeInfo came from port %d of %d", info.ArrivalPort, info.Ports)
	}
	return nil
}

func checkSwitchInfo(info *wire.SwitchInfo) error {
	if info.LFTCapacity == 0 {
		return errors.New("SwitchInfo has no room for a linear forwarding table")
	}
	return nil
}

func checkPortInfo(info *wire.PortInfo) error {
	if info.State < fabric.Down || info.State > fabric.Active {
		return fmt.Errorf("PortInfo has state %d", info.State)
	}
	return nil
}

// Complaint says what a failed request shows about the node that it was sent to.
func Complaint(err error) (_ fabric.ProblemKind, predicate string) {
	var request *wire.RequestError
	switch {
	case errors.Is(err, wire.ErrTimeout) && errors.As(err, &request) && request.Set:
		return fabric.SilentNode, fmt.Sprintf("ignores its configuration, as if it had another M_Key (%v)", err)
	case errors.Is(err, wire.ErrTimeout):
		return fabric.SilentNode, fmt.Sprintf("does not answer (%v)", err)
	case wire.IsRefusal(err):
		return fabric.FaultyNode, fmt.Sprintf("refuses a request (%v)", err)
	}
	return fabric.FaultyNode, fmt.Sprintf("answers nonsense (%v)", err)
}
