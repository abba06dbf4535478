package lids

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestAssign(t *testing.T) {
	for name, c := range map[string]struct {
		ports   []Port
		memory  Memory
		limit   fabric.LID
		want    []fabric.LID
		changes Memory
	}{
		"what it holds beats what it held": {
			[]Port{{GUID: 1, Holds: 7}}, Memory{1: 3}, 100, []fabric.LID{7}, Memory{1: 7},
		},
		"a rebooted port gets its LID back": {
			[]Port{{GUID: 2}, {GUID: 1}}, Memory{1: 1}, 100, []fabric.LID{2, 1}, Memory{2: 2},
		},
		"the active holder wins a tie": {
			[]Port{{GUID: 1, Holds: 5}, {GUID: 2, Holds: 5, InUse: true}}, Memory{1: 5}, 100, []fabric.LID{1, 5}, Memory{1: 1, 2: 5},
		},
		"the remembered holder wins a tie": {
			[]Port{{GUID: 1, Holds: 5}, {GUID: 2, Holds: 5}}, Memory{2: 5}, 100, []fabric.LID{1, 5}, Memory{1: 1},
		},
		"a settled port never moves": {
			[]Port{{GUID: 1, Holds: 5, InUse: true}, {GUID: 2, LID: 5}}, Memory{2: 5}, 100, []fabric.LID{1, 5}, Memory{1: 1},
		},
		"invalid LIDs are not kept": {
			[]Port{{GUID: 1, Holds: 0xFFFF}, {GUID: 2, Holds: 101}, {GUID: 3, Holds: 6, LMC: 2}}, Memory{}, 100, []fabric.LID{1, 2, 4}, Memory{1: 1, 2: 2, 3: 4},
		},
		"an absent port's LID goes last": {
			[]Port{{GUID: 1}, {GUID: 2}, {GUID: 3}}, Memory{9: 1}, 2, []fabric.LID{2, 1, 0}, Memory{1: 2, 2: 1, 9: 0},
		},
	} {
		changes := Assign(c.ports, c.memory, c.limit)
		var got []fabric.LID
		for _, p := range c.ports {
			got = append(got, p.LID)
		}
		if !slices.Equal(got, c.want) || !maps.Equal(changes, c.changes) {
			t.Errorf("%s: got %v and changes %v", name, got, changes)
		}
		if short := Shortage(c.ports, c.limit) != nil; short != slices.Contains(got, 0) {
			t.Errorf("%s: shortage is %v", name, short)
		}
	}
}

func TestRangesNeverOverlapAndAreStable(t *testing.T) {
	random, memory := rand.New(rand.NewPCG(1, 1)), Memory{}
	for range 500 {
		const limit = 200
		var ports []Port
		for _, guid := range random.Perm(80)[:random.IntN(80)] {
			ports = append(ports, Port{
				GUID: fabric.GUID(guid + 1), LMC: uint8(guid % 3), Holds: fabric.LID(random.IntN(2) * random.IntN(250)), InUse: random.IntN(2) == 0,
			})
		}
		memory.Apply(Assign(ports, memory, limit))
		owner, rebooted := map[int]fabric.GUID{}, []Port(nil)
		for _, p := range ports {
			for lid := int(p.LID); p.LID != 0 && lid < int(p.LID)+1<<p.LMC; lid++ {
				if owner[lid] != 0 || lid > limit || int(p.LID)%(1<<p.LMC) != 0 {
					t.Fatalf("%+v has LID %d, which is out of range, unaligned or %v's", p, lid, owner[lid])
				}
				owner[lid] = p.GUID
			}
			if p.LID != 0 {
				rebooted = append(rebooted, Port{GUID: p.GUID, LMC: p.LMC})
			}
		}
		if changes := Assign(rebooted, memory, limit); len(changes) > 0 {
			t.Fatalf("a reboot changed %v", changes)
		}
	}
}
