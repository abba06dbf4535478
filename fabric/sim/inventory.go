package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// MaxPSID is the most bytes that a PSID can have.
const MaxPSID = mad.PSIDSize

// SetFirmware changes what a node says that it runs. A part that is left zero is the default.
func (f *Fabric) SetFirmware(guid fabric.GUID, firmware fabric.Firmware) {
	f.locked(func() { f.node(guid).firmware = firmware })
}

// FirmwareOf returns what a node says that it runs.
func (f *Fabric) FirmwareOf(guid fabric.GUID) (firmware fabric.Firmware) {
	f.locked(func() { firmware = f.node(guid).shownFirmware() })
	return firmware
}

// shownFirmware is by default the same for all the nodes of one device, under a PSID that no real board has.
func (n *node) shownFirmware() fabric.Firmware {
	version := fabric.FirmwareVersion{16, 35, 1012}
	if n.isSwitch() {
		version = fabric.FirmwareVersion{11, 2008, 3328}
	}
	return fabric.Firmware{Version: cmp.Or(n.firmware.Version, version), PSID: cmp.Or(n.firmware.PSID, fmt.Sprintf("SIM_%09X", n.spec.DeviceID))}
}

// serveVendor is a node's agent for Mellanox's class.
func (f *Fabric) serveVendor(at *port, m *message) {
	n, status := at.node, mad.Status(0)
	if m.Method() != mad.Get && m.Method() != mad.Set || n.habits.Lacks.has(GeneralInfo) {
		return
	}
	switch {
	case m.BaseVersion() != 1 || m.ClassVersion() != 1:
		status = mad.StatusBadVersion
	case m.Method() == mad.Get && m.Attribute() == mad.AttrClassPortInfo:
	case m.Method() == mad.Get && m.Attribute() == mad.AttrGeneralInfo:
		info, firmware := m.GeneralInfo(), n.shownFirmware()
		*info = mad.GeneralInfo{}
		info.SetHasAccessRegister(true)
		info.SetDeviceID(n.spec.DeviceID)
		info.SetVersion(firmware.Version)
		info.SetPSID(firmware.PSID)
	case m.Method() == mad.Get && m.Attribute() == mad.AttrAccessRegister && m.Modifier() == mad.RegisterPDDR:
		status = moduleInfo(n, m.ModuleInfo())
	default:
		status = mad.StatusUnsupportedAttribute
	}
	f.answer(at.agent, m, status)
}

func portInfoExtended(r request) mad.Status {
	p := r.subject()
	if p == nil {
		return mad.StatusInvalidValue
	}
	mode := fabric.NoFEC
	switch speed := p.active.speed; {
	case speed >= fabric.HDR:
		mode = fabric.ReedSolomon544
	case speed >= fabric.EDR:
		mode = fabric.ReedSolomon
	case speed >= fabric.FDR10:
		mode = fabric.FireCode
	}
	*r.data = mad.Data{}
	(*mad.PortInfoExtended)(r.data).SetFECModeActive(uint16(mode - fabric.NoFEC))
	return 0
}

// moduleInfo shows an active cable, whose serial number is made from its lesser end.
func moduleInfo(n *node, info *mad.ModuleInfo) mad.Status {
	number, ok := info.Selected()
	p := n.port(uint32(number))
	switch {
	case !ok || p == nil || number == 0:
		return mad.StatusInvalidValue
	case p.peer == nil:
		info.SetCableType(mad.CableUnplugged)
		return 0
	}
	end := slices.MinFunc([]fabric.PortID{n.spec.PortID(number), p.peer.node.spec.PortID(p.peer.number)}, fabric.PortID.Compare)
	info.SetCableType(mad.CableActive)
	info.SetText(mad.ModuleVendor, "Simulated")
	info.SetText(mad.ModulePart, "SIM-"+p.best.speed.String())
	info.SetText(mad.ModuleSerial, fmt.Sprintf("S%010X-%d", uint64(end.Node)&(1<<40-1), end.Number))
	info.SetCelsius(40.5)
	return 0
}
