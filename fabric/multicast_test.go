package fabric_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestStaticGroupsTakeDefaults(t *testing.T) {
	p := fabric.Partition{Key: 0x10, IPoIB: true, Multicast: fabric.GroupParameters{MTU: 4096}, Groups: []fabric.StaticGroup{
		{MGID: fabric.GID{0xff, 0x12, 0x60, 0x1b, 15: 2}},
		{MGID: fabric.GID{0xff, 0x12, 15: 1}, GroupParameters: fabric.GroupParameters{Scope: 5}},
	}}
	ip := fabric.GroupParameters{MTU: 4096, Rate: 10, Scope: 2, QKey: 0x0b1b}
	want := map[string]fabric.GroupParameters{
		"ff12:401b:8010::ffff:ffff": ip, "ff12:601b:8010::2": ip, "ff15::1": {MTU: 2048, Rate: 10, Scope: 5},
	}
	groups := p.StaticGroups()
	for _, g := range groups {
		if g.GroupParameters != want[g.MGID.String()] || g.PKey != 0x10 || !g.Static || len(groups) != len(want) {
			t.Errorf("got %+v among %d", g, len(groups))
		}
	}
	if got := (fabric.JoinFull | fabric.JoinSendOnlyFull).String(); got != "full, send-only full" || len(groups) == 0 {
		t.Errorf("join state 9 is %q, with %d groups", got, len(groups))
	}
}
