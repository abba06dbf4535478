package infiniband

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Devices that need naming.
const (
	mellanox        = 0x02c9
	infiniScale3    = 0xb924
	infiniScale4    = 0xbd36
	aggregationNode = 0xcf09
)

// hasGeneralInfo is false for other vendors' devices, to which the class may mean something else.
func hasGeneralInfo(n *wire.NodeInfo) bool {
	switch device := n.DeviceID; {
	case device == aggregationNode: // it is part of a switch
		return false
	case device == infiniScale3, device == infiniScale4,
		device >= 0x101c && device <= 0x1023, // ConnectX-6 Dx to ConnectX-8
		device == 0xa2d6, device == 0xa2dc:   // BlueField 2 and 3
		return n.VendorID == mellanox
	}
	return isMellanoxDesign(n)
}

func (b *batch) ReadFirmware(p wire.CounterPort, node *wire.NodeInfo, reply func(fabric.Firmware, error)) {
	b.askGeneralInfo(p, node, func(info *mad.GeneralInfo, err error) {
		firmware := fabric.Firmware{Version: info.LongVersion(), PSID: fabric.Printable(info.PSID())}
		if node.DeviceID == infiniScale3 || firmware.Version == (fabric.FirmwareVersion{}) {
			firmware.Version = info.ShortVersion()
		}
		if err == nil && firmware.Version == (fabric.FirmwareVersion{}) {
			err = errors.New("its GeneralInfo has no version")
		}
		reply(firmware, err)
	})
}

func (b *batch) ReadFECMode(p wire.Port, reply func(fabric.FECMode, error)) {
	capabilities := mad.PortInfo(dataOf(p.Management.Raw))
	if capabilities.CapabilityMask()&mad.CapCapabilityMask2 == 0 || capabilities.CapabilityMask2()&mad.Cap2PortInfoExtended == 0 {
		reply(0, errors.ErrUnsupported)
		return
	}
	b.jobs.Get(agent(p.To), mad.AttrPortInfoExtended, uint32(p.Number), func(data *mad.Data, err error) {
		mode, shown := (*mad.PortInfoExtended)(data).FECModeActive()
		if err == nil && !shown {
			err = errors.ErrUnsupported
		}
		reply(fabric.NoFEC+fabric.FECMode(mode), err)
	})
}

func (b *batch) ReadCables(p wire.CounterPort, node *wire.NodeInfo, ports []uint8, reply func(int, fabric.Cable, error)) {
	b.askGeneralInfo(p, node, func(info *mad.GeneralInfo, err error) {
		if err == nil && !info.HasAccessRegister() {
			err = errors.ErrUnsupported
		}
		for i, number := range ports {
			if err != nil {
				reply(i, fabric.Cable{}, err)
			} else {
				b.readCable(p, number, func(cable fabric.Cable, err error) { reply(i, cable, err) })
			}
		}
	})
}

func (b *batch) readCable(p wire.CounterPort, number uint8, reply func(fabric.Cable, error)) {
	var request mad.MAD
	request.Reset(mad.ClassMellanox)
	request.Ask(mad.Get, mad.AttrAccessRegister, mad.RegisterPDDR)
	request.ModuleInfo().Select(number)
	b.askVendor(p, &request, func(m *mad.MAD, err error) {
		info := m.ModuleInfo()
		text := func(at mad.ModuleText) string { return fabric.Printable(info.Text(at)) }
		cable := fabric.Cable{Vendor: text(mad.ModuleVendor), Part: text(mad.ModulePart), Serial: text(mad.ModuleSerial), Celsius: info.Celsius()}
		switch about, ok := info.Selected(); {
		case err != nil:
		case !ok || about != number:
			err = wire.ErrMismatch
		case info.CableType() == mad.CableUnplugged || cable == fabric.Cable{}:
			err = errors.New("the port shows no module")
		case info.CableType() == mad.CablePassiveCopper:
			cable.Celsius = 0
		}
		reply(cable, err)
	})
}

func (b *batch) askGeneralInfo(p wire.CounterPort, node *wire.NodeInfo, reply func(*mad.GeneralInfo, error)) {
	if !hasGeneralInfo(node) {
		reply(new(mad.GeneralInfo), errors.ErrUnsupported)
		return
	}
	var request mad.MAD
	request.Reset(mad.ClassMellanox)
	request.Ask(mad.Get, mad.AttrGeneralInfo, 0)
	b.askVendor(p, &request, func(m *mad.MAD, err error) { reply(m.GeneralInfo(), err) })
}

func (b *batch) askVendor(p wire.CounterPort, request *mad.MAD, reply func(*mad.MAD, error)) {
	b.jobs.Add(&smp.Job{
		To: smp.Target{GSI: p.Agent, Switch: p.Switch}, Count: 1, WholeReply: reply,
		Ask: func(_ int, m *mad.MAD) {
			*m = *request
			p.Sent()
		},
	})
}
