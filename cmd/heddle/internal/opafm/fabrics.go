package opafm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const maxFabrics = 1000 // opa-fm's own limit

// A virtualFabric is one that is enabled.
type virtualFabric struct {
	*element
	title         string
	key           fabric.PKey
	secure        bool
	full, limited []string
	broadcast     string // the flags of its IPoIB group, if it has one
}

// qualities are the elements of a virtual fabric that a partition has nothing for.
var qualities = []string{
	"MaxMTU", "MaxRate", "QOSGroup", "QOS", "BaseSL", "RespSL", "MulticastSL", "FlowControlDisable", "Bandwidth", "HighPriority",
	"PktLifeTimeMult", "PreemptRank", "HoqLife",
}

// partitions returns the partitions file, if there is a place for one.
func (im *importer) partitions() string {
	fabrics := im.virtualFabrics()
	if len(im.errs) > 0 {
		return ""
	}
	if im.PartitionsPath == "" {
		if !areTheDefaults(fabrics) {
			im.fail(fabrics[0].element, "the virtual fabrics are not just the default two: give --partitions FILE, to have them written there")
		}
		im.Note("the virtual fabrics are Heddle's own default partitions. To have the IPoIB group's rate and MTU too, import with --partitions")
		return ""
	}
	text := im.partitionsFile(fabrics)
	if _, err := files.ReadPartitions("the partitions", strings.NewReader(text)); err != nil {
		im.fail(fabrics[0].element, "Heddle would refuse %w", err)
	}
	im.Set("partitions", im.PartitionsPath)
	return text
}

// virtualFabrics returns those in force, in the order of the file.
func (im *importer) virtualFabrics() (fabrics []*virtualFabric) {
	for _, list := range im.everywhere("VirtualFabrics") {
		im.expect(list, "VirtualFabric")
	}
	for _, e := range im.everywhere("VirtualFabrics", "VirtualFabric") {
		im.expect(e, append([]string{"Name", "Enable", "Standby", "PKey", "Security", "Member", "LimitedMember", "Application"}, qualities...)...)
		if im.isOn(im.only(e, "Enable")) {
			fabrics = append(fabrics, &virtualFabric{element: e, title: e.last("Name").value(), key: im.pkey(im.only(e, "PKey")), secure: im.isOn(im.only(e, "Security"))})
		}
	}
	if len(fabrics) > maxFabrics {
		im.fail(fabrics[maxFabrics].element, "more than %d are enabled, which is the limit", maxFabrics)
		return nil
	}
	assignKeys(fabrics)
	fabrics = slices.DeleteFunc(fabrics, func(f *virtualFabric) bool { return im.isOn(im.only(f.element, "Standby")) })
	if !slices.ContainsFunc(fabrics, func(f *virtualFabric) bool { return f.key == fabric.DefaultPartition }) {
		im.fail(im.instance, "no virtual fabric that is enabled has the management PKey, 0x7fff: is the file whole?")
	}
	devices := &roster{importer: im, groups: im.define("DeviceGroups", "DeviceGroup", "IncludeGroup"), own: map[*element][]string{}}
	applications := im.define("Applications", "Application", "IncludeApplication")
	groups := im.multicastGroups()
	for _, f := range fabrics {
		f.full, f.limited = devices.members(f.all("Member")), devices.members(f.all("LimitedMember"))
		if !f.secure {
			f.full, f.limited = append(f.full, f.limited...), nil
		}
		if slices.ContainsFunc(im.resolve(applications, f.all("Application")), carriesIP) {
			f.broadcast = broadcastFlags(f, groups)
		}
		im.dropQualities(f)
	}
	return fabrics
}

// only returns a child that must not be ambiguous, or nil.
func (im *importer) only(parent *element, name string) *element {
	if found := parent.all(name); len(found) > 1 {
		im.fail(found[1], "there is one on line %d too", found[0].line)
	}
	return parent.last(name)
}

// pkey is zero for an absent element. opa-fm reads one as hexadecimal, with or without 0x.
func (im *importer) pkey(e *element) fabric.PKey {
	key, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(e.value()), "0x"), 16, 15)
	if e != nil && (err != nil || key == 0) {
		im.fail(e, "want 0x0001 to 0x7fff")
	}
	return fabric.PKey(key)
}

// assignKeys chooses as opa-fm does: the lowest that are free, one for each secure fabric and one for all the others.
func assignKeys(fabrics []*virtualFabric) {
	taken := map[fabric.PKey]bool{0: true}
	for _, f := range fabrics {
		taken[f.key] = true
	}
	var open fabric.PKey
	for _, f := range fabrics {
		if f.key != 0 {
			continue
		}
		if !f.secure && open != 0 {
			f.key = open
			continue
		}
		for taken[f.key] {
			f.key++
		}
		taken[f.key] = true
		if !f.secure {
			open = f.key
		}
	}
}

func (im *importer) dropQualities(f *virtualFabric) {
	for _, e := range f.children {
		switch {
		case slices.Contains(qualities, e.name) && e.text != "0" && !strings.EqualFold(e.text, "Unlimited"):
			im.drop(e, f.title+"/"+e.name, "partitions share SL 0, unless the QoS settings say otherwise")
		case e.name == "Application" && f.key != fabric.DefaultPartition && e.text != "AllOthers" && e.text != "All":
			im.drop(e, f.title+"/"+e.name, "a partition carries any application of its members: see qos-policy")
		}
	}
}

// areTheDefaults reports whether they admit just the ports that Heddle does when it is given no partitions.
func areTheDefaults(fabrics []*virtualFabric) bool {
	if len(fabrics) != 2 {
		return false
	}
	open, admin := fabrics[0], fabrics[1]
	if open.key == fabric.DefaultPartition {
		open, admin = admin, open
	}
	return open.key == 1 && slices.Contains(open.full, "ALL") && slices.Contains(admin.limited, "ALL") && slices.Contains(admin.full, "MANAGEMENT_ALLOWED")
}

var notInAName = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// partitionsFile has an entry for each key. opa-fm puts a port's first fabric at
// index 0, and here the last entry gets it, so they are in reverse.
func (im *importer) partitionsFile(fabrics []*virtualFabric) string {
	var merged []*virtualFabric
	for _, f := range fabrics {
		i := slices.IndexFunc(merged, func(m *virtualFabric) bool { return m.key == f.key })
		if i < 0 {
			merged = append(merged, f)
			continue
		}
		first := merged[i]
		first.full, first.limited, first.broadcast = append(first.full, f.full...), append(first.limited, f.limited...), cmp.Or(first.broadcast, f.broadcast)
		im.Note("%.64q and %.64q share a PKey, and so are one partition, in the first one's turn for index 0", first.title, f.title)
	}
	var text strings.Builder
	text.WriteString("# Imported from opa-fm's virtual fabrics. A port has at index 0 the last of these that it is in.\n")
	for _, f := range slices.Backward(merged) {
		flags := f.broadcast
		if f.key != fabric.DefaultPartition {
			flags = ", indx0" + flags
		}
		fmt.Fprintf(&text, "%.64s=%v%s:\n", notInAName.ReplaceAllString(f.title, "_"), f.key, flags)
		for _, member := range f.limited { // first, since the last that matches a port counts
			fmt.Fprintf(&text, "    %s=limited,\n", member)
		}
		for _, member := range f.full {
			fmt.Fprintf(&text, "    %s=full,\n", member)
		}
		text.WriteString("    ;\n")
	}
	return text.String()
}
