package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const maxStaticGroups = int(fabric.LastMLID-fabric.FirstMLID) + 1

// groupFlags are the flags of a broadcast group or of an mgid, as numbered in the file.
type groupFlags struct {
	values map[string]uint64
	scopes []uint8 // a group is made in each
}

func groupFlagRange(name string) (least, most uint64, ok bool) {
	bounds, ok := map[string][2]uint64{
		"mtu": {1, 5}, "rate": {2, 24}, "sl": {0, 15}, "scope": {1, 15},
		"q_key": {0, 1<<32 - 1}, "tclass": {0, 255}, "flowlabel": {0, 1<<20 - 1},
	}[strings.ToLower(name)]
	return bounds[0], bounds[1], ok
}

// isGroupFlag also claims a mistyped flag, which its number tells from a member.
func isGroupFlag(i item) bool {
	_, _, known := groupFlagRange(i.name)
	return known || startsWithDigit(i.value)
}

// read takes one flag. Others is what else could have stood in its place.
func (f *groupFlags) read(flag item, others string) error {
	name := strings.ToLower(flag.name)
	least, most, known := groupFlagRange(name)
	if !known {
		return fmt.Errorf("%.40q is not a flag: want %smtu, rate, sl, scope, Q_Key, TClass or FlowLabel", flag.name, others)
	}
	value, err := parseNumber(flag.value, 32)
	earlier, repeated := f.values[name]
	switch {
	case err != nil || value < least || value > most:
		hint := map[string]string{"mtu": " (4 is 2048 bytes, 5 is 4096)", "rate": " (3 is 10 Gb/s, 16 is 100)"}[name]
		return fmt.Errorf("%s is %.40q: want %d to %d%s", flag.name, flag.value, least, most, hint)
	case name == "scope":
		if !slices.Contains(f.scopes, uint8(value)) {
			f.scopes = append(f.scopes, uint8(value))
		}
	case repeated && earlier != value:
		return fmt.Errorf("%s is %d here, but was %d earlier", flag.name, value, earlier)
	case f.values == nil:
		f.values = map[string]uint64{name: value}
	default:
		f.values[name] = value
	}
	return nil
}

// parameters returns the group's values in each of its scopes. There is always one.
func (f *groupFlags) parameters() []fabric.GroupParameters {
	all := slices.Repeat([]fabric.GroupParameters{{
		MTU: mtuOfCode(f.values["mtu"]), Rate: rateOfCode(f.values["rate"]), SL: uint8(f.values["sl"]),
		QKey: uint32(f.values["q_key"]), TrafficClass: uint8(f.values["tclass"]), FlowLabel: uint32(f.values["flowlabel"]),
	}}, max(1, len(f.scopes)))
	for i, scope := range f.scopes {
		all[i].Scope = scope
	}
	return all
}

// applyFlags gives the partition its broadcast group's values, and a static group for each further scope.
func (d *draftPartition) applyFlags() {
	all := d.flags.parameters()
	d.Multicast = all[0]
	for _, parameters := range all[1:] {
		if mgid := fabric.BroadcastGID(d.Key, parameters.Scope); d.IPoIB && !d.mgids[mgid] {
			d.mgids[mgid], d.Groups = true, append(d.Groups, fabric.StaticGroup{MGID: mgid, GroupParameters: parameters})
		}
	}
}

func (p *partitionReader) addGroup(address string, items []item) error {
	mgid, err := fabric.ParseGID(address)
	if err != nil || !mgid.IsMulticast() {
		return fmt.Errorf("%.60q is not a multicast GID: want one such as ff12:401b::1", address)
	}
	var flags groupFlags
	for _, flag := range items {
		if err := flags.read(flag, ""); err != nil {
			return err
		}
	}
	for _, parameters := range flags.parameters() {
		g := fabric.StaticGroup{MGID: mgid, GroupParameters: parameters}
		if err := p.open.checkIPGroup(g); err != nil {
			return err
		}
		p.groups++
		if p.groups > maxStaticGroups {
			return fmt.Errorf("the file has more than %d groups, which is the number of multicast LIDs", maxStaticGroups)
		}
		// The address in use has the scope and, for IP, the P_Key written into it.
		actual := (&fabric.Partition{Key: p.open.Key, Groups: []fabric.StaticGroup{g}}).StaticGroups()[0].MGID
		if owner, taken := p.byMGID[actual]; taken && owner != p.open.Key {
			return fmt.Errorf("group %v is already in partition %v", actual, owner)
		}
		p.byMGID[actual] = p.open.Key
		if !p.open.mgids[actual] {
			p.open.mgids[actual], p.open.Groups = true, append(p.open.Groups, g)
		}
	}
	return nil
}

// checkIPGroup refuses a group that no IPoIB interface could join.
func (d *draftPartition) checkIPGroup(g fabric.StaticGroup) error {
	key, isIP := g.MGID.IPoIBPartition()
	mtu, rate := cmp.Or(d.Multicast.MTU, fabric.DefaultGroupMTU), cmp.Or(d.Multicast.Rate, fabric.DefaultGroupRate)
	switch {
	case !isIP:
	case key != 0 && key != d.Key:
		return fmt.Errorf("group %v has P_Key %v in its address, but is in partition %v", g.MGID, key, d.Key)
	case d.IPoIB && (cmp.Or(g.MTU, mtu) != mtu || cmp.Or(g.Rate, rate) != rate):
		return fmt.Errorf("IP group %v must have the MTU and rate of its broadcast group: %d bytes and %g Gb/s", g.MGID, mtu, rate)
	}
	return nil
}
