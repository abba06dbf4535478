package browser

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/test/peers"
)

// A stop is one view, and something that shows it has been drawn in full.
type stop struct{ name, place, selector, text string }

// fits is true if nothing has to be scrolled sideways.
const fits = `[document.documentElement, document.querySelector("#panel")].every(e => e.scrollWidth <= e.clientWidth)`

func (p *page) arrive(s stop) {
	p.t.Helper()
	p.visit(s.place)
	p.see(s.selector, s.text)
	p.count("[aria-busy=true]", 0)
}

type mapNode struct {
	GUID, Name      string
	Tier            int
	AggregationNode bool
}

// landmarks returns a leaf, three of its uplinks, and two hosts that are far apart in name.
func landmarks(t *testing.T, heddle *peers.Heddle) (leaf mapNode, uplinks []string, from, to mapNode) {
	var m struct {
		Nodes []mapNode
		Links []int
	}
	heddle.Get(t, "/v1/map", &m)
	byName := slices.SortedFunc(slices.Values(m.Nodes), func(a, b mapNode) int { return cmp.Compare(a.Name, b.Name) })
	leaves := slices.DeleteFunc(slices.Clone(byName), func(n mapNode) bool { return n.Tier != 1 })
	hosts := slices.DeleteFunc(byName, func(n mapNode) bool { return n.Tier != 0 || n.AggregationNode })
	leaf = leaves[len(leaves)/3]
	for link := range slices.Chunk(m.Links, 4) {
		for _, end := range []int{0, 2} {
			if m.Nodes[link[end]] == leaf && m.Nodes[link[2-end]].Tier > 1 {
				uplinks = append(uplinks, fmt.Sprint(link[end+1]))
			}
		}
	}
	return leaf, uplinks[:3], hosts[len(hosts)/4], hosts[len(hosts)*3/4]
}

// stage gives a tree something for every view to show, and returns them all.
func stage(t *testing.T, heddle *peers.Heddle) []stop {
	heddle.AwaitUp(t)
	leaf, uplinks, from, to := landmarks(t, heddle)
	before := time.Now().UTC().Format(time.RFC3339Nano)
	heddle.Run(t, "partitions", "set", "0x10", from.GUID, to.GUID, "--name", "storage")
	heddle.Run(t, "drain", leaf.GUID+"/"+uplinks[2], "--reason", "to be reseated")
	heddle.Run(t, "sim", "unplug", leaf.GUID+"/"+uplinks[0])
	heddle.AwaitStatus(t, "the loss", hasProblem("link_lost"))
	heddle.Run(t, "sim", "corrupt", leaf.GUID+"/"+uplinks[1])
	heddle.Run(t, "counters", "--top", "1")
	// These two exit 1, for the faults.
	_, _ = heddle.Try("looptest", "run", "--duration", "2s", "--yes")
	heddle.AwaitStatus(t, "the failed test", hasProblem("loop_test_failed"))
	_, _ = heddle.Try("check")

	node := "node=" + leaf.GUID
	return []stop{
		{"fabric", "", "#problems", "Link lost"},
		{"traffic", "colour=traffic", "#hottest", "%"},
		{"switch", node, "#ports", "Down"},
		{"table", node + "&tab=table", "#routes tbody", ""},
		{"link", node + "&port=" + uplinks[1] + "&span=5m", "#errors", "SymbolErrorCounter"},
		{"crossings", node + "&port=" + uplinks[1] + "&tab=routes", "#panel h3", "Out of"},
		{"host", "node=" + from.GUID, "#panel dl", "0x8010"},
		{"trace", "view=trace&from=" + url.QueryEscape(from.Name) + "&to=" + url.QueryEscape(to.Name), "#trace-result", "Reachable"},
		{"job", "view=job&hosts=" + url.QueryEscape(from.GUID+","+to.GUID), "#job-result", "2 adapters"},
		{"events", "view=events", "#events", "Link down"},
		{"history", "view=history&compare=now&at=" + before, "#changes", "Link down"},
		{"routing", "view=routing", "#balance", "Most routes"},
		{"partitions", "view=partitions", "#partitions", "storage"},
		{"check", "view=check", "#check-result", "Failed"},
		{"loop", "view=loop", "#verdicts", "Failed"},
	}
}

func hasProblem(kind string) func(peers.Status) bool {
	return func(s peers.Status) bool {
		return slices.ContainsFunc(s.Problems, func(p struct{ Kind, Message string }) bool { return p.Kind == kind })
	}
}

