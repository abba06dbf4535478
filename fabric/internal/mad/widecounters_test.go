package mad

import "testing"

// The places are those in libibmad's table of fields. perfquery cannot confirm the last two
// through a simulator's socket, since ibsim's library passes on only 224 bytes of a MAD.
func TestTheWideCountersAreWhereLibibmadHasThem(t *testing.T) {
	for counter, bit := range map[uint8]int{0: 576, 10: 1216, 11: 1280, 12: 64, 15: 256, 16: 1344} {
		var m MAD
		m[64+bit/8], m[64+bit/8+7] = 1, 2
		if got := m.WideCounters().Counter(counter); got != 1<<56+2 {
			t.Errorf("counter %d is %#x", counter, got)
		}
	}
}
