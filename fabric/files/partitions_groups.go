package files

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/heddle-sm/heddle/fabric"
)

const maxStaticGroups = int(fabric.LastMLID-fabric.FirstMLID) + 1

// groupFlags are the flags of an entry or of an mgid.
type groupFlags struct {
	fabric.GroupParameters        // with no scope
	scopes                 uint16 // a bit for each
}

// groupFlagNames is in the order in which OpenSM tries them, which decides what `s=1` means.
func groupFlagNames() []string {
	return []string{"mtu", "rate", "scope", "Q_Key", "TClass", "sl", "FlowLabel"}
}

func (f *groupFlags) set(name, text string) error {
	bounds := map[string][2]uint64{
		"mtu": {1, 5}, "rate": {2, 24}, "sl": {0, 15}, "scope": {1, 15},
		"Q_Key": {0, 1<<32 - 1}, "TClass": {0, 255}, "FlowLabel": {0, 1<<20 - 1},
	}[name]
	value, err := parseNumber(text, 32)
	if err != nil || value < bounds[0] || value > bounds[1] {
		hint := map[string]string{"mtu": " (4 is 2048 bytes, 5 is 4096)", "rate": " (3 is 10 Gb/s, 16 is 100)"}[name]
		return fmt.Errorf("%s is %.40q: want %d to %d%s", name, text, bounds[0], bounds[1], hint)
	}
	switch name {
	case "mtu":
		f.MTU = mtuOfCode(value)
	case "rate":
		f.Rate = rateOfCode(value)
	case "sl":
		f.SL = uint8(value)
	case "scope":
		f.scopes |= 1 << value
	case "Q_Key":
		f.QKey = uint32(value)
	case "TClass":
		f.TrafficClass = uint8(value)
	case "FlowLabel":
		f.FlowLabel = uint32(value)
	}
	return nil
}

// withDefaults fills in what an IP group gets for nothing.
func withDefaults(g fabric.GroupParameters) fabric.GroupParameters {
	g.MTU, g.Rate = cmp.Or(g.MTU, fabric.DefaultGroupMTU), cmp.Or(g.Rate, fabric.DefaultGroupRate)
	g.QKey = cmp.Or(g.QKey, fabric.IPoIBQKey)
	return g
}

// addBroadcast makes the group of an entry that has ipoib. The first to define a group decides its values.
func (p *partitionReader) addBroadcast() {
	d, given := p.open.draftPartition, p.open.flags.GroupParameters
	mgid := fabric.BroadcastGID(d.Key, fabric.LinkLocalScope)
	if p.open.flags.scopes&^(1<<fabric.LinkLocalScope) != 0 {
		p.note("the broadcast group stays in scope 2, as in OpenSM: scope= counts only for mgid lines")
	}
	if earlier, made := p.byMGID[mgid]; !made {
		d.IPoIB, d.Multicast, p.byMGID[mgid] = true, given, madeGroup{d.Key, withDefaults(given)}
	} else if given != (fabric.GroupParameters{}) && withDefaults(given) != earlier.values {
		p.note("the broadcast group of %v keeps the values that it was first given, as in OpenSM", d.Key)
	}
}

// A madeGroup is one that an earlier line has defined.
type madeGroup struct {
	owner  fabric.PKey
	values fabric.GroupParameters
}

