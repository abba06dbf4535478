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
// The function that it returns completes them, once they have been read.
func hostFlags(f *pflag.FlagSet, o *daemon.Options) (settle func()) {
	f.StringVar(&o.PartitionsFile, "partitions", "", "read partitions from this `FILE` in OpenSM's format, and again on SIGHUP")
	f.StringVar(&o.LIDsFile, "lids", "", "give ports that were never met the LIDs in this `FILE`, which is OpenSM's guid2lid")
	f.StringVar(&o.AvoidPortsFile, "avoid-ports", "", "keep routes off the ports in this `FILE`, which has a GUID and a number on each line")
	f.BoolVar(&o.PartitionSLs, "partition-sls", true, "honour sl= in the partitions file; OpenSM does only if qos is TRUE")
	f.StringVar(&o.QoSPolicyFile, "qos-policy", "", "give paths their SL, MTU, rate and lifetime by this `FILE` in OpenSM's format, read again on SIGHUP")
	f.Uint8Var(&o.MaxRateCode, "max-rate-code", 0, "put no rate `CODE` above this in path and multicast records, for old drivers: 16 is 100 Gb/s, and 0 no limit")
	share := f.Bool("share-solicited-node-mlid", true, "give all of a partition's IPv6 solicited-node groups one multicast LID")
	vlFlags(f, &o.QoS, "", "")
	own := [...]fabric.QoS{{}, {}, {}}
	vlFlags(f, &own[0], "ca-", "for CAs, ")
	vlFlags(f, &own[1], "router-", "for routers, ")
	vlFlags(f, &own[2], "port0-", "for a switch's enhanced port 0, ")
	return func() {
		o.SeparateSolicitedNodes = !*share
		for i, into := range []**fabric.QoS{&o.QoS.CAs, &o.QoS.Routers, &o.QoS.Port0} {
			if len(own[i].SLToVL) > 0 || own[i].Arbitrates() {
				*into = &own[i]
			}
		}
	}
}

func vlFlags(f *pflag.FlagSet, q *fabric.QoS, prefix, whose string) {
	f.Var(parsedFlag(&q.SLToVL, parseVLs, "string", ""), prefix+"sl-to-vl", whose+"the `VLS` of the 16 SLs, as 0,1,2,...; 15 drops an SL")
	f.Var(parsedFlag(&q.High, parseTurns, "string", ""), prefix+"vl-arbitration-high", whose+"the high-priority `TURNS`, as VL:WEIGHT,...")
	f.Var(parsedFlag(&q.Low, parseTurns, "string", ""), prefix+"vl-arbitration-low", whose+"the low-priority `TURNS`")
	f.Uint8Var(&q.HighLimit, prefix+"vl-high-limit", 0, whose+"send a low-priority packet after `N` times 4 KiB of high priority; 255 never does")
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
