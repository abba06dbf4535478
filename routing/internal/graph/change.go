package graph

import "slices"

// A Change relates a network to an earlier one.
type Change struct {
	Old, New  *Network
	SwitchTo  []int32 // by old switch: the new one, or None
	ChannelTo []int32 // by old channel: the same ISL in the new network, or None
	Lost      []int32 // old channels that are gone
	Slowed    []int32 // old channels whose rate has dropped
	Gained    []bool  // by new channel: it is new, or faster
	Grew      bool    // there is a gained channel, or a new switch
}

// Compare finds what differs between two networks.
func Compare(old, now *Network) *Change {
	d := &Change{
		Old: old, New: now, SwitchTo: Filled(len(old.Switches), None),
		ChannelTo: Filled(len(old.Channels), None), Gained: make([]bool, len(now.Channels)),
	}
	kept := 0
	for s := range old.Switches {
		if at, known := now.Index[old.Switches[s].GUID]; known {
			d.SwitchTo[s] = at
			kept++
		}
	}
	for s := range now.Switches {
		for _, c := range now.Switches[s].ISLs {
			d.Gained[c] = true
		}
	}
	for s := range old.Switches {
		for _, c := range old.Switches[s].ISLs {
			same := d.sameLink(c)
			d.ChannelTo[c] = same
			if same == None {
				d.Lost = append(d.Lost, c)
				continue
			}
			before, after := old.Channels[c].Rate, now.Channels[same].Rate
			d.Gained[same] = before > 0 && after > before
			if after > 0 && after < before {
				d.Slowed = append(d.Slowed, c)
			}
		}
	}
	d.Grew = kept < len(now.Switches) || slices.Contains(d.Gained, true)
	return d
}

func (d *Change) sameLink(c int32) int32 {
	was := d.Old.Channels[c]
	from, to := d.SwitchTo[was.From], d.SwitchTo[was.To]
	if from == None || to == None {
		return None
	}
	now, farPort := d.New.ISL(from, d.Old.Port(c)), was.Back-d.Old.First[was.To]
	if now == None || d.New.Channels[now].To != to || d.New.Channels[now].Back != d.New.First[to]+farPort {
		return None
	}
	return now
}

// Damaged reports whether any link or switch is gone, or slower.
func (d *Change) Damaged() bool {
	return len(d.Lost)+len(d.Slowed) > 0 || slices.Contains(d.SwitchTo, None)
}

// Stays reports whether lid is in use, and is delivered just where it was.
func (d *Change) Stays(lid LID) bool {
	was, now := d.Old.Target(lid), d.New.Target(lid)
	return was.Switch != None && now.Switch != None && d.SwitchTo[was.Switch] == now.Switch && was.Port == now.Port && was.Busy == now.Busy
}

// CarryOver moves values to the indexes that a mapping gives them.
func CarryOver[T any](values []T, mapping []int32, length int) []T {
	moved := make([]T, length)
	for i, to := range mapping {
		if to != None {
			moved[to] = values[i]
		}
	}
	return moved
}

// SameHosts reports whether the end ports are all as they were.
func (d *Change) SameHosts() bool {
	return slices.EqualFunc(d.Old.EndPorts, d.New.EndPorts, func(was, now EndPort) bool {
		was.Switch = d.SwitchTo[was.Switch]
		return was == now
	})
}
