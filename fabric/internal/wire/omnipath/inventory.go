package omnipath

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (b *batch) ReadFirmware(_ wire.CounterPort, _ *wire.NodeInfo, reply func(fabric.Firmware, error)) {
	reply(fabric.Firmware{}, errors.ErrUnsupported)
}

func (b *batch) ReadFECMode(_ wire.Port, reply func(fabric.FECMode, error)) {
	reply(0, errors.ErrUnsupported)
}

func (b *batch) ReadCables(_ wire.CounterPort, _ *wire.NodeInfo, ports []uint8, reply func(int, fabric.Cable, error)) {
	for i := range ports {
		reply(i, fabric.Cable{}, errors.ErrUnsupported)
	}
}
