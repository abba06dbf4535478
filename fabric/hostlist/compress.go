package hostlist

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var numbered = regexp.MustCompile(`^(.*\D)(\d{1,9})$`)

// Compress folds names into ranges, as in node[01-04,07]. It gives each once.
func Compress(names []string) string {
	type entry struct {
		prefix, digits string
		number         int
	}
	var entries []entry
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		e := entry{prefix: name}
		if m := numbered.FindStringSubmatch(name); m != nil {
			e.prefix, e.digits = m[1], m[2]
			e.number, _ = strconv.Atoi(e.digits)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(len(a.digits), len(b.digits)), cmp.Compare(a.number, b.number))
	})
	var groups []string
	for len(entries) > 0 {
		head, size := entries[0], 1
		for head.digits != "" && size < len(entries) && entries[size].prefix == head.prefix {
			size++
		}
		var ranges []string
		for i := 0; i < size; i++ {
			first := entries[i]
			// Slurm pads every number of a range to the width of its first.
			for i+1 < size && entries[i+1].digits == fmt.Sprintf("%0*d", len(first.digits), entries[i].number+1) {
				i++
			}
			ranges = append(ranges, first.digits)
			if entries[i] != first {
				ranges[len(ranges)-1] += "-" + entries[i].digits
			}
		}
		entries = entries[size:]
		if size == 1 {
			groups = append(groups, head.prefix+head.digits)
		} else {
			groups = append(groups, head.prefix+"["+strings.Join(ranges, ",")+"]")
		}
	}
	return strings.Join(groups, ",")
}
