package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

const unknown = "unknown"

// Inventory shows a row for each device, by name, and then if asked one for each port.
func (p *Page) Inventory(list *pb.ListDevicesResponse, withPorts bool) {
	devices := slices.SortedStableFunc(slices.Values(list.GetDevices()), func(a, b *pb.Device) int { return cmp.Compare(a.GetName(), b.GetName()) })
	p.row("NODE", "TYPE", "DEVICE", "FIRMWARE", "PSID", "FEC", "WORST RAW BER", "NOTE")
	for _, d := range devices {
		var modes []string
		var worst *float64
		for _, port := range d.GetPorts() {
			modes = append(modes, cmp.Or(port.GetFecMode(), unknown))
			if port.RawBitErrorRate != nil && (worst == nil || port.GetRawBitErrorRate() > *worst) {
				worst = port.RawBitErrorRate
			}
		}
		slices.Sort(modes)
		p.row(d.GetName(), word(d.GetType(), "NODE_TYPE_"), fmt.Sprintf("%#04x", d.GetDeviceId()), cmp.Or(d.GetFirmware(), unknown), cmp.Or(d.GetPsid(), unknown),
			strings.Join(slices.Compact(modes), ", "), errorRate(worst), d.GetUnknownReason())
	}
	if withPorts {
		p.row()
		p.inventoryPorts(devices)
		p.inventoryCables(devices)
	}
}

func (p *Page) inventoryPorts(devices []*pb.Device) {
	blocks := func(count *uint64) any {
		if count == nil {
			return unknown
		}
		return *count
	}
	p.row("PORT", "PEER", "FEC", "CORRECTED", "UNCORRECTABLE", "RAW BER", "EFFECTIVE BER", "NOTE")
	for _, d := range devices {
		for _, port := range d.GetPorts() {
			p.row(port.GetPort().GetName(), port.GetPeer().GetName(), cmp.Or(port.GetFecMode(), unknown), blocks(port.CorrectedBlocks), blocks(port.UncorrectableBlocks),
				errorRate(port.RawBitErrorRate), errorRate(port.EffectiveBitErrorRate), port.GetUnknownReason())
		}
	}
}

// inventoryCables shows nothing unless some port has told of its cable.
func (p *Page) inventoryCables(devices []*pb.Device) {
	var ports []*pb.DevicePort
	for _, d := range devices {
		ports = append(ports, d.GetPorts()...)
	}
	if !slices.ContainsFunc(ports, func(port *pb.DevicePort) bool { return port.GetCable() != nil }) {
		return
	}
	p.row()
	p.row("PORT", "VENDOR", "PART", "SERIAL", "TEMPERATURE")
	for _, port := range ports {
		c := port.GetCable()
		p.row(port.GetPort().GetName(), cmp.Or(c.GetVendor(), unknown), cmp.Or(c.GetPart(), unknown), cmp.Or(c.GetSerial(), unknown), known(math.Round(10*c.GetCelsius())/10, " °C"))
	}
}

func errorRate(rate *float64) string {
	switch {
	case rate == nil:
		return unknown
	case *rate == 0:
		return "0"
	}
	return fmt.Sprintf("%.1e", *rate)
}

// FirmwareChange says that a simulated node has other firmware.
func (p *Page) FirmwareChange(version string, r *pb.SetFirmwareResponse) {
	p.field("Changed", "%s now runs %s", r.GetName(), version)
}
