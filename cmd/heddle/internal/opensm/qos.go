package opensm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const levels = 16

func (im *importer) qos() {
	// OpenSM has PortInfo's code for the number of VLs, and takes any above 5 for all.
	if code := im.number("max_op_vls", 255); code >= 1 && code < 5 {
		im.set("max-vls", 1<<(code-1))
	}
	if !im.truth("qos") {
		for _, o := range im.options {
			if strings.HasPrefix(o.key, "qos_") && !o.handled && !im.isDefault(o) {
				im.drop(o, "OpenSM does not use it either, while qos is FALSE")
			}
		}
		return
	}
	policy := im.take("qos_policy_file")
	if !policy.isOff() {
		path, found := im.locate(policy)
		if found && hasContent(path) || !found && !im.isDefault(policy) {
			im.refuse(policy, "Heddle has no QoS policy, and would not give paths the service levels that it assigns")
		}
	}

	// What OpenSM writes when qos is on and no table is given.
	builtIn := map[string][]uint8{"sl2vl": {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}, "high_limit": {0}, "vlarb_high": {0, 4}}
	for vl := range uint8(fabric.DropLane - 1) {
		builtIn["vlarb_low"] = append(builtIn["vlarb_low"], vl+1, 4)
	}
	table := func(name string) []uint8 { return im.table(name, builtIn[name]) }
	q := fabric.QoS{SLToVL: table("sl2vl"), High: turns(table("vlarb_high")), Low: turns(table("vlarb_low")), HighLimit: table("high_limit")[0]}
	im.settings.QoS = q
	im.set("sl-to-vl", joined(q.SLToVL, func(vl uint8) string { return fmt.Sprint(vl) }))
	turn := func(t fabric.LaneWeight) string { return fmt.Sprintf("%d:%d", t.Lane, t.Weight) }
	if len(q.High) > 0 {
		im.set("vl-arbitration-high", joined(q.High, turn))
	}
	if len(q.Low) > 0 {
		im.set("vl-arbitration-low", joined(q.Low, turn))
	}
	if q.HighLimit != 0 {
		im.set("vl-high-limit", q.HighLimit)
	}
}

// table returns the one that OpenSM gives the switches' ports. Heddle gives it to the HCAs too.
func (im *importer) table(name string, builtIn []uint8) []uint8 {
	common, own, hcas := im.take("qos_"+name), im.take("qos_swe_"+name), im.take("qos_ca_"+name)
	read := func(o *option, otherwise []uint8) []uint8 {
		if im.isDefault(o) {
			return otherwise
		}
		numbers, want := parseTable(name, o.value)
		if want != "" {
			im.fail(o, "want %s", want)
			return otherwise
		}
		return numbers
	}
	shared := read(common, builtIn)
	table := read(own, shared)
	ofHCAs := read(hcas, shared)
	if !slices.Equal(table, ofHCAs) {
		blamed := hcas
		if im.isDefault(hcas) {
			blamed = own
		}
		if name == "sl2vl" {
			im.refuse(blamed, "HCAs and switches map SLs to different VLs, and Heddle has one map for all ports")
		} else {
			im.drop(blamed, "HCAs and switches differ, and Heddle gives every port the switches' value")
		}
	}
	return table
}

// parseTable says what it wants, if text is something else.
func parseTable(name, text string) (numbers []uint8, want string) {
	valid := true
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",: \t", r) }) {
		number, err := strconv.ParseUint(field, 0, 8)
		numbers, valid = append(numbers, uint8(number)), valid && err == nil
	}
	switch name {
	case "high_limit":
		valid, want = valid && len(numbers) == 1, "a number from 0 to 255, or -1"
	case "sl2vl":
		valid, want = valid && len(numbers) <= levels, "up to 16 VLs, as 0,1,2,3"
		numbers = append(numbers, make([]uint8, max(0, levels-len(numbers)))...) // as OpenSM fills it
	default:
		valid, want = valid && len(numbers)%2 == 0, "VLs and weights, as 0:64,1:32"
	}
	if valid {
		return numbers, ""
	}
	return nil, want
}

// turns leaves out the entries of no weight, which a port skips.
func turns(numbers []uint8) (table []fabric.LaneWeight) {
	for pair := range slices.Chunk(numbers, 2) {
		if pair[1] != 0 {
			table = append(table, fabric.LaneWeight{Lane: pair[0], Weight: pair[1]})
		}
	}
	return table
}

func joined[T any](items []T, format func(T) string) string {
	var words []string
	for _, item := range items {
		words = append(words, format(item))
	}
	return strings.Join(words, ",")
}
