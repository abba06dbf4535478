package inventory

import (
	"context"
	"errors"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (s *Surveyor) readFirmware(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error {
	return s.Book.Borrow(ctx, s.Client, s.Snapshot, func(batch wire.Batch, find counters.AgentFinder) {
		for _, d := range devices {
			agent, node, err := s.findNode(d, find)
			if err != nil {
				d.Unknown = reason(err)
				continue
			}
			batch.ReadFirmware(agent, node, func(firmware fabric.Firmware, err error) {
				note(d, err)
				if err != nil {
					d.Unknown = reason(err)
				} else {
					d.Firmware, d.Unknown = firmware, ""
				}
			})
		}
	})
}

// readCables asks only the devices that gave their firmware.
func (s *Surveyor) readCables(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error {
	return s.Book.Borrow(ctx, s.Client, s.Snapshot, func(batch wire.Batch, find counters.AgentFinder) {
		for _, d := range devices {
			agent, node, err := s.findNode(d, find)
			if err != nil || d.Unknown != "" {
				continue
			}
			var numbers []uint8
			for _, p := range d.Ports {
				numbers = append(numbers, p.Number)
			}
			batch.ReadCables(agent, node, numbers, func(i int, cable fabric.Cable, err error) {
				note(d, err)
				if err == nil {
					d.Ports[i].Cable = &cable
				}
			})
		}
	})
}

// findNode returns the agent at a port of the device that has a LID.
func (s *Surveyor) findNode(d *fabric.Device, find counters.AgentFinder) (wire.CounterPort, *wire.NodeInfo, error) {
	state := s.Observed.Node(d.Node.GUID)
	if state == nil {
		return wire.CounterPort{}, nil, errors.New("it has left the fabric")
	}
	number := slices.IndexFunc(d.Node.Ports, func(p fabric.Port) bool { return p.LID != 0 })
	agent, err := find(d.Node.PortID(uint8(max(number, 0))))
	return agent, state.Info, err
}
