package opensm

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	switchCongestion = "cc_sw_cong_setting_"
	caCongestion     = "cc_ca_cong_setting_"
)

func (im *importer) congestionControl() {
	if !im.truth("congestion_control") {
		for _, o := range im.options {
			if _, known := im.defaults[o.key]; known && strings.HasPrefix(o.key, "cc_") && !o.handled && !im.isDefault(o) {
				im.drop(o, "OpenSM does not use it either, while congestion_control is FALSE")
			}
		}
		return
	}
	im.Set("congestion-control", true)
	if key := im.number("cc_key", math.MaxUint64); key != 0 {
		im.SetKey("cc-key", key)
	}
	im.switchCongestion()
	im.caCongestion()
	if o := im.take("cc_cct"); !o.isOff() {
		im.Set("cc-table", im.delays(o))
	}
}

// switchCongestion sets the parts that the control map names, and no others, as a switch would take them.
func (im *importer) switchCongestion() {
	given := fabric.CongestionParts(im.number(switchCongestion+"control_map", math.MaxUint32))
	number := func(key string, limit uint64) uint64 { return im.number(switchCongestion+key, limit) }
	for _, s := range []struct {
		part  fabric.CongestionParts
		name  string
		value any
	}{
		{fabric.CongestionVictimPorts, "cc-victim-ports", im.portMask(switchCongestion + "victim_mask")},
		{fabric.CongestionCreditPorts, "cc-credit-ports", im.portMask(switchCongestion + "credit_mask")},
		{fabric.CongestionThreshold, "cc-threshold", number("threshold", 15)},
		{fabric.CongestionThreshold, "cc-packet-size", number("packet_size", math.MaxUint8)},
		{fabric.CongestionStarvation, "cc-starvation-threshold", number("credit_starvation_threshold", 15)},
		{fabric.CongestionStarvation, "cc-starvation-delay", im.delays(im.take(switchCongestion + "credit_starvation_return_delay"))},
		{fabric.CongestionMarkingRate, "cc-marking-rate", number("marking_rate", math.MaxUint16)},
	} {
		if given&s.part != 0 {
			im.Set(s.name, s.value)
		}
	}
}

// portMask returns the ports as ranges. OpenSM reads the mask as hexadecimal, with or without 0x.
func (im *importer) portMask(key string) string {
	o := im.take(key)
	mask, ok := new(big.Int).SetString(strings.TrimPrefix(strings.ToLower(o.value), "0x"), 16)
	if !ok || mask.Sign() < 0 || mask.BitLen() > 256 {
		im.fail(o, "want up to 64 hexadecimal digits")
		return ""
	}
	var ranges []string
	for port := 0; port < mask.BitLen(); port++ {
		first := port
		for mask.Bit(port) != 0 {
			port++
		}
		if port > first {
			ranges = append(ranges, strings.TrimSuffix(fmt.Sprintf("%d-%d", first, port-1), fmt.Sprint("-", first)))
		}
	}
	if len(ranges) == 0 {
		return "none"
	}
	return strings.Join(ranges, ",")
}

func (im *importer) delays(o *option) string {
	var delays []string
	for text := range strings.SplitSeq(strings.TrimSuffix(strings.Join(strings.Fields(o.value), ""), ","), ",") {
		delay, err := fabric.ParseCongestionDelay(text)
		if err != nil {
			im.fail(o, "%w", err)
			break
		}
		delays = append(delays, delay.String())
	}
	return strings.Join(delays, ",")
}

func (im *importer) caCongestion() {
	if im.number(caCongestion+"port_control", math.MaxUint16)&1 != 0 {
		im.Set("cc-per-sl", true)
	}
	given := im.number(caCongestion+"control_map", math.MaxUint16)
	timer, increase := im.bySL("ccti_timer", 16), im.bySL("ccti_increase", 8)
	trigger, minimum := im.bySL("trigger_threshold", 8), im.bySL("ccti_min", 8)
	var entries []string
	for sl := range levels {
		if given>>sl&1 != 0 {
			entries = append(entries, fmt.Sprintf("%d:%d:%d:%d:%d", sl, timer[sl], increase[sl], trigger[sl], minimum[sl]))
		}
	}
	if len(entries) > 0 {
		im.Set("cc-sls", strings.Join(entries, ","))
	}
}

// bySL reads a key that has a line for each SL.
func (im *importer) bySL(name string, bits int) (values [levels]uint64) {
	for _, o := range im.options {
		if o.key != caCongestion+name {
			continue
		}
		o.handled = true
		words := slices.Concat(strings.Fields(o.value), []string{"", ""})
		sl, badSL := strconv.ParseUint(words[0], 0, 4)
		value, badValue := strconv.ParseUint(words[1], 0, bits)
		if badSL != nil || badValue != nil {
			im.fail(o, "want an SL, and a number from 0 to %d", 1<<bits-1)
			continue
		}
		values[sl] = value
	}
	return values
}
