package opafm

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const maxGroups = 2 * maxFabrics

var (
	ipv4Groups    = regexp.MustCompile(`(?i)^0xff..401b`)
	ipv4Broadcast = regexp.MustCompile(`(?i)^0xff..401b\w*:0x0*ffffffff$`)
)

// carriesIP reports whether an application may take in IPoIB's broadcast group.
func carriesIP(application *element) bool {
	return slices.ContainsFunc(application.children, func(e *element) bool {
		return e.name == "Select" && strings.EqualFold(e.text, "UnmatchedMGID") || strings.HasPrefix(e.name, "MGID") && ipv4Groups.MatchString(e.text)
	})
}

// A broadcastGroup is a MulticastGroup element that makes IPoIB's.
type broadcastGroup struct {
	fabricName string      // empty for any
	key        fabric.PKey // zero for any
	flags      string
}

func (im *importer) multicastGroups() (groups []broadcastGroup) {
	for _, e := range im.everywhere("Sm", "Multicast", "MulticastGroup") {
		if !im.isOn(e.last("Create")) {
			continue
		}
		if len(groups) == maxGroups {
			im.fail(e, "more than %d are made, which is the limit", maxGroups)
			return nil
		}
		broadcasts := len(e.all("MGID")) == 0
		for _, mgid := range e.all("MGID") {
			if ipv4Broadcast.MatchString(mgid.text) {
				broadcasts = true
			} else {
				im.drop(mgid, "MulticastGroup/MGID", "the first host to join it makes it")
			}
		}
		if broadcasts {
			groups = append(groups, broadcastGroup{e.last("VirtualFabric").value(), im.pkey(e.last("PKey")), im.groupFlags(e)})
		}
	}
	return groups
}

// groupFlags spells a group's values as partitions.conf does.
func (im *importer) groupFlags(group *element) string {
	const mtu2048, mtu4096, rate25, rate100 = 4, 5, 15, 16
	mtu, rate := mtu2048, rate25
	switch e := group.last("MTU"); im.number(e, math.MaxUint16) {
	case 0, 2048:
	case 4096:
		mtu = mtu4096
	default:
		mtu = mtu4096
		im.drop(e, "MulticastGroup/MTU", "the group gets 4096, which is Heddle's largest")
	}
	switch e := group.last("Rate"); strings.ToLower(e.value()) {
	case "", "25g":
	case "100g":
		rate = rate100
	default:
		im.drop(e, "MulticastGroup/Rate", "the group gets 25g")
	}
	if e := group.last("SL"); im.number(e, math.MaxUint8) != 0 {
		im.drop(e, "MulticastGroup/SL", "the group gets SL 0")
	}
	flags := fmt.Sprintf(", ipoib, mtu=%d, rate=%d, TClass=%d", mtu, rate, im.number(group.last("TClass"), math.MaxUint8))
	if key := im.number(group.last("QKey"), math.MaxUint32); key != 0 {
		flags += fmt.Sprintf(", Q_Key=%#x", key)
	}
	return flags
}

// broadcastFlags prefers a group that names the fabric to one that is for any.
func broadcastFlags(f *virtualFabric, groups []broadcastGroup) (flags string) {
	for _, g := range groups {
		if g.key == f.key || g.fabricName != "" && g.fabricName == f.title {
			return g.flags
		}
		if g.key == 0 && g.fabricName == "" {
			flags = g.flags
		}
	}
	return flags
}
