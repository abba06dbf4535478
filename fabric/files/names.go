package files

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const maxNameBytes = 256

var (
	firstField = regexp.MustCompile(`^"?([^\s,;"]*)"?[\s,;]*(.*)$`)
	// A line that starts like this is meant as an entry. Any other is a title or a pasted prompt.
	guidStart  = regexp.MustCompile(`(?i)^"?(?:0x|[0-9a-f]{8}|\d+["\s,;]*$|\d+\s+"|[0-9a-f]{2,4}:[0-9a-f]{2,4}:[0-9a-f]{2,4}:)`)
	quotedName = regexp.MustCompile(`^["“]+(.*?)["”]+[\s,;]*(?:#.*)?$`)
	endComment = regexp.MustCompile(`(?:^|\s)#.*$`)
)

// eachEntry reads a file whose lines start with a GUID, and passes on the rest of each.
func (s *source) eachEntry(r io.Reader, handle func(guid fabric.GUID, rest string) error) error {
	var entries, stray int
	err := s.each(r, func(line string) error {
		if !guidStart.MatchString(line) {
			if stray == 0 && line[0] != '#' {
				stray = s.line
			}
			return nil
		}
		m := firstField.FindStringSubmatch(line)
		guid, err := parseListedGUID(m[1])
		if err != nil {
			return err
		}
		entries++
		return handle(guid, m[2])
	})
	if err == nil && entries == 0 && stray != 0 {
		return s.errorAt(stray, "no line starts with a GUID, such as 0x0002c90300100000")
	}
	return err
}

// ReadNodeNames reads the node name map of OpenSM and infiniband-diags: a node's
// GUID and its name on each line. Of two names for a GUID the first counts, as it does there.
func ReadNodeNames(name string, r io.Reader) (map[fabric.GUID]string, error) {
	names := map[fabric.GUID]string{}
	s := source{name: name, maxLines: maxGUIDLines}
	err := s.eachEntry(r, func(guid fabric.GUID, text string) error {
		if m := quotedName.FindStringSubmatch(text); m != nil {
			text = m[1]
		} else if strings.HasPrefix(text, `"`) {
			return errors.New("the name's quotation mark is not closed at the end of the line")
		} else {
			text = strings.TrimRight(endComment.ReplaceAllString(text, ""), ",;")
		}
		text = strings.TrimSpace(text)
		switch {
		case text == "":
			return fmt.Errorf("%v has no name", guid)
		case len(text) > maxNameBytes:
			return fmt.Errorf("the name has %d bytes: the limit is %d", len(text), maxNameBytes)
		case names[guid] == "":
			names[guid] = text
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}

var lidRange = regexp.MustCompile(`(?i)^(0x[0-9a-f]+|[1-9]\d*)[\s,;]+(0x[0-9a-f]+|[1-9]\d*)[\s,;]*(?:#.*)?$`)

// ReadLIDs reads OpenSM's guid2lid, and returns each port's first LID. A line has
// a port's GUID, then its first and last LID. No two ports may share a LID.
func ReadLIDs(name string, r io.Reader) (map[fabric.GUID]fabric.LID, error) {
	lids, lineOfGUID, lineOfLID := map[fabric.GUID]fabric.LID{}, map[fabric.GUID]int{}, map[uint64]int{}
	s := source{name: name, maxLines: maxGUIDLines}
	err := s.eachEntry(r, func(guid fabric.GUID, text string) error {
		m := lidRange.FindStringSubmatch(text)
		if m == nil {
			return fmt.Errorf("%.40q is not a first and a last LID, such as 0x0004 0x0004", text)
		}
		first, _ := strconv.ParseUint(m[1], 0, 16) // too large a number gives 0xffff, which is not unicast
		last, _ := strconv.ParseUint(m[2], 0, 16)
		switch {
		case !fabric.LID(first).IsUnicast() || !fabric.LID(last).IsUnicast() || last < first:
			return fmt.Errorf("%.20s to %.20s is not a range of unicast LIDs: they run from 0x0001 to 0xbfff", m[1], m[2])
		case lids[guid] == fabric.LID(first):
			return nil
		case lids[guid] != 0:
			return fmt.Errorf("%v has another LID on line %d", guid, lineOfGUID[guid])
		}
		for lid := first; lid <= last; lid++ {
			if lineOfLID[lid] != 0 {
				return fmt.Errorf("LID %#04x belongs to another port on line %d", lid, lineOfLID[lid])
			}
			lineOfLID[lid] = s.line
		}
		lids[guid], lineOfGUID[guid] = fabric.LID(first), s.line
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lids, nil
}
