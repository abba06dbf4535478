package files

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	anyNumber   = math.MaxUint64
	maxQoSClass = 0xfff
	maxLifetime = 63
)

func unquoted(text string) string { return strings.Trim(strings.TrimSpace(text), `"`) }

var listItem = regexp.MustCompile(`(?:[^,"]|"[^"]*"?)+`)

// policyList returns at least one item, so that an empty list is refused like any other bad value.
func policyList(text string) (items []string) {
	for _, item := range listItem.FindAllString(text, -1) {
		items = append(items, unquoted(item))
	}
	if items == nil {
		return []string{""}
	}
	return items
}

// policyNumber reads decimal, octal and hexadecimal, as OpenSM does.
func policyNumber(text string, limit uint64) (uint64, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 0, 64)
	if err != nil || n > limit || strings.Contains(text, "_") {
		return 0, fmt.Errorf("%.40q is not a number from 0 to %#x", strings.TrimSpace(text), limit)
	}
	return n, nil
}

func appendRanges(ranges fabric.Ranges, text string, limit uint64) (fabric.Ranges, error) {
	for _, item := range policyList(text) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err := policyNumber(from, limit)
		if err != nil {
			return nil, err
		}
		last, err := policyNumber(to, limit)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, [2]uint64{min(first, last), max(first, last)})
	}
	return ranges, nil
}

// appendPKeys drops the membership bits.
func appendPKeys(ranges fabric.Ranges, text string) (fabric.Ranges, error) {
	keys, err := appendRanges(nil, text, math.MaxUint16)
	for _, span := range keys {
		first, last := span[0]&^uint64(fabric.FullMember), span[1]&^uint64(fabric.FullMember)
		ranges = append(ranges, [2]uint64{min(first, last), max(first, last)})
	}
	return ranges, err
}

var portName = regexp.MustCompile(`^(.*)/[Pp](\d{1,3})$`)

func setGroupField(g *fabric.PortGroup, f policyField) (err error) {
	switch f.key {
	case "port-guid":
		g.GUIDs, err = appendRanges(g.GUIDs, f.value, anyNumber)
	case "pkey":
		g.PKeys, err = appendPKeys(g.PKeys, f.value)
	case "partition":
		g.Partitions = append(g.Partitions, policyList(f.value)...)
	case "port-name":
		return addNamedPorts(g, f.value)
	case "node-type":
		return addNodeTypes(g, f.value)
	default:
		return errUnknownField
	}
	return err
}

func addNamedPorts(g *fabric.PortGroup, text string) error {
	for _, item := range policyList(text) {
		m := portName.FindStringSubmatch(item)
		if m == nil {
			return fmt.Errorf("%.80q is not a port: want DESCRIPTION/P1", item)
		}
		number, err := policyNumber(m[2], fabric.MaxPorts)
		if err != nil {
			return err
		}
		g.Ports = append(g.Ports, fabric.NamedPort{Description: unquoted(m[1]), Number: uint8(number)})
	}
	return nil
}

func addNodeTypes(g *fabric.PortGroup, text string) error {
	for _, item := range policyList(text) {
		types, known := map[string][]fabric.NodeType{
			"ca": {fabric.Adapter}, "switch": {fabric.Switch}, "router": {fabric.Router},
			"all": {fabric.Adapter, fabric.Switch, fabric.Router}, "self": nil,
		}[strings.ToLower(item)]
		if !known {
			return fmt.Errorf("%.40q is not one of CA, SWITCH, ROUTER, ALL and SELF", item)
		}
		g.Types, g.Self = append(g.Types, types...), g.Self || types == nil
	}
	return nil
}

