package wire

import "github.com/heddle-sm/heddle/fabric"

// Inventory asks devices what they run. Each request fails with errors.ErrUnsupported,
// and sends nothing, unless the device is known to be able to answer it.
type Inventory interface {
	// ReadFirmware asks the node whose PMA is at p.
	ReadFirmware(p CounterPort, node *NodeInfo, reply func(fabric.Firmware, error))
	ReadFECMode(p Port, reply func(fabric.FECMode, error))
}
