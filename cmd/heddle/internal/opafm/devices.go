package opafm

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
	maxRange   = 10_000
	maxPattern = 256
	maxMembers = 1_000_000
)

// definitions are the device groups or the applications, which may include others of their kind.
type definitions struct {
	byName  map[string]*element
	include string
}

func (im *importer) define(section, kind, include string) definitions {
	d := definitions{map[string]*element{}, include}
	for _, list := range im.everywhere(section) {
		im.expect(list, kind)
	}
	for _, e := range im.everywhere(section, kind) {
		name := e.last("Name").value()
		if first := d.byName[name]; first != nil {
			im.fail(e, "%.64q is defined on line %d too", name, first.line)
		}
		d.byName[name] = e
	}
	return d
}

// resolve returns the definitions that the references name or include, each once.
func (im *importer) resolve(d definitions, references []*element) (found []*element) {
	seen := map[*element]bool{}
	for ; len(references) > 0; references = references[1:] {
		switch e := d.byName[references[0].text]; {
		case e == nil:
			im.fail(references[0], "nothing is named %.64q, in that letter case", references[0].text)
		case !seen[e]:
			seen[e], found = true, append(found, e)
			references = append(references, e.all(d.include)...)
		}
	}
	return found
}

// A roster turns device groups into members, as partitions.conf spells them.
type roster struct {
	*importer
	groups definitions
	own    map[*element][]string // of each group that is in use, less those that it includes
	total  int
}

func (r *roster) members(references []*element) (members []string) {
	for _, group := range r.resolve(r.groups, references) {
		if _, done := r.own[group]; !done {
			r.expect(group, "Name", "IncludeGroup", "Select", "NodeType", "NodeGUID", "PortGUID", "SystemImageGUID", "NodeDesc")
			r.own[group] = nil
			for _, selector := range group.children {
				r.own[group] = append(r.own[group], r.selected(selector)...)
			}
		}
		r.total += 1 + len(r.own[group])
		if r.total > maxMembers {
			r.fail(group, "the virtual fabrics have more than %d members, which is the limit", maxMembers)
			return nil
		}
		members = append(members, r.own[group]...)
	}
	return members
}

var portSets = map[string][]string{
	"Select all": {"ALL"}, "Select self": {"SELF"}, "Select allmgmtallowed": {"MANAGEMENT_ALLOWED"}, "Select swe0": {"ALL_SWITCHES"},
	"NodeType fi": {"ALL_CAS"}, "NodeType sw": {"ALL_SWITCHES"},
	"Select hfidirectconnect": {}, // none, where there is a switch
}

var hostAdapter = regexp.MustCompile(`^([a-z][a-z0-9.-]*\d[a-z0-9.-]*) hfi1_\d+$`)

func (r *roster) selected(e *element) []string {
	if set, ok := portSets[e.name+" "+strings.ToLower(e.text)]; ok {
		return set
	}
	switch e.name {
	case "Select", "NodeType":
		r.fail(e, "Heddle has no set of ports like %.64q: list them by PortGUID", e.text)
	case "NodeGUID", "PortGUID":
		if guid := r.number(e, math.MaxUint64); guid != 0 {
			return []string{fabric.GUID(guid).String()}
		}
	case "SystemImageGUID":
		system := fabric.GUID(r.number(e, math.MaxUint64))
		return r.nodes(e, func(n *fabric.Node) bool { return n.System == system })
	case "NodeDesc":
		if host := hostAdapter.FindStringSubmatch(e.text); host != nil && r.Topology == nil {
			r.Note("line %d: %q is taken as every adapter of the host %s", e.line, e.text, host[1])
			return host[1:]
		}
		pattern, err := descriptionPattern(e.text)
		if err != nil {
			r.fail(e, "%w", err)
			return nil
		}
		return r.nodes(e, func(n *fabric.Node) bool { return pattern.MatchString(n.OwnDescription()) })
	}
	return nil
}

func (r *roster) nodes(e *element, matches func(*fabric.Node) bool) (guids []string) {
	if r.Topology == nil {
		r.fail(e, "only the fabric can tell which nodes %.64q is: give --snapshot, with what `opareport -o snapshot` prints", e.text)
		return nil
	}
	for _, n := range r.Topology.Nodes() {
		if matches(n) {
			guids = append(guids, n.GUID.String())
		}
	}
	r.Note("line %d: %.64q matches %d of the snapshot's nodes. One that comes later must be added to the partitions file", e.line, e.text, len(guids))
	return guids
}

var patternPart = regexp.MustCompile(`(?s)\[(\d{1,9})-(\d{1,9})\]|.`)

// descriptionPattern follows opa-fm, where a star at either end matches anything at all.
func descriptionPattern(text string) (*regexp.Regexp, error) {
	const wild = `[\w\s,=.-]`
	if text == "" || len(text) > maxPattern {
		return nil, fmt.Errorf("want 1 to %d bytes", maxPattern)
	}
	var expression strings.Builder
	parts := patternPart.FindAllStringSubmatch(text, -1)
	for i, part := range parts {
		switch {
		case part[0] == "*" && (i == 0 || i == len(parts)-1):
			expression.WriteString(".*")
		case part[0] == "*", part[0] == "?":
			expression.WriteString(wild + part[0])
		case part[0] == ":", part[0] == "[", part[0] == "]":
			return nil, errors.New("want brackets only round a range such as [01-20], and no range of ports: list those by PortGUID")
		case part[1] != "":
			numbers, err := numbersBetween(part[1], part[2])
			if err != nil {
				return nil, err
			}
			expression.WriteString("(?:" + strings.Join(numbers, "|") + ")")
		default:
			expression.WriteString(regexp.QuoteMeta(part[0]))
		}
	}
	return regexp.Compile("^" + expression.String() + "$")
}

// numbersBetween pads each to the length of the first.
func numbersBetween(first, last string) (numbers []string, _ error) {
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	if to < from || to-from >= maxRange {
		return nil, fmt.Errorf("want a range that rises, of at most %d numbers", maxRange)
	}
	for n := from; n <= to; n++ {
		numbers = append(numbers, fmt.Sprintf("%0*d", len(first), n))
	}
	return numbers, nil
}
