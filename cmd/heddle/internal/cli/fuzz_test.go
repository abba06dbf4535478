package cli

import (
	"testing"
	"time"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
)

// FuzzFlagValues looks for a panic, and for a value out of its range.
func FuzzFlagValues(f *testing.F) {
	for _, text := range []string{"0,1,15", "0:64,1:8", "1-4,9", "03:12", "12h", "2GiB", "node1=full", "symbol_error=4", "EDR,HDR", "ibsim:sim/node", "fe80::"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseTime(text, time.Unix(1<<30, 0))
		_, _ = parseDelays(text)
		_, _ = parsePorts(text)
		_, _ = parseSLCongestion(text)
		_, _ = parseVLs(text)
		_, _ = parseTurns(text)
		_, _ = parseMember(text)
		_, _ = parseSpeeds(text)
		_, _ = parseWidths(text)
		_, _ = parsePrefix(text)
		_, _ = parseThresholds(text)
		_, _ = daemon.ParseFabric(text)
		if size, err := parseSize(text); err == nil && size < 0 {
			t.Errorf("the size is %d", size)
		}
	})
}
