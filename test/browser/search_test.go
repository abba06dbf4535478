package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// topologyFile writes one, and returns it as a value of --fabric.
func topologyFile(t *testing.T, format string, args ...any) string {
	file := filepath.Join(t.TempDir(), "topology")
	if err := os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600); err != nil {
		t.Fatal(err)
	}
	return "sim:" + file
}

func TestSearch(t *testing.T) {
	p := simulate(t, "sim")
	var twelve struct{ Name string }
	p.heddle.Get(t, "/v1/nodes/lid:12", &twelve)
	p.keys("/12")
	p.see("#match-0", "LID 12")
	p.see("#match-0", twelve.Name)
	p.see("#matches", "node00012")
	p.keys(kb.Enter)
	p.see("#title", twelve.Name)

	p.keys("/leaf000")
	p.count("#matches li", 6)
	p.keys(kb.ArrowDown + kb.ArrowDown + kb.Enter)
	p.see("#title", "leaf0002")
	p.keys("/nobody")
	p.see("#found", "Nothing has that name")
	p.keys(kb.Escape)
	p.count("#found[hidden]", 1)
	p.mouse(p.centre("#map .host", "node00020"), down, up)
	p.see("#title", "node00020")
	p.see("#map .callout.chosen", "node00020")
}

func TestAnUnpluggedHostIsShownWhereItWasLastSeen(t *testing.T) {
	p := simulate(t, "sim")
	p.expect("/v1/trace")
	p.heddle.Run(t, "sim", "unplug", "leaf0003/3")
	p.see("#health", "1 host adapter missing")
	p.see("#map .host.lost", "node00020")
	p.keys("/node00020")
	p.see("#match-0", "last seen on leaf0003/3")
	p.keys(kb.Enter)
	p.see("#panel .verdict", "It was last seen on leaf0003/3")
	p.trace("node00001", "node00020")
	p.see("#trace-result", "last seen on leaf0003/3")
	p.heddle.Run(t, "sim", "replug", "leaf0003/3")
	p.see("#trace-result", "Reachable")
}

func TestNamesakesAndAggregationNodes(t *testing.T) {
	p := simulate(t, topologyFile(t, `Hca 1 "a" # "alpha mlx5_0"
[1] "s"[1]

Hca 1 "b" # "beta mlx5_0"
[1] "t"[1]

Hca 1 "n" # "Mellanox Technologies Aggregation Node"
[1] "s"[3]

Switch 4 "s" # "%[1]s"
[1] "a"[1]
[2] "t"[2]
[3] "n"[1]

Switch 4 "t" # "%[1]s"
[1] "b"[1]
[2] "s"[2]
`, "Quantum Mellanox Technologies"))
	p.see("#summary li", "2 host adapters")
	p.count("#map .host", 2)
	p.await(`new Set([...document.querySelectorAll("#map .name")].map(e => e.textContent)).size === 2`)
	p.keys("/quantum")
	p.await(`new Set([...document.querySelectorAll("#matches b")].map(e => e.textContent)).size === 2`)
	p.keys(kb.ArrowDown + kb.Enter)
	p.press("#panel a", "Trace to")
	p.enter("[name=from]", "alpha"+kb.Enter)
	p.see("#trace-result", "Reachable")
}

func TestAForwardingTableIsWholeAndFiltered(t *testing.T) {
	p := simulate(t, "sim:leafspine:14,2,30,1")
	p.resize(laptop)
	p.find("leaf0001")
	p.inSight(".tabs a", "Forwarding table")
	p.press(".tabs a", "Forwarding table")
	p.see("#route-count", "1 to 200 of 436 entries")
	p.press("#panel a", "Next")
	p.see("#route-count", "201 to 400")
	p.press("#panel a", "Last")
	p.see("#routes tbody tr:last-child td:first-child", "436")

	for filter, want := range map[string][2]string{"00035": {"last", "node00035"}, "35": {"first", "35"}, "port:3": {"last", "node00032"}} {
		p.enter("#route-filter", filter)
		p.await("location.hash.endsWith(%q)", "="+filter)
		p.count("#routes tbody tr", 1)
		p.see("#routes td:"+want[0]+"-child", want[1])
	}
}
