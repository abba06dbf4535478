// Package hostlist reads Slurm's lists of host names, such as rack[1-2]node[01-08,12],login.
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// The limits of one list.
const (
	MaxNames      = 1 << 16 // above the LIDs of a subnet
	MaxNameLength = 256
	maxDigits     = 18
)

var errTooMany = fmt.Errorf("it has more than %d names", MaxNames)

// Split cuts a list at the commas, semicolons and spaces that are outside brackets. No item is empty.
func Split(list string) (items []string) {
	start, bracketed := 0, false
	for i, r := range list + "," {
		switch {
		case r == '[' || r == ']':
			bracketed = r == '['
		case i == len(list) || !bracketed && isSeparator(r):
			if item := strings.TrimLeftFunc(list[start:i], isSeparator); item != "" {
				items = append(items, item)
			}
			start = i
		}
	}
	return items
}

func isSeparator(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }

// Expand returns the names of a list in order, each once. A range's numbers are as wide as its first.
func Expand(list string) (names []string, _ error) {
	seen, room := map[string]bool{}, MaxNames
	for _, item := range Split(list) {
		expanded, err := expandItem(item, room)
		if err != nil {
			return nil, fmt.Errorf("the hostlist %.64q: %w", list, err)
		}
		room -= len(expanded)
		for _, name := range expanded {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names, nil
}

// expandItem counts before it builds, so that a refusal costs nothing.
func expandItem(item string, room int) ([]string, error) {
	parts, err := parse(item)
	if err != nil {
		return nil, err
	}
	count, length := 1, 0
	for _, p := range parts {
		count, length = count*p.count(), length+p.length()
		if count > room {
			return nil, errTooMany
		}
	}
	if length > MaxNameLength {
		return nil, fmt.Errorf("a name has more than %d bytes", MaxNameLength)
	}
	names := []string{""}
	for _, p := range parts {
		names = p.extend(names)
	}
	return names, nil
}

// A part is some text, and the brackets after it if there are any.
type part struct {
	text   string
	ranges []numbers
}

type numbers struct {
	first, last uint64
	width       int
}

func parse(item string) (parts []part, _ error) {
	for item != "" {
		text, rest, opened := strings.Cut(item, "[")
		inside, rest, closed := strings.Cut(rest, "]")
		if opened != closed || strings.Contains(text, "]") || strings.Contains(inside, "[") {
			return nil, errors.New("its brackets do not pair")
		}
		p := part{text: text}
		if opened {
			for field := range strings.SplitSeq(inside, ",") {
				r, err := parseRange(field)
				if err != nil {
					return nil, err
				}
				p.ranges = append(p.ranges, r)
			}
		}
		parts, item = append(parts, p), rest
	}
	return parts, nil
}

func parseRange(field string) (numbers, error) {
	low, high, isRange := strings.Cut(field, "-")
	if !isRange {
		high = low
	}
	low, high = strings.TrimSpace(low), strings.TrimSpace(high)
	first, badFirst := strconv.ParseUint(low, 10, 64)
	last, badLast := strconv.ParseUint(high, 10, 64)
	switch {
	case badFirst != nil || badLast != nil || max(len(low), len(high)) > maxDigits:
		return numbers{}, fmt.Errorf("%.40q is not a number of up to %d digits, or a range such as 01-08", field, maxDigits)
	case first > last:
		return numbers{}, fmt.Errorf("the range %s-%s runs backwards", low, high)
	case last-first >= MaxNames:
		return numbers{}, errTooMany
	}
	return numbers{first, last, len(low)}, nil
}

func (p part) count() (count int) {
	for _, r := range p.ranges {
		count += int(r.last-r.first) + 1
	}
	return max(count, 1)
}

// length returns the most that the part adds to a name.
func (p part) length() int {
	digits := 0
	for _, r := range p.ranges {
		digits = max(digits, r.width, len(strconv.FormatUint(r.last, 10)))
	}
	return len(p.text) + digits
}

func (p part) extend(prefixes []string) (names []string) {
	for _, prefix := range prefixes {
		if p.ranges == nil {
			names = append(names, prefix+p.text)
		}
		for _, r := range p.ranges {
			for n := r.first; n <= r.last; n++ {
				names = append(names, fmt.Sprintf("%s%s%0*d", prefix, p.text, r.width, n))
			}
		}
	}
	return names
}
