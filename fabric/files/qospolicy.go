package files

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// The limits of a QoS policy. Every path query is tried against the rules in turn.
const (
	maxPolicyLines = 100_000
	maxPolicyRules = 4096
)

// policySections gives the section that each may be in. OpenSM reads qos-setup, and does nothing with it.
var policySections = map[string]string{
	"port-groups": "", "port-group": "port-groups",
	"qos-levels": "", "qos-level": "qos-levels",
	"qos-match-rules": "", "qos-match-rule": "qos-match-rules",
	"qos-ulps":  "",
	"qos-setup": "", "vlarb-tables": "qos-setup", "vlarb-scope": "vlarb-tables", "sl2vl-tables": "qos-setup", "sl2vl-scope": "sl2vl-tables",
}

// A policyBlock is one port group, level or rule, as it was written.
type policyBlock struct {
	kind   string
	line   int
	fields []policyField
}

type policyField struct {
	line       int
	key, value string
}

type policyReader struct {
	source
	open   []*policyBlock // the sections, outermost first
	blocks []*policyBlock // those that have ended

	groups map[string]fabric.PortGroup // by name, in lower case
	levels map[string]fabric.QoSLevel
}

// ReadQoSPolicy reads OpenSM's qos-policy.conf. One with nothing in it gives nil.
func ReadQoSPolicy(name string, r io.Reader) (*fabric.QoSPolicy, error) {
	p := &policyReader{source: source{name: name, maxLines: maxPolicyLines}, groups: map[string]fabric.PortGroup{}, levels: map[string]fabric.QoSLevel{}}
	if err := p.each(r, p.readLine); err != nil {
		return nil, err
	}
	if len(p.open) > 0 {
		last := p.open[len(p.open)-1]
		return nil, p.errorAt(last.line, "%s has no end-%[1]s", last.kind)
	}
	if len(p.blocks) == 0 {
		return nil, nil
	}
	return p.resolve()
}

// uncommented leaves a # between quotes alone.
var uncommented = regexp.MustCompile(`^(?:[^#"]|"[^"]*"?)*`)

func (p *policyReader) readLine(line string) error {
	line = strings.TrimSpace(uncommented.FindString(line))
	word, within := strings.ToLower(line), ""
	if len(p.open) > 0 {
		within = p.open[len(p.open)-1].kind
	}
	parent, starts := policySections[word]
	key, value, isField := strings.Cut(line, ":")
	switch {
	case line == "":
	case starts && parent == within:
		p.open = append(p.open, &policyBlock{kind: word, line: p.line})
	case starts && parent == "":
		return fmt.Errorf("%s cannot begin before end-%s", word, within)
	case starts:
		return fmt.Errorf("%s belongs directly in a %s section", word, parent)
	case word == "end-"+within:
		p.blocks, p.open = append(p.blocks, p.open[len(p.open)-1]), p.open[:len(p.open)-1]
	case isField && slices.Contains([]string{"port-group", "qos-level", "qos-match-rule", "qos-ulps", "vlarb-scope", "sl2vl-scope"}, within):
		block := p.open[len(p.open)-1]
		block.fields = append(block.fields, policyField{p.line, strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)})
	case within == "":
		return fmt.Errorf("%.60q is not a section: want port-groups, qos-levels, qos-match-rules, qos-ulps or qos-setup", line)
	default:
		return fmt.Errorf("%.60q has no place in %s", line, within)
	}
	return nil
}

// resolve reads groups and levels first, since rules may come before them. The short rules of qos-ulps go last.
func (p *policyReader) resolve() (*fabric.QoSPolicy, error) {
	policy := new(fabric.QoSPolicy)
	for _, kind := range []string{"port-group", "qos-level", "qos-match-rule", "qos-ulps"} {
		for _, b := range p.blocks {
			if b.kind != kind {
				continue
			}
			if err := p.resolveBlock(b, policy); err != nil {
				return nil, err
			}
		}
	}
	if level, defined := p.levels["default"]; defined {
		policy.Default = level
	}
	switch {
	case policy.Default.Name == "":
		return nil, p.errorAt(0, "there is no default level: want a qos-level called DEFAULT, or `default : SL` in qos-ulps")
	case len(policy.Rules) > maxPolicyRules:
		return nil, p.errorAt(policy.Rules[maxPolicyRules].Line, "the policy has more than %d rules, which is the limit", maxPolicyRules)
	}
	return policy, nil
}

func (p *policyReader) resolveBlock(b *policyBlock, policy *fabric.QoSPolicy) error {
	var group fabric.PortGroup
	var level fabric.QoSLevel
	rule, name := fabric.QoSRule{Line: b.line}, ""
	for _, f := range b.fields {
		var err error
		switch {
		case b.kind == "qos-ulps":
			err = addULP(policy, f)
		case f.key == "use":
			rule.Use = unquoted(f.value)
		case f.key == "name" && b.kind != "qos-match-rule":
			name = unquoted(f.value)
		case b.kind == "port-group":
			err = setGroupField(&group, f)
		case b.kind == "qos-level":
			err = setLevelField(&level, f)
		default:
			err = p.setRuleField(&rule, f)
		}
		if err != nil {
			return p.errorAt(f.line, "%.60s: %w", fabric.Printable(f.key), err)
		}
	}
	for _, needed := range map[string][]string{"port-group": {"name"}, "qos-level": {"name", "sl"}, "qos-match-rule": {"qos-level-name"}}[b.kind] {
		if !slices.ContainsFunc(b.fields, func(f policyField) bool { return f.key == needed && f.value != "" }) {
			return p.errorAt(b.line, "this %s has no %s", b.kind, needed)
		}
	}
	level.Name = name
	switch b.kind {
	case "port-group":
		keepFirst(p.groups, name, group)
	case "qos-level":
		keepFirst(p.levels, name, level)
	case "qos-match-rule":
		policy.Rules = append(policy.Rules, rule)
	}
	return nil
}

// keepFirst passes over a second of one name, as OpenSM does.
func keepFirst[T any](byName map[string]T, name string, value T) {
	if _, taken := byName[strings.ToLower(name)]; !taken {
		byName[strings.ToLower(name)] = value
	}
}

var errUnknownField = errors.New("there is no such field here")

func (p *policyReader) setRuleField(rule *fabric.QoSRule, f policyField) (err error) {
	switch f.key {
	case "source":
		rule.Sources, err = p.appendGroups(rule.Sources, f.value)
	case "destination":
		rule.Destinations, err = p.appendGroups(rule.Destinations, f.value)
	case "qos-class":
		rule.QoSClasses, err = appendRanges(rule.QoSClasses, f.value, maxQoSClass)
	case "service-id":
		rule.ServiceIDs, err = appendRanges(rule.ServiceIDs, f.value, anyNumber)
	case "pkey":
		rule.PKeys, err = appendPKeys(rule.PKeys, f.value)
	case "qos-level-name":
		level, defined := p.levels[strings.ToLower(unquoted(f.value))]
		if !defined {
			return fmt.Errorf("no qos-level is called %.60q", f.value)
		}
		rule.Level = level
	default:
		return errUnknownField
	}
	return err
}

func (p *policyReader) appendGroups(groups []fabric.PortGroup, names string) ([]fabric.PortGroup, error) {
	for _, name := range policyList(names) {
		group, defined := p.groups[strings.ToLower(name)]
		if !defined {
			return nil, fmt.Errorf("no port-group is called %.60q", name)
		}
		groups = append(groups, group)
	}
	return groups, nil
}
