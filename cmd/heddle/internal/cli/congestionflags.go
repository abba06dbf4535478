package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/routing"
)

// switchCongestionFlags says which part of a switch's setting each flag gives.
var switchCongestionFlags = map[string]fabric.CongestionParts{
	"cc-victim-ports": fabric.CongestionVictimPorts, "cc-credit-ports": fabric.CongestionCreditPorts,
	"cc-threshold": fabric.CongestionThreshold, "cc-packet-size": fabric.CongestionThreshold,
	"cc-starvation-threshold": fabric.CongestionStarvation, "cc-starvation-delay": fabric.CongestionStarvation,
	"cc-marking-rate": fabric.CongestionMarkingRate,
}

// congestionFlags adds the settings of congestion control. The function that it returns completes them, once they have been read.
func congestionFlags(f *pflag.FlagSet, s *engine.Settings) (settle func() error) {
	cc := new(fabric.CongestionControl)
	sw := &cc.Switch
	on := f.Bool("congestion-control", false, "give switches and CAs the settings that start with cc-")
	key := f.String("cc-key", "", "the `KEY` that protects them (default: none)")
	f.Var(parsedFlag(&sw.VictimPorts, parsePorts, "string", ""), "cc-victim-ports", "the switch `PORTS` that also mark the victims of congestion, such as 1-18,36 or none")
	f.Var(parsedFlag(&sw.CreditPorts, parsePorts, "string", ""), "cc-credit-ports", "the switch `PORTS` that apply credit starvation")
	f.Uint8Var(&sw.Threshold, "cc-threshold", 0, "how soon a switch marks packets: `N` from 0, never, to 15")
	f.Uint8Var(&sw.PacketSize, "cc-packet-size", 0, "mark no packet of fewer than `N` credits")
	f.Uint8Var(&sw.StarvationThreshold, "cc-starvation-threshold", 0, "how soon a switch withholds credits: `N` from 0, never, to 15")
	f.Var(parsedFlag(&sw.StarvationDelay, parseDelay, "string", ""), "cc-starvation-delay", "and by what `DELAY`, as SHIFT:MULTIPLIER")
	f.Uint16Var(&sw.MarkingRate, "cc-marking-rate", 0, "leave `N` packets between marks, on average")
	perSL := f.Bool("cc-per-sl", false, "have a CA slow a whole SL, and not only the QP that was marked")
	f.Var(parsedFlag(&cc.CA, parseSLCongestion, "string", ""), "cc-sls", "how `SLS` move through the table, as SL:TIMER:INCREASE:TRIGGER:MINIMUM,...")
	f.Var(parsedFlag(&cc.Table, parseDelays, "string", ""), "cc-table", "a CA's `DELAYS`, as SHIFT:MULTIPLIER,...")
	return func() error {
		f.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && flag.Value.String() != "" {
				sw.Given |= switchCongestionFlags[flag.Name]
			}
		})
		if !*on {
			return nil
		}
		s.Congestion, cc.CA.PerSL = cc, *perSL
		return parseKey("cc-key", *key, &cc.Key)
	}
}

func parseDelay(text string) (fabric.CongestionDelay, error) {
	return fabric.ParseCongestionDelay(cmp.Or(text, "0:0"))
}

func parseDelays(text string) ([]fabric.CongestionDelay, error) {
	return parseEach(text, fabric.ParseCongestionDelay)
}

func parsePorts(text string) (ports routing.PortMask, _ error) {
	if strings.EqualFold(text, "none") {
		return ports, nil
	}
	for _, item := range listItems(text) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseUint(from, 10, 8)
		last, badLast := strconv.ParseUint(to, 10, 8)
		if badFirst != nil || badLast != nil || first > last {
			return ports, fmt.Errorf("%.40q is not a port or a range of them, such as 1-18", item)
		}
		for port := first; port <= last; port++ {
			ports = ports.With(uint8(port))
		}
	}
	return ports, nil
}

func parseSLCongestion(text string) (ca fabric.CACongestion, _ error) {
	for _, item := range listItems(text) {
		var sl uint8
		var e fabric.SLCongestion
		var rest string
		n, _ := fmt.Sscanf(item, "%d:%d:%d:%d:%d%s", &sl, &e.Timer, &e.Increase, &e.Trigger, &e.Minimum, &rest)
		if n != 5 || int(sl) >= len(ca.SLs) {
			return ca, fmt.Errorf("%.40q is not SL:TIMER:INCREASE:TRIGGER:MINIMUM, with an SL to 15, a timer to 65535 and the rest to 255", item)
		}
		ca.SLs[sl] = e
		ca.Given |= 1 << sl
	}
	return ca, nil
}
