package files

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	hostName = regexp.MustCompile(`^\w[\w.-]{0,63}$`)
	numeral  = regexp.MustCompile(`^(?i:0x.*|[0-9]+|[0-9a-f]{16})$`)
)

func portSets() map[string]fabric.PortSet {
	return map[string]fabric.PortSet{
		"ALL": fabric.AllPorts, "ALL_CAS": fabric.AllAdapters, "ALL_SWITCHES": fabric.AllSwitches,
		"ALL_ROUTERS": fabric.AllRouters, "SELF": fabric.ManagerPort,
	}
}

func (p *partitionReader) addMember(i item) error {
	if i.is("NONE") {
		return nil
	}
	m, err := parseMember(i.name)
	full := p.defaultFull
	if err == nil && i.hasValue {
		full, err = parseMembership(i.value)
	}
	switch {
	case err != nil && p.line != p.openedAt && (strings.Contains(i.name+i.value, ":") || startsWithDigit(i.value)):
		return fmt.Errorf("%w (does the entry on line %d lack its semicolon?)", err, p.openedAt)
	case err != nil:
		return err
	case !full && p.open.alreadyFull(m):
		return fmt.Errorf("%.40s cannot be limited after a set that makes it full: list the full members instead of the set", i.name)
	}
	position, listed := p.open.position[m]
	if !listed {
		p.members++
		if p.members > maxPartitionMembers {
			return fmt.Errorf("the file has more than %d members, which is the limit", maxPartitionMembers)
		}
		position = len(p.open.Members)
		p.open.position[m], p.open.Members = position, append(p.open.Members, m)
	}
	p.open.Members[position].Full = full // as in OpenSM, the last mention counts
	return nil
}

// alreadyFull reports whether m would be an exception to a set of full members.
// OpenSM honours one. A Partition cannot express it, and must not grant more.
func (d *draftPartition) alreadyFull(m fabric.Member) bool {
	isFull := func(set fabric.PortSet) bool {
		position, listed := d.position[fabric.Member{Set: set}]
		return listed && d.Members[position].Full
	}
	switch {
	case m.Set == fabric.AllPorts, m.Set == fabric.ManagerPort && d.Key == fabric.DefaultPartition:
		return false
	case m.Set == "", m.Set == fabric.ManagerPort:
		return isFull(fabric.AllPorts) || isFull(fabric.AllAdapters)
	}
	return isFull(fabric.AllPorts)
}

func parseMember(word string) (fabric.Member, error) {
	if numeral.MatchString(word) {
		guid, err := parseNumber(word, 64)
		if err != nil || guid == 0 {
			return fabric.Member{}, fmt.Errorf("%.40q is not a GUID: want one such as 0x0002c90300100001", word)
		}
		return fabric.Member{GUID: fabric.GUID(guid)}, nil
	}
	if !hostName.MatchString(word) {
		return fabric.Member{}, fmt.Errorf("%.40q is not a member: want a GUID, a host name, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF, with commas between", word)
	}
	upper := strings.ToUpper(word)
	if set, ok := portSets()[upper]; ok {
		return fabric.Member{Set: set}, nil
	}
	if isMistypedKeyword(word, upper) {
		return fabric.Member{}, fmt.Errorf("%q is not a set of ports: want ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF, or a host's name in lower case", word)
	}
	if _, err := parseMembership(word); err == nil {
		return fabric.Member{}, fmt.Errorf("%q is not a member: write MEMBER=%s", word, word)
	}
	return fabric.Member{Host: word}, nil
}

// isMistypedKeyword keeps a slip from passing for the name of a host that never appears.
func isMistypedKeyword(word, upper string) bool {
	if strings.HasPrefix(upper, "ALL_") || strings.HasPrefix(upper, "ALL-") {
		return true
	}
	for keyword := range portSets() {
		if word == upper && !strings.ContainsAny(word, "0123456789") && levenshtein.ComputeDistance(word, keyword) <= 2 {
			return true
		}
	}
	return false
}

// parseMembership takes "both" as full, which allows all that the two keys together would.
func parseMembership(word string) (full bool, _ error) {
	switch strings.ToLower(word) {
	case "full", "both":
		return true, nil
	case "limited", "limit", "limi", "lim": // OpenSM's own example abbreviates it
		return false, nil
	}
	return false, fmt.Errorf("%.40q is not a membership: want full, limited or both", word)
}
