package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// parseThresholds reads COUNTER=N items. A counter that is not named keeps its default.
func parseThresholds(text string) (fabric.Counts, error) {
	var names []string
	for c := fabric.SymbolErrors; c.IsError(); c++ {
		names = append(names, c.String())
	}
	thresholds := fabric.DefaultErrorThresholds()
	for _, item := range listItems(text) {
		name, number, _ := strings.Cut(item, "=")
		c := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if c < 0 {
			return thresholds, fmt.Errorf("%.64q is not one of %s", name, strings.Join(names, ", "))
		}
		rise, err := strconv.ParseUint(number, 10, 64)
		if err != nil {
			return thresholds, fmt.Errorf("%.64q has no whole number: want %s=10", item, names[c])
		}
		thresholds[c] = rise
	}
	return thresholds, nil
}
