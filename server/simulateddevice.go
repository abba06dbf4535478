package server

import (
	"cmp"
	"context"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

type simulatedDeviceService struct {
	pb.UnimplementedSimulatedDeviceServiceServer
	source
	simulation *Simulation
}

func (s *simulatedDeviceService) SetFirmware(ctx context.Context, r *pb.SetFirmwareRequest) (*pb.SetFirmwareResponse, error) {
	version, err := fabric.ParseFirmwareVersion(r.GetFirmware())
	if err != nil {
		return nil, invalid("firmware: %v", err)
	}
	if len(r.GetPsid()) > sim.MaxPSID {
		return nil, invalid("psid has %d bytes, and the limit is %d", len(r.GetPsid()), sim.MaxPSID)
	}
	snapshot, err := s.snapshot(ctx, current{})
	if err != nil {
		return nil, err
	}
	n, err := findNode(snapshot, r.GetTarget(), true)
	if err != nil {
		return nil, err
	}
	if s.simulation.Plan.Node(n.GUID) == nil {
		return nil, invalid("%s is not in this simulation", n.Name())
	}
	s.simulation.SetFirmware(n.GUID, fabric.Firmware{Version: version, PSID: cmp.Or(r.GetPsid(), s.simulation.FirmwareOf(n.GUID).PSID)})
	return &pb.SetFirmwareResponse{Name: n.Name()}, nil
}
