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
	numeral  = regexp.MustCompile(`^\+?(?i:0x.*|[0-9]+|[0-9a-f]{16})$`)
)

func portSets() map[string]fabric.PortSet {
	return map[string]fabric.PortSet{
		"ALL": fabric.AllPorts, "ALL_CAS": fabric.AllAdapters, "ALL_SWITCHES": fabric.AllSwitches,
		"ALL_ROUTERS": fabric.AllRouters, "SELF": fabric.ManagerPort, "MANAGEMENT_ALLOWED": fabric.ManagementPorts,
	}
}

func (p *partitionReader) addMember(i item) error {
	if keyword, ok := abbreviated(i.name, "NONE", "ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"); ok {
		i.name = keyword
	}
	if i.is("NONE") {
		return nil
	}
	if i.is("ALL_VCAS") {
		p.note("ALL_VCAS matches no port: it is NVIDIA's word for virtual ports, which Heddle does not manage")
		return nil
	}
	m, err := parseMember(i.name)
	m.Full, m.Index0Rank = p.open.defaultFull, p.open.index0Rank
	if err == nil && i.hasValue {
		m.Full, err = parseMembership(i.value)
	}
	switch {
	case err != nil && p.line != p.open.line && (strings.Contains(i.name+i.value, ":") || startsWithDigit(i.value)):
		return fmt.Errorf("%w (does the entry on line %d lack its semicolon?)", err, p.open.line)
	case err != nil:
		return err
	case p.members == maxPartitionMembers:
		return fmt.Errorf("the file has more than %d members, which is the limit", maxPartitionMembers)
	}
	p.members++
	p.open.mention(m)
	return nil
}

// mention puts m last, where it outranks the rest. An earlier mention stays only for its claim to index 0, which displaced others.
func (d *draftPartition) mention(m fabric.Member) {
	if at, listed := d.position[m.Selector()]; listed && d.Members[at].Index0Rank <= m.Index0Rank {
		d.Members[at] = fabric.Member{}
	}
	d.position[m.Selector()], d.Members = len(d.Members), append(d.Members, m)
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
	switch membership, known := abbreviated(strings.ToLower(word), "full", "both", "limited"); {
	case membership == "limited":
		return false, nil
	case known && word == strings.ToLower(word):
		return true, nil
	case known:
		return false, fmt.Errorf("OpenSM takes %q for limited, for its letter case: write %s or limited", word, membership)
	}
	return false, fmt.Errorf("%.40q is not a membership: want full, limited or both", word)
}
