package mad

import "testing"

// The offsets are in bits, as libibmad has them.
func TestFECCountersInBothLayouts(t *testing.T) {
	for name, c := range map[string]struct {
		counters                 map[int]uint8
		corrected, uncorrectable uint64
	}{
		"by lane":      {map[int]uint8{352: 1, 704: 2, 736: 4, 1088: 8}, 3, 12},
		"Reed-Solomon": {map[int]uint8{352: 9, 384: 9, 1120: 5, 1152: 6, 1184: 18}, 5, 6},
	} {
		var m MAD
		for offset, value := range c.counters {
			m[64+offset/8+3] = value
		}
		corrected, _ := m.FECCounters().Corrected()
		uncorrectable, _ := m.FECCounters().Uncorrectable()
		if corrected != c.corrected || uncorrectable != c.uncorrectable {
			t.Errorf("%s: %d corrected and %d uncorrectable", name, corrected, uncorrectable)
		}
	}
}

func TestRedirectionLayout(t *testing.T) {
	info := PerformanceInfo{24: 0xAB, 0x3C, 28: 0x01, 0x02, 0x80, 0x05, 0xEE, 0, 0, 7, 0x80, 0x01, 0, 0}
	if got, want := info.Redirection(), (Redirection{LID: 0x102, PKey: 0x8005, SL: 3, QP: 7, QKey: GeneralQKey}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