func setLevelField(l *fabric.QoSLevel, f policyField) (err error) {
	var n uint64
	switch f.key {
	case "sl":
		n, err = policyNumber(f.value, 15)
		l.SL = uint8(n)
	case "packet-life":
		n, err = policyNumber(f.value, maxLifetime)
		l.Lifetime, l.HasLifetime = uint8(n), true
	case "mtu-limit":
		n, _ = policyNumber(f.value, math.MaxUint8)
		l.MTU = mtuOfCode(n)
		if l.MTU == 0 {
			return fmt.Errorf("%.40q is not an MTU code: want 1 for 256 bytes to 5 for 4096", f.value)
		}
	case "rate-limit":
		n, _ = policyNumber(f.value, math.MaxUint8)
		l.Rate = rateOfCode(n)
		if l.Rate == 0 {
			return fmt.Errorf("%.40q is not a rate code: want 2 to 24, such as 16 for 100 Gb/s", f.value)
		}
	case "pkey":
		l.PKeys, err = appendPKeys(l.PKeys, f.value)
	case "path-bits": // OpenSM reads them, and never uses them
		_, err = appendRanges(nil, f.value, math.MaxInt8)
	default:
		return errUnknownField
	}
	return err
}

// The service IDs of the protocols end in a TCP port.
const (
	sdpServices    = 0x0000000000010000
	rdmaCMServices = 0x0000000001060000
)

// A ulpRule is a protocol, and perhaps a criterion with its values.
var ulpRule = regexp.MustCompile(`^(\w+)(?:\s*,\s*([a-z-]+)\s+(.+))?$`)

// addULP takes one of the short rules, whose value is an SL.
func addULP(policy *fabric.QoSPolicy, f policyField) error {
	sl, err := policyNumber(f.value, 15)
	if err != nil {
		return err
	}
	level := fabric.QoSLevel{Name: fmt.Sprint("SL", sl), SL: uint8(sl)}
	m := ulpRule.FindStringSubmatch(f.key)
	if m == nil {
		return errors.New("want a protocol, and perhaps one criterion, as in `any, service-id 0x6234 : 3`")
	}
	if m[0] == "default" {
		policy.Default = level
		return nil
	}
	rule := fabric.QoSRule{Line: f.line, Use: f.key, Level: level}
	if err := setULPCriterion(&rule, m[1], m[2], m[3]); err != nil {
		return err
	}
	policy.Rules = append(policy.Rules, rule)
	return nil
}

func setULPCriterion(rule *fabric.QoSRule, protocol, criterion, values string) (err error) {
	var ports fabric.PortGroup
	switch strings.TrimSpace(protocol + " " + criterion) {
	case "ipoib":
		rule.PKeys, err = appendPKeys(nil, "0x7fff")
	case "ipoib pkey", "any pkey":
		rule.PKeys, err = appendPKeys(nil, values)
	case "any service-id":
		rule.ServiceIDs, err = appendRanges(nil, values, anyNumber)
	case "sdp":
		rule.ServiceIDs, err = services(sdpServices, "0-0xffff")
	case "sdp port-num":
		rule.ServiceIDs, err = services(sdpServices, values)
	case "rds":
		rule.ServiceIDs, err = services(rdmaCMServices, "18634")
	case "iser":
		rule.ServiceIDs, err = services(rdmaCMServices, "3260")
	case "rds port-num", "iser port-num":
		rule.ServiceIDs, err = services(rdmaCMServices, values)
	case "srp target-port-guid", "any target-port-guid":
		ports.GUIDs, err = appendRanges(nil, values, anyNumber)
		rule.Destinations = []fabric.PortGroup{ports}
	case "any source-port-guid":
		ports.GUIDs, err = appendRanges(nil, values, anyNumber)
		rule.Sources = []fabric.PortGroup{ports}
	case "any source-target-port-guid": // OpenSM's manual says either end, and its code needs both
		ports.GUIDs, err = appendRanges(nil, values, anyNumber)
		rule.Sources, rule.Destinations = []fabric.PortGroup{ports}, []fabric.PortGroup{ports}
	default:
		return errors.New("want default, ipoib, sdp, rds, iser, srp or any, with a criterion that suits it")
	}
	return err
}

func services(base uint64, ports string) (fabric.Ranges, error) {
	ranges, err := appendRanges(nil, ports, math.MaxUint16)
	for i := range ranges {
		ranges[i] = [2]uint64{base + ranges[i][0], base + ranges[i][1]}
	}
	return ranges, err
}
