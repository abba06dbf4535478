package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

// portFlags are the settings of serve that are written to every port.
func portFlags(f *pflag.FlagSet, s *engine.Settings) {
	f.Uint8Var(&s.MaxVLs, "max-vls", s.MaxVLs, "use at most `N` data VLs on a link: 1, 2, 4, 8 or 15")
	f.BoolVar(&s.ResetLinks, "reset-links", s.ResetLinks, "restart Active links, one at a time, that lack their MTU or VLs")
	f.BoolVar(&s.KeepLinkLimits, "keep-link-limits", s.KeepLinkLimits, "leave each port's enabled speeds and widths as they are")
	f.Var(parsedFlag(&s.LinkSpeeds, parseSpeeds, "string", ""), "link-speeds", "enable only SDR and these `SPEEDS`, such as DDR,QDR,FDR (default: all)")
	f.Var(parsedFlag(&s.LinkWidths, parseWidths, "string", ""), "link-widths", "enable only these `WIDTHS`, such as 1x,4x (default: all)")

	t := &s.Timers
	f.Uint8Var(&t.SubnetTimeout, "subnet-timeout", t.SubnetTimeout, "SubnetTimeOut, and the packet lifetime of paths: 4.096 µs × 2^`N`")
	f.Uint8Var(&t.SwitchLifetime, "switch-lifetime", t.SwitchLifetime, "a packet may stay in a switch for 4.096 µs × 2^`N`; from 20, for ever")
	f.Uint8Var(&t.HOQLife, "hoq-life", t.HOQLife, "and at the head of a queue for 4.096 µs × 2^`N`")
	f.Uint8Var(&t.LeafHOQLife, "leaf-hoq-life", t.LeafHOQLife, "the same `N` for a port that faces a CA or a router")
	f.Uint8Var(&t.VLStallCount, "vl-stall-count", t.VLStallCount, "a VL is stalled once `N` packets in a row have outlived that")
	f.Uint8Var(&t.LeafVLStallCount, "leaf-vl-stall-count", t.LeafVLStallCount, "the same `N` for a port that faces a CA or a router")
	f.Uint8Var(&t.PhyErrorThreshold, "phy-error-threshold", t.PhyErrorThreshold, "a port sends a trap past `N` physical errors")
	f.Uint8Var(&t.OverrunThreshold, "overrun-threshold", t.OverrunThreshold, "a port sends a trap past `N` buffer overruns")
}

// parseEach reads a list.
func parseEach[T any](text string, parse func(string) (T, error)) (all []T, _ error) {
	for _, item := range listItems(text) {
		one, err := parse(item)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

func parseSpeeds(text string) ([]fabric.Speed, error) { return parseEach(text, parseSpeed) }
func parseWidths(text string) ([]uint8, error)        { return parseEach(text, parseWidth) }

func parseSpeed(text string) (fabric.Speed, error) {
	speed, ok := fabric.ParseSpeed(text)
	if !ok {
		return 0, fmt.Errorf("%.40q is not one of SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR", text)
	}
	return speed, nil
}

func parseWidth(text string) (uint8, error) {
	lanes, err := strconv.ParseUint(strings.Trim(text, "xX"), 10, 8)
	if err != nil || !slices.Contains([]uint64{1, 2, 4, 8, 12}, lanes) {
		return 0, fmt.Errorf("%.40q is not one of 1x, 2x, 4x, 8x, 12x", text)
	}
	return uint8(lanes), nil
}
