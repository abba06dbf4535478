package daemon

import (
	"math"
	"testing"
)

func TestAnIdleCollectionNeedsAQuarterOfTheRoomToBeGone(t *testing.T) {
	for h, want := range map[heap]bool{
		{live: 100, used: 109, goal: 140}:            false,
		{live: 100, used: 111, goal: 140}:            true,
		{live: 100, used: 900, goal: math.MaxUint64}: false, // GOGC=off
		{live: 100, used: 101, goal: 90}:             false, // past GOMEMLIMIT, where the runtime is busy enough
	} {
		if h.worthCollecting() != want {
			t.Errorf("%+v: want %v", h, want)
		}
	}
	if h := readHeap(); h.used == 0 || h.goal <= h.live {
		t.Errorf("this process has %+v", h)
	}
}
