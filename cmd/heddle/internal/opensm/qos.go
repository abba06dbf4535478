package opensm

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/fabric"
)

const levels = 16

func (im *importer) qos() {
	// OpenSM has PortInfo's code for the number of VLs, and takes any above 5 for all.
	if code := im.number("max_op_vls", 255); code >= 1 && code < 5 {
		im.Set("max-vls", 1<<(code-1))
	}
	im.rateCap()
	im.Set("share-solicited-node-mlid", im.truth("consolidate_ipv6_snm_req")) // the two defaults differ
	if !im.truth("qos") {
		im.withoutQoS()
		return
	}
	im.policy()

	// What OpenSM writes when qos is on and no table is given.
	builtIn := fabric.QoS{SLToVL: []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7}, High: []fabric.LaneWeight{{Lane: 0, Weight: 4}}}
	for vl := range uint8(fabric.DropLane - 1) {
		builtIn.Low = append(builtIn.Low, fabric.LaneWeight{Lane: vl + 1, Weight: 4})
	}
	common := im.vlTables("qos_", builtIn)
	q := im.vlTables("qos_swe_", common)
	im.setVLTables("", q)
	ofSwitches := q
	for _, kind := range []struct {
		theirs, ours string
		into         **fabric.QoS
	}{{"qos_ca_", "ca-", &q.CAs}, {"qos_rtr_", "router-", &q.Routers}, {"qos_sw0_", "port0-", &q.Port0}} {
		if own := im.vlTables(kind.theirs, common); !reflect.DeepEqual(own, ofSwitches) {
			*kind.into = &own
			im.setVLTables(kind.ours, own)
		}
	}
	im.settings.QoS = q
}

func (im *importer) rateCap() {
	const lastOriginalRate = 18
	code := im.number("max_rate_enum", 255)
	if im.truth("use_original_extended_sa_rates_only") {
		code = min(code, lastOriginalRate)
	}
	if fabric.RateOfCode(uint8(code)) != 0 { // OpenSM takes any other for no limit
		im.Set("max-rate-code", code)
	}
}

func (im *importer) withoutQoS() {
	for _, o := range im.options {
		if strings.HasPrefix(o.key, "qos_") && !o.handled && !im.isDefault(o) {
			im.drop(o, "OpenSM does not use it either, while qos is FALSE")
		}
	}
	if slices.ContainsFunc(im.settings.Partitions, usesLevels) {
		im.Set("partition-sls", false)
		im.Note("qos is FALSE, so OpenSM puts every partition on SL 0 despite its sl=, and so will Heddle")
	}
}

func usesLevels(p fabric.Partition) bool {
	return p.Multicast.SL != 0 || slices.ContainsFunc(p.Groups, func(g fabric.StaticGroup) bool { return g.SL != 0 })
}

// policy accepts a missing file only at the default path, as partitions does.
func (im *importer) policy() {
	o := im.take("qos_policy_file")
	path, found := im.locate(o)
	if o.isOff() || !found && im.isDefault(o) {
		return
	}
	policy, err := input.QoSPolicy(path)
	if err != nil {
		im.fail(o, "%w: %w", migration.ErrUnsafe, err)
	}
	im.settings.QoSPolicy = policy
	im.Set("qos-policy", path)
}

// vlTables returns those of one kind of port, which has each of the others that it does not give.
func (im *importer) vlTables(prefix string, q fabric.QoS) fabric.QoS {
	read := func(name string, use func([]uint8)) {
		o := im.take(prefix + name)
		if im.isDefault(o) {
			return
		}
		numbers, want := parseTable(name, o.value)
		if want != "" {
			im.fail(o, "want %s", want)
			return
		}
		use(numbers)
	}
	read("sl2vl", func(vls []uint8) { q.SLToVL = vls })
	read("vlarb_high", func(numbers []uint8) { q.High = turns(numbers) })
	read("vlarb_low", func(numbers []uint8) { q.Low = turns(numbers) })
	read("high_limit", func(limit []uint8) { q.HighLimit = limit[0] })
	return q
}

func (im *importer) setVLTables(prefix string, q fabric.QoS) {
	im.Set(prefix+"sl-to-vl", joined(q.SLToVL, func(vl uint8) string { return fmt.Sprint(vl) }))
	turn := func(t fabric.LaneWeight) string { return fmt.Sprintf("%d:%d", t.Lane, t.Weight) }
	if len(q.High) > 0 {
		im.Set(prefix+"vl-arbitration-high", joined(q.High, turn))
	}
	if len(q.Low) > 0 {
		im.Set(prefix+"vl-arbitration-low", joined(q.Low, turn))
	}
	if q.HighLimit != 0 {
		im.Set(prefix+"vl-high-limit", q.HighLimit)
	}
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