// needAxe returns the source of axe-core.
func needAxe(t *testing.T) string {
	cache, _ := os.UserCacheDir()
	file := filepath.Join(cache, "heddle/web/node_modules/axe-core/axe.min.js")
	source, err := os.ReadFile(file)
	if err != nil {
		peers.NeedFrom(t, file, "deploy/tools/web/install.sh")
	}
	return string(source)
}

// violations returns axe-core's serious and critical ones.
func (p *page) violations() []string {
	p.t.Helper()
	return evaluate[[]string](p, `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
		.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html.slice(0, 160) + " " + v.nodes[0].failureSummary))`)
}

func TestEveryViewFitsAndIsAccessible(t *testing.T) {
	axe := needAxe(t)
	p := simulate(t, "sim:leafspine:4,3,3,1", "--counter-interval", "1s")
	p.expect("status of 401")
	p.await("(() => { %s\n; return window.axe })()", axe)
	p.await(`document.body.appendChild(Object.assign(document.createElement("button"), {id: "planted"}))`)
	if found := p.violations(); !strings.Contains(strings.Join(found, ""), "button-name") {
		t.Fatalf("a button with no name gave %q", found)
	}
	p.await(`(planted.remove(), true)`)

	stops := stage(t, p.heddle)
	for scheme, size := range map[string][2]int64{"light": laptop, "dark": phone} {
		p.prefer(scheme)
		p.resize(size)
		audit := func(name string) {
			t.Helper()
			p.await(fits)
			p.photograph(scheme + "-" + name)
			for _, violation := range p.violations() {
				t.Errorf("%s, in %s: %s", name, scheme, violation)
			}
		}
		for _, s := range stops {
			p.arrive(s)
			audit(s.name)
		}
		p.enter("#search", "leaf")
		p.count("#matches li", 4)
		audit("search")
		p.keys(kb.Escape)
		p.find("spine0000")
		p.press("#panel button", "Drain…")
		p.enter("[name=reason]", "new firmware"+kb.Enter)
		p.see("#preview", "entries moved")
		audit("drain")
		p.keys(kb.Escape)
		p.press("#caller", "")
		p.enter("#token", "mistaken"+kb.Enter)
		p.see("#sign-in", "does not know")
		audit("sign-in")
		p.keys(kb.Escape)
	}
}

func (p *page) cpuSeconds() float64 {
	reply, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	p.check(err)
	return reply.Metrics[slices.IndexFunc(reply.Metrics, func(m *performance.Metric) bool { return m.Name == "TaskDuration" })].Value
}

// TestATourOfYourOwn reports how long each view takes to come, for how long at a time the page does not
// respond, and the CPU time of its main thread, which alone does not grow with the machine's load.
func TestATourOfYourOwn(t *testing.T) {
	fabric := os.Getenv("TEST_CONSOLE_FABRIC")
	if fabric == "" {
		t.Skip("set TEST_CONSOLE_FABRIC to a tree's shape or topology file")
	}
	p := simulate(t, "sim:"+fabric)
	_, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{TimeDomain: performance.EnableTimeDomainThreadTicks})
	p.check(err)
	spent := 0.0
	report := func(name string, took time.Duration) {
		const afterPainting = `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))`
		stall := evaluate[float64](p, afterPainting+`.then(() => Math.max(0, ...stalls.splice(0)))`)
		before := spent
		spent = p.cpuSeconds()
		t.Logf("%-20s came in %5d ms; longest frame %4.0f ms; CPU %4.0f ms", name, took.Milliseconds(), stall, 1000*(spent-before))
	}
	opened := time.Now()
	p.do(chromedp.Reload())
	p.see("#map .switch", "")
	p.await(`(window.stalls = [], new PerformanceObserver(list => stalls.push(...list.getEntries().map(e => e.duration))).observe({type: "long-animation-frame", buffered: true}), true)`)
	report("opening", time.Since(opened))
	stops := stage(t, p.heddle)
	report("following faults", 0)
	for _, window := range []struct {
		name, scheme string
		size         [2]int64
	}{{"desktop", "light", desktop}, {"phone", "dark", phone}} {
		p.resize(window.size)
		p.prefer(window.scheme)
		for _, s := range stops {
			start := time.Now()
			p.arrive(s)
			report(window.name+" "+s.name, time.Since(start))
			p.await(fits)
			p.photograph(window.name + "-" + s.name)
		}
		p.await("(map.scrollIntoView(), true)")
		p.photograph(window.name + "-map")
	}
}
