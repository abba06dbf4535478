package files

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	maxPortGroupLines = 100_000
	maxGroupsReached  = 256 // from one list, through unions and subtractions
)

// PortGroups are the definitions in the pgrp_policy_file of NVIDIA's OpenSM. The zero value has only ALL and its kin.
type PortGroups struct{ byName map[string]*portGroup }

// A portGroup still has the names of the groups that it is made of.
type portGroup struct {
	fabric.NodeGroup
	name      string
	line      int
	with      []string
	without   string
	hasRule   bool
	somePorts bool // a rule names ports, and not whole nodes
}

func predefinedGroup(name string) []fabric.NodeType {
	return map[string][]fabric.NodeType{
		"ALL":     {fabric.Adapter, fabric.Switch, fabric.Router},
		"ALL_CAS": {fabric.Adapter}, "ALL_SWITCHES": {fabric.Switch}, "ALL_ROUTERS": {fabric.Router},
	}[name]
}

// ReadPortGroups reads paragraphs from port-group to end-port-group.
func ReadPortGroups(name string, r io.Reader) (PortGroups, error) {
	groups := PortGroups{byName: map[string]*portGroup{}}
	s := source{name: name, maxLines: maxPortGroupLines}
	var open *portGroup
	err := s.each(r, func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		word, value, _ := strings.Cut(line, ":")
		switch keyword := strings.ToLower(strings.TrimSpace(word)); {
		case keyword == "":
		case open == nil && keyword == "port-group":
			open = &portGroup{line: s.line}
		case open == nil:
			return fmt.Errorf("%.40q is outside any group: want port-group, or # before a comment", line)
		case keyword == "end-port-group":
			closed := open
			open = nil
			return groups.add(closed)
		default:
			return open.read(keyword, strings.Trim(value, " \t\""))
		}
		return nil
	})
	if err == nil && open != nil {
		err = s.errorAt(s.line, "the group that starts on line %d has no end-port-group: is the file cut short?", open.line)
	}
	if err != nil {
		return PortGroups{}, err
	}
	return groups, nil
}

func (p PortGroups) add(g *portGroup) error {
	switch earlier := p.byName[g.name]; {
	case g.name == "" || !g.hasRule:
		return fmt.Errorf("the group that starts on line %d needs a name and a rule", g.line)
	case earlier != nil:
		return fmt.Errorf("group %.40q is already defined on line %d", g.name, earlier.line)
	case predefinedGroup(g.name) != nil:
		return fmt.Errorf("group %s is predefined: choose another name", g.name)
	}
	p.byName[g.name] = g
	return nil
}

func (g *portGroup) read(keyword, value string) error {
	if keyword == "use" {
		return nil
	}
	g.hasRule = g.hasRule || keyword != "name"
	list := strings.Split(strings.Join(strings.Fields(value), ""), ",")
	switch keyword {
	case "name":
		g.name = value
	case "port-guid", "port-guid-range":
		return g.addGUIDs(list)
	case "port-name":
		return g.addHosts(value)
	case "port-regexp":
		return g.addPattern(value)
	case "union-rule":
		g.with = append(g.with, list...)
	case "subtract-rule":
		if len(list) != 2 || g.without != "" || list[1] == "" {
			return errors.New("want one subtract-rule in a group, with two names")
		}
		g.with, g.without = append(g.with, list[0]), list[1]
	default:
		return fmt.Errorf("%.40q is not a qualifier: want name, use, port-guid, port-guid-range, port-name, port-regexp, union-rule, subtract-rule or end-port-group", keyword)
	}
	return nil
}

var (
	groupGUIDs  = regexp.MustCompile(`^(\w+)(?:-(\w+)|([@/][\d/-]+))?$`)
	groupHost   = regexp.MustCompile(`(?i)^\s*hostname\s*=\s*([^\s;]+)(?:[\s;]+(?:(port)\s*=\s*\d+|hca_idx\s*=\s*(\d+)))*[\s;]*$`)
	patternPort = regexp.MustCompile(`:\d+$`)
)

func (g *portGroup) addGUIDs(list []string) error {
	for _, text := range list {
		m := groupGUIDs.FindStringSubmatch(text)
		if m == nil {
			return fmt.Errorf("%.40q is not a GUID or a range: want one such as 0x283, 0x283@2-5 or 0x283-0x289", text)
		}
		first, err := parseListedGUID(m[1])
		last := first
		if err == nil && m[2] != "" {
			last, err = parseListedGUID(m[2])
		}
		if err != nil {
			return err
		}
		if last < first {
			return fmt.Errorf("the range %s runs backwards", text)
		}
		g.GUIDs, g.somePorts = append(g.GUIDs, [2]uint64{uint64(first), uint64(last)}), g.somePorts || m[3] != ""
	}
	return nil
}

func (g *portGroup) addHosts(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		m := groupHost.FindStringSubmatch(text)
		if m == nil {
			return fmt.Errorf("%.40q is not a host: want hostname=NAME, and perhaps port=N and hca_idx=N", text)
		}
		adapter := `(?: |$)`
		if m[3] != "" {
			adapter = ` HCA-` + m[3] + `$`
		}
		g.somePorts = g.somePorts || m[2] != ""
		if err := g.addPattern(`^` + regexp.QuoteMeta(m[1]) + adapter); err != nil {
			return err
		}
	}
	return nil
}

func (g *portGroup) addPattern(text string) error {
	pattern, err := regexp.Compile(patternPort.ReplaceAllString(text, ""))
	if err != nil || pattern.String() == "" {
		return fmt.Errorf("%.60q is not a regular expression: want one such as spine.*", text)
	}
	g.Descriptions, g.somePorts = append(g.Descriptions, pattern), g.somePorts || patternPort.MatchString(text)
	return nil
}

func (p PortGroups) has(name string) bool {
	return p.byName[name] != nil || predefinedGroup(name) != nil
}

// An expansion turns names into groups. Its count also ends a definition that contains itself.
type expansion struct {
	PortGroups
	reached int
}

func (e *expansion) group(name string, subtracted bool) (*fabric.NodeGroup, error) {
	e.reached++
	defined := e.byName[name]
	switch {
	case e.reached > maxGroupsReached:
		return nil, fmt.Errorf("group %.40q contains itself, or the list reaches more than %d groups, which is the limit", name, maxGroupsReached)
	case !e.has(name):
		return nil, fmt.Errorf("no port group is called %.40q", name)
	case defined == nil:
		return &fabric.NodeGroup{Types: predefinedGroup(name)}, nil
	case subtracted && defined.somePorts:
		return nil, fmt.Errorf("group %.40q has only some ports of its nodes, and only whole nodes can be subtracted", name)
	}
	g := defined.NodeGroup
	for _, part := range defined.with {
		other, err := e.group(part, subtracted)
		if err != nil {
			return nil, err
		}
		g.With = append(g.With, other)
	}
	var err error
	if defined.without != "" {
		g.Without, err = e.group(defined.without, true)
	}
	return &g, err
}