// addGroup reads an mgid and the rest of its line.
func (p *partitionReader) addGroup(address string, items []item) error {
	mgid, err := fabric.ParseGID(address)
	if err != nil || !mgid.IsMulticast() {
		return fmt.Errorf("%.60q is not a multicast GID: want one such as ff12:401b::1", address)
	}
	flags := p.open.flags
	flags.TrafficClass = 0 // the one value that a group does not take from its entry
	for _, flag := range items {
		name, err := flagNamed(flag.name, groupFlagNames())
		if err != nil {
			return fmt.Errorf("%w; an mgid takes the rest of its line", err)
		}
		if err := flags.set(name, flag.value); err != nil {
			return err
		}
	}
	if _, isIP := mgid.IPoIBPartition(); isIP {
		if err := p.open.checkIPGroup(mgid, flags.GroupParameters); err != nil {
			return err
		}
		binary.BigEndian.PutUint16(mgid[4:], uint16(p.open.Key|fabric.FullMember))
		flags.GroupParameters = withDefaults(flags.GroupParameters)
	} else if mgid[1]&0xE0 != 0 {
		return fmt.Errorf("group %v has reserved flags, and OpenSM leaves it out: want one that starts with ff0 or ff1", mgid)
	}
	if earlier, made := p.byMGID[mgid]; made && earlier.owner == p.open.Key {
		p.note("group %v keeps the values that it was first given, as in OpenSM", mgid)
		return nil
	} else if made {
		return fmt.Errorf("group %v is already in partition %v", mgid, earlier.owner)
	}
	if flags.scopes == 0 && mgid.Scope() != fabric.LinkLocalScope {
		p.note("group %v moves to scope 2, as in OpenSM: add scope=%d to keep its address", mgid, mgid.Scope())
	}
	for scopes := cmp.Or(flags.scopes, 1<<fabric.LinkLocalScope); scopes != 0; scopes &= scopes - 1 {
		mgid[1] = mgid[1]&0xF0 | uint8(bits.TrailingZeros16(scopes))
		if err := p.makeGroup(fabric.StaticGroup{MGID: mgid, GroupParameters: flags.GroupParameters}); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitionReader) makeGroup(g fabric.StaticGroup) error {
	switch earlier, made := p.byMGID[g.MGID]; {
	case made && earlier.owner != p.open.Key:
		return fmt.Errorf("group %v is already in partition %v", g.MGID, earlier.owner)
	case made:
	case p.lacksBroadcast(g.MGID):
		p.note("IP group %v is left out, as in OpenSM: no broadcast group of its scope comes before it", g.MGID)
	case len(p.byMGID) >= maxStaticGroups:
		return fmt.Errorf("the file has more than %d groups, which is the number of multicast LIDs", maxStaticGroups)
	default:
		p.byMGID[g.MGID], p.open.Groups = madeGroup{p.open.Key, g.GroupParameters}, append(p.open.Groups, g)
	}
	return nil
}

func (p *partitionReader) lacksBroadcast(mgid fabric.GID) bool {
	key, isIP := mgid.IPoIBPartition()
	broadcast := fabric.BroadcastGID(key, mgid.Scope())
	_, made := p.byMGID[broadcast]
	return isIP && mgid != broadcast && !made
}

// checkIPGroup refuses a group that OpenSM would leave out.
func (e *entry) checkIPGroup(mgid fabric.GID, given fabric.GroupParameters) error {
	key := fabric.PKey(binary.BigEndian.Uint16(mgid[4:]))
	group, partition := withDefaults(given), withDefaults(e.flags.GroupParameters)
	switch {
	case key != 0 && key != e.Key|fabric.FullMember && mgid != fabric.BroadcastGID(fabric.DefaultPartition, fabric.LinkLocalScope):
		return fmt.Errorf("group %v has P_Key %v in its address: want %v, or 0", mgid, key, e.Key|fabric.FullMember)
	case group.MTU != partition.MTU || group.Rate != partition.Rate:
		return fmt.Errorf("IP group %v must have the MTU and rate of its broadcast group: %d bytes and %g Gb/s", mgid, partition.MTU, partition.Rate)
	}
	return nil
}

// settleLevel gives paths the SL of the partition's last entry, and leaves the broadcast group its own.
func (p *partitionReader) settleLevel(d *draftPartition) {
	if !d.IPoIB {
		d.Multicast = d.last
		return
	}
	if d.Multicast.SL != d.last.SL {
		p.noteAt(d.lastAt, "paths in %v are on SL %d and its broadcast group on SL %d, as in OpenSM: give each of its entries the same sl=", d.Key, d.last.SL, d.Multicast.SL)
		broadcast := fabric.StaticGroup{MGID: fabric.BroadcastGID(d.Key, fabric.LinkLocalScope), GroupParameters: d.Multicast}
		d.Groups, d.Multicast.SL = append([]fabric.StaticGroup{broadcast}, d.Groups...), d.last.SL
	}
}
