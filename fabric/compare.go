package fabric

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/heddle-sm/heddle/routing"
)

// A Difference is how one snapshot became another.
type Difference struct {
	// Events have no time. Those of nodes, links, speeds and LIDs come first, and
	// then an IntentChanged for each partition and drain that differs.
	Events           []Event
	RoutesMoved      int // LFT entries that lead to another port
	SwitchesRerouted int // that have such an entry
}

// IsEmpty reports whether nothing differs.
func (d Difference) IsEmpty() bool { return len(d.Events) == 0 && d.RoutesMoved == 0 }

// Compare tells two snapshots apart. Partitions and drains are compared only if
// both have an Intent, because only a master knows what was in force.
func Compare(old, now *Snapshot) Difference {
	d := Difference{Events: Changes(old.Topology, now.Topology)}
	if old.Intent != nil && now.Intent != nil {
		d.comparePartitions(old.Intent.Partitions, now.Intent.Partitions)
		d.compareDrains(old.Intent.Drains, now.Intent.Drains)
	}
	for guid, table := range now.Tables {
		if moved := entriesMoved(old.Tables[guid], table); moved > 0 {
			d.RoutesMoved += moved
			d.SwitchesRerouted++
		}
	}
	return d
}

// RoutesMoved counts the LFT entries that lead to another port. A route that
// only one side has did not move.
func RoutesMoved(before, after routing.Tables) (moved int) {
	for guid, table := range after {
		moved += entriesMoved(before[guid], table)
	}
	return moved
}

func entriesMoved(before, after *routing.Table) (moved int) {
	for index := range after.ChangedBlocks(before) {
		was := before.Block(index)
		for i, port := range after.Block(index) {
			if port != was[i] && port != routing.NoRoute && was[i] != routing.NoRoute {
				moved++
			}
		}
	}
	return moved
}

// pair calls visit for each key of either list, with nil for the list that lacks it.
func pair[T any, K comparable](old, now []T, key func(*T) K, visit func(was, is *T)) {
	unmatched := make(map[K]*T, len(old))
	for i := range old {
		unmatched[key(&old[i])] = &old[i]
	}
	for i := range now {
		visit(unmatched[key(&now[i])], &now[i])
		delete(unmatched, key(&now[i]))
	}
	for i := range old {
		if unmatched[key(&old[i])] != nil {
			visit(&old[i], nil)
		}
	}
}

func (d *Difference) comparePartitions(old, now []Partition) {
	note := func(p *Partition, what string) {
		name := p.Key.String()
		if p.Name != "" {
			name += " (" + Printable(p.Name) + ")"
		}
		d.Events = append(d.Events, Event{Kind: IntentChanged, Message: "partition " + name + " " + what})
	}
	pair(old, now, func(p *Partition) PKey { return p.Key }, func(was, is *Partition) {
		switch {
		case was == nil:
			note(is, "was created")
		case is == nil:
			note(was, "was deleted")
		default:
			if added, removed := countAbsent(is.Members, was.Members), countAbsent(was.Members, is.Members); added+removed > 0 {
				note(is, fmt.Sprintf("has other members: %d added, %d removed", added, removed))
			}
			if !sameSettings(*was, *is) {
				note(is, "has other settings")
			}
		}
	})
}

func countAbsent(members, from []Member) (absent int) {
	present := make(map[Member]bool, len(from))
	for _, m := range from {
		present[m] = true
	}
	for _, m := range members {
		if !present[m] {
			absent++
		}
	}
	return absent
}

func sameSettings(a, b Partition) bool {
	sameGroups := slices.Equal(a.Groups, b.Groups)
	a.Members, a.Groups, b.Members, b.Groups = nil, nil, nil, nil
	return sameGroups && reflect.DeepEqual(a, b)
}

func (d *Difference) compareDrains(old, now []Drain) {
	note := func(drain *Drain, what string) {
		e := Event{Kind: IntentChanged, Port: drain.Port, Peer: drain.Peer, PortName: Printable(drain.Name)}
		e.Message = e.PortName + " " + what
		if drain.Reason != "" {
			e.Message += " (" + Printable(drain.Reason) + ")"
		}
		d.Events = append(d.Events, e)
	}
	pair(old, now, func(drain *Drain) PortID { return drain.Port }, func(was, is *Drain) {
		switch {
		case is == nil:
			note(was, "is no longer drained")
		case is.Disable && (was == nil || !was.Disable):
			note(is, "is disabled")
		case was == nil:
			note(is, "is drained")
		case was.Reason != is.Reason || !was.Until.Equal(is.Until) || was.Force != is.Force || was.Disable != is.Disable:
			note(is, "is drained on other terms")
		}
	})
}
