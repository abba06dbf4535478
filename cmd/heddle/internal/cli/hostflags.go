package cli

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
	"github.com/heddle-sm/heddle/fabric"
)

// hostFlags are the settings of serve that hosts feel: partitions, LIDs and VLs.
func hostFlags(f *pflag.FlagSet, o *daemon.Options) {
	f.StringVar(&o.PartitionsFile, "partitions", "", "read partitions from this `FILE` in OpenSM's format, and again on SIGHUP")
	f.StringVar(&o.LIDsFile, "lids", "", "give ports that were never met the LIDs in this `FILE`, which is OpenSM's guid2lid")
	f.Var(parsedFlag(&o.QoS.SLToVL, parseVLs, "string", ""), "sl-to-vl", "the `VLS` of the 16 SLs, as 0,1,2,...; 15 drops an SL (default: the ports' own)")
	f.Var(parsedFlag(&o.QoS.High, parseTurns, "string", ""), "vl-arbitration-high", "the high-priority `TURNS`, as VL:WEIGHT,...")
	f.Var(parsedFlag(&o.QoS.Low, parseTurns, "string", ""), "vl-arbitration-low", "the low-priority `TURNS`")
	f.Uint8Var(&o.QoS.HighLimit, "vl-high-limit", 0, "send a low-priority packet after `N` times 4 KiB of high priority; 255 never does")
}

func listItems(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

func parseVLs(text string) (vls []uint8, _ error) {
	for _, item := range listItems(text) {
		vl, err := strconv.ParseUint(item, 10, 4)
		if err != nil {
			return nil, fmt.Errorf("%q is not a VL from 0 to 15", item)
		}
		vls = append(vls, uint8(vl))
	}
	return vls, nil
}

func parseTurns(text string) (turns []fabric.LaneWeight, _ error) {
	for _, item := range listItems(text) {
		before, after, _ := strings.Cut(item, ":")
		vl, badVL := strconv.ParseUint(before, 10, 4)
		weight, badWeight := strconv.ParseUint(after, 10, 8)
		if badVL != nil || badWeight != nil {
			return nil, fmt.Errorf("%q is not VL:WEIGHT, with a VL to 14 and a weight to 255", item)
		}
		turns = append(turns, fabric.LaneWeight{Lane: uint8(vl), Weight: uint8(weight)})
	}
	return turns, nil
}
