package page

import (
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/acceptance"
	"github.com/heddle-sm/heddle/fabric/sim"
)

func TestThePageStandsAloneAndFabricTextStaysText(t *testing.T) {
	const hostile = `"><script src=//x>`
	for shape, switches := range map[string]int{sim.Demo: 9, "torus:3,3,1,1": 9, "fattree:14": 245} {
		plan, err := sim.Shape(shape)
		if err != nil {
			t.Fatal(err)
		}
		names := map[fabric.GUID]string{}
		for _, n := range plan.Nodes() {
			names[n.GUID] = hostile
		}
		topology := plan.Renamed(names)
		report := acceptance.Check(&acceptance.Evidence{
			Tiers: topology.Tiers(fabric.Classes{}, nil), Devices: []*fabric.Device{{Node: topology.Nodes()[0], Firmware: fabric.Firmware{PSID: hostile}}},
			Status: fabric.Status{Self: fabric.Manager{Name: hostile, Role: fabric.Master}, Snapshot: &fabric.Snapshot{Topology: topology}},
		})
		var text strings.Builder
		if err := Write(&text, report, hostile); err != nil {
			t.Fatal(err)
		}
		page := text.String()
		if bad := regexp.MustCompile(`<script|<link|<img|href=|url\(|@import|NaN|Inf\b|ZgotmplZ`).FindString(page); bad != "" {
			t.Errorf("%s: the page has %s", shape, bad)
		}
		if drawn := strings.Count(page, `<rect class="switch faulty"`); drawn != switches || !strings.Contains(page, "&lt;script") || !strings.Contains(page, "<strong>failed") {
			t.Errorf("%s: %d switches are marked, want %d:\n%.3000s", shape, drawn, switches, page)
		}
	}
}
