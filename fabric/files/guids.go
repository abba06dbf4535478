package files

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/heddle-sm/heddle/fabric"
)

const maxGUIDLines = 1_000_000

// ReadGUIDs reads one of OpenSM's lists, such as its root_guid_file. Each line
// starts with one or more GUIDs, and what follows them is a comment. The order is
// kept, and a GUID that is repeated counts once.
func ReadGUIDs(name string, r io.Reader) ([]fabric.GUID, error) {
	list, err := readList(name, r, nil)
	return list.GUIDs, err
}

// A NodeList is a list of GUIDs that may also name port groups.
type NodeList struct {
	GUIDs []fabric.GUID
	Group *fabric.NodeGroup // all that it names, or nil
}

// ReadList is ReadGUIDs for a file in which a line may be the name of one of the groups.
func (p PortGroups) ReadList(name string, r io.Reader) (NodeList, error) {
	return readList(name, r, &expansion{PortGroups: p})
}

func readList(name string, r io.Reader, groups *expansion) (NodeList, error) {
	var (
		guids []fabric.GUID
		named []*fabric.NodeGroup
	)
	seen := map[fabric.GUID]bool{}
	s := source{name: name, maxLines: maxGUIDLines}
	err := s.each(r, func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		if word := strings.TrimSpace(line); groups != nil && groups.has(word) {
			group, err := groups.group(word, false)
			named = append(named, group)
			return err
		}
		for i, field := range strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }) {
			guid, err := parseListedGUID(field)
			switch {
			case err != nil && i == 0 && groups != nil && !startsWithDigit(field):
				return fmt.Errorf("%w; nor is it one of the port-groups", err)
			case err != nil && i == 0:
				return err
			case err != nil:
				return nil
			case len(guids) == maxGUIDLines:
				return fmt.Errorf("the file has more than %d GUIDs, which is the limit", maxGUIDLines)
			case !seen[guid]:
				guids, seen[guid] = append(guids, guid), true
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return NodeList{}, err
	case len(named) > 0:
		return NodeList{guids, &fabric.NodeGroup{With: named}}, nil
	case len(guids) == 0:
		return NodeList{}, s.errorAt(0, "no GUID is listed: want one on each line, such as 0x0002c90300100000")
	}
	return NodeList{GUIDs: guids}, nil
}

// parseListedGUID wants 0x or all 16 digits, because OpenSM reads a bare number as decimal.
func parseListedGUID(field string) (fabric.GUID, error) {
	guid, err := fabric.ParseGUID(field)
	_, prefixed := cutHexPrefix(field)
	switch {
	case err != nil || guid == 0:
		return 0, fmt.Errorf("%.40q is not a GUID: want one such as 0x0002c90300100000, or # before a comment", field)
	case prefixed, strings.Contains(field, ":"), len(field) == 16 && (field[0] == '0' || strings.ContainsAny(field, "abcdefABCDEF")):
		return guid, nil
	}
	return 0, fmt.Errorf("%q could be decimal or hexadecimal: write it in hexadecimal, after 0x", field)
}
