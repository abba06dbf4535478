package wire

import "github.com/heddle-sm/heddle/fabric"

// Inventory asks devices what they run. Each request fails with errors.ErrUnsupported,
// and sends nothing, unless the device is known to be able to answer it.
type Inventory interface {
	// ReadFirmware asks the node whose PMA is at p.
	ReadFirmware(p CounterPort, node *NodeInfo, reply func(fabric.Firmware, error))
	// ReadCables likewise asks about each of those ports of the node.
	ReadCables(p CounterPort, node *NodeInfo, ports []uint8, reply func(i int, cable fabric.Cable, err error))
	ReadFECMode(p Port, reply func(fabric.FECMode, error))
}
