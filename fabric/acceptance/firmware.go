package acceptance

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	mixedFirmware = cause{
		"mixed_firmware", fabric.Warning, "device", "with other firmware than most of the same PSID",
		"Bring all the devices of one PSID to one version.",
	}
	boardsDiffer = cause{
		"firmware_by_board", fabric.Info, "board", "with other firmware than most of the same chip",
		"Boards of different PSIDs have releases of their own. Check that these are the ones intended.",
	}
)

func checkFirmware(e *examination) {
	unread, total := unknowns{}, 0
	read := map[fabric.GUID]*fabric.Device{}
	for _, d := range e.Devices {
		read[d.Node.GUID] = d
	}
	byModel, byChip, models := map[string][]*fabric.Device{}, map[uint16][]*fabric.Device{}, map[Model]int{}
	for _, n := range e.topology.Nodes() {
		if n.IsAggregationNode() {
			continue
		}
		total++
		d := cmp.Or(read[n.GUID], &fabric.Device{Node: n, Unknown: "it was not read"})
		models[Model{Name: d.Model(), Version: d.Version.String(), Type: n.Type}]++
		if d.Unknown != "" {
			unread[n.Name()] = d.Unknown
		} else {
			byModel[d.Model()], byChip[n.DeviceID] = append(byModel[d.Model()], d), append(byChip[n.DeviceID], d)
		}
	}
	for model, devices := range byModel {
		e.compareFirmware(model, devices, byChip)
	}
	for model, n := range models {
		model.Count = n
		e.report.Models = append(e.report.Models, model)
	}
	slices.SortFunc(e.report.Models, func(a, b Model) int {
		return cmp.Or(cmp.Compare(b.Type, a.Type), cmp.Compare(a.Name, b.Name), CompareNames(a.Version, b.Version))
	})
	slices.SortFunc(e.groups, func(a, b *group) int { return cmp.Compare(a.kind, b.kind) })
	e.scope("%s, each against the others of its PSID.", count(total, "device"))
	e.reportUnknowns(unread, total, "device", "gave no firmware version")
}

func (e *examination) compareFirmware(model string, devices []*fabric.Device, byChip map[uint16][]*fabric.Device) {
	usual, most := usualVersion(devices)
	for _, d := range devices {
		if d.Version != usual {
			e.add(mixedFirmware, d.Node.PortID(0), "%s runs %v, and %d of %s run %v", d.Node.Name(), d.Version, most, model, usual)
		}
	}
	chip := devices[0].Node.DeviceID
	if ofChip, _ := usualVersion(byChip[chip]); ofChip != usual {
		e.add(boardsDiffer, fabric.PortID{}, "%s runs %v, and most of device %#04x run %v", model, usual, chip, ofChip)
	}
}

// usualVersion is the commonest, and of several such the newest.
func usualVersion(devices []*fabric.Device) (fabric.FirmwareVersion, int) {
	counts := map[fabric.FirmwareVersion]int{}
	for _, d := range devices {
		counts[d.Version]++
	}
	return commonest(counts, func(a, b fabric.FirmwareVersion) int { return slices.Compare(a[:], b[:]) })
}
