package server

import (
	"cmp"
	"context"
	"slices"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// usualBitErrorRate starves a loop at once, and still lets the SM's requests through.
const usualBitErrorRate = 1e-6

// A Simulation is the embedded simulator, and the topology that it was built from.
type Simulation struct {
	*sim.Fabric
	Plan *fabric.Topology
}

type simulatorService struct {
	pb.UnimplementedSimulatorServiceServer
	source
	*Simulation
}

func (s *simulatorService) ChangeCable(_ context.Context, r *pb.ChangeCableRequest) (*pb.ChangeCableResponse, error) {
	port, err := s.cabledPort(r.GetPort())
	if err != nil {
		return nil, err
	}
	peer, action := s.Plan.Port(port).Peer, r.GetAction()
	reply := &pb.ChangeCableResponse{Generation: s.latestGeneration(), Port: s.named(port), Peer: s.named(peer)}
	switch {
	case action != pb.CableAction_CABLE_ACTION_SLOW && (r.GetSpeed() != "" || r.GetWidth() != 0):
		err = invalid("speed and width are only for CABLE_ACTION_SLOW")
	case action != pb.CableAction_CABLE_ACTION_CORRUPT && action != pb.CableAction_CABLE_ACTION_STRAIN && r.GetBitErrorRate() != 0:
		err = invalid("bit_error_rate is only for CABLE_ACTION_CORRUPT and _STRAIN")
	case action == pb.CableAction_CABLE_ACTION_UNPLUG:
		s.Unplug(port)
	case action == pb.CableAction_CABLE_ACTION_REPLUG:
		s.Replug(port)
	case action == pb.CableAction_CABLE_ACTION_SLOW:
		err = s.slow(port, r.GetSpeed(), r.GetWidth())
	case action == pb.CableAction_CABLE_ACTION_CORRUPT:
		err = damage(s.Corrupt, port, cmp.Or(r.GetBitErrorRate(), usualBitErrorRate))
	case action == pb.CableAction_CABLE_ACTION_STRAIN:
		err = damage(s.Strain, port, cmp.Or(r.GetBitErrorRate(), usualBitErrorRate))
	case action == pb.CableAction_CABLE_ACTION_MEND:
		s.Corrupt(port, 0)
		s.Corrupt(peer, 0)
		s.Strain(port, 0)
		s.Strain(peer, 0)
		s.Retrain(port, 0, 0)
	default:
		err = invalid("action is %v: want CABLE_ACTION_UNPLUG, _REPLUG, _SLOW, _CORRUPT, _STRAIN or _MEND", action)
	}
	return reply, err
}

// named prefers the SM's name, which follows the node name map.
func (s *simulatorService) named(port fabric.PortID) *pb.PortRef {
	if latest := s.manager.Snapshot(); latest != nil && latest.Topology.Node(port.Node) != nil {
		return portRef(latest.Topology, port)
	}
	return portRef(s.Plan, port)
}

// cabledPort tries the SM's names first, which include LIDs, and then the
// plan's, which include the nodes that have been cut off.
func (s *simulatorService) cabledPort(name string) (fabric.PortID, error) {
	port, err := s.Plan.FindPort(name)
	if latest := s.manager.Snapshot(); latest != nil {
		if seen, unseen := latest.Topology.FindPort(name); unseen == nil {
			port, err = seen, nil
		}
	}
	if planned := s.Plan.Port(port); err == nil && (planned == nil || planned.Peer.IsZero()) {
		err = invalid("%s has no cable", s.Plan.PortName(port))
	}
	return port, err
}

func (s *simulatorService) slow(port fabric.PortID, name string, width uint32) error {
	speed, known := fabric.ParseSpeed(name)
	switch {
	case name != "" && !known:
		return invalid("speed is %.20q: want SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR", name)
	case !slices.Contains([]uint32{0, 1, 2, 4, 8, 12}, width):
		return invalid("width is %d: want 1, 2, 4, 8 or 12", width)
	case name == "" && width == 0:
		speed = fabric.SDR
	}
	s.Retrain(port, speed, uint8(width))
	return nil
}

func damage(stage func(fabric.PortID, float64), port fabric.PortID, rate float64) error {
	if rate > 0 && rate <= 1 {
		stage(port, rate)
		return nil
	}
	return invalid("the bit error rate is %v: want above 0, and up to 1", rate)
}
