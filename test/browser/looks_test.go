package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestAFailedLinkIsInSightInSmallWindows(t *testing.T) {
	p := simulate(t, "sim")
	for leaf := range 6 {
		p.heddle.Run(t, "sim", "unplug", fmt.Sprintf("leaf%04d/7", leaf))
	}
	for _, size := range [][2]int64{laptop, phone} {
		p.resize(size)
		p.tab("Fabric")
		p.count("#problems li", 6)
		p.press("#problems li:last-child a", "Link lost")
		p.inSight("#title", "/7")
		p.inSight("#link-state", "Down")
		p.inSight("#panel button", "Drain…")
	}
	p.await("(map.scrollIntoView(), scrollY > 0)")
	p.mouse(p.centre("#map .switch", "spine0002"), down, up)
	p.see("#panel td", "leaf0005/12") // the panel has grown to its full height
	p.inSight("#title", "spine0002")
}

func TestTheHealthPillCanBeReadInEveryTone(t *testing.T) {
	axe := needAxe(t)
	p := simulate(t, "sim")
	p.await("(() => { %s\n; return window.axe })()", axe)
	for _, c := range []struct{ unplug, tone string }{{"", "good"}, {"leaf0001/7", "warn"}, {"node00000/1", "bad"}} {
		if c.unplug != "" {
			p.heddle.Run(t, "sim", "unplug", c.unplug)
		}
		p.count("#health."+c.tone, 1)
		for _, scheme := range []string{"light", "dark"} {
			p.prefer(scheme)
			const ratio = `axe.run("#health", {runOnly: ["color-contrast"], preload: false}).then(r => r.passes[0]?.nodes[0].any[0].data.contrastRatio ?? 0)`
			if contrast := evaluate[float64](p, ratio); contrast < 4.5 {
				t.Errorf("in %s, the %s pill has a contrast of %.1f", scheme, c.tone, contrast)
			}
		}
	}
}

func TestYesterdaysTimesGainTheirDate(t *testing.T) {
	p := simulate(t, "sim")
	p.heddle.Run(t, "sim", "unplug", "leaf0001/7")
	p.see("#problems time", ":")
	p.await(`(now => Date.now = () => now() + 25 * 3600e3)(Date.now)`)
	p.await(`/^[A-Z][a-z]{2} \d/.test(document.querySelector("#problems time").textContent)`)
}

func TestNamesStayText(t *testing.T) {
	const (
		markup  = "<img src=x onerror=alert(1)><b id=planted>"
		name    = markup + "\x1b[2J\a\u202e"
		spelled = markup + `\x1b[2J`
	)
	p := simulate(t, topologyFile(t, "Hca 1 \"a\"\n[1] \"s\"[1]\n\nHca 1 \"b\" # \"h%[1]s\"\n[1] \"s\"[2]\n\nSwitch 4 \"s\" # \"s%[1]s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\n", name))
	clean := func(where, text string) {
		t.Helper()
		p.see(where, text)
		p.await(`!document.querySelector("#planted, [onerror]") && !/[\x1b\x07\u202e]/.test(document.body.textContent)`)
	}
	p.enter("#search", "h<img")
	clean("#matches", "h"+spelled)
	p.keys(kb.Enter)
	clean("#title", "h"+spelled)
	clean("#map .switch", "s"+spelled)
	p.press("#panel a", "Trace to")
	p.enter("[name=from]", "a"+kb.Enter)
	clean("#hops", "s"+spelled)
	p.press("#hops a", "s"+spelled)
	p.press(".tabs a", "Forwarding table")
	clean("#routes", "h"+spelled)

	for _, command := range [][]string{{"nodes"}, {"links"}, {"lft"}, {"trace", "lid:1", "lid:3"}} {
		if out := p.heddle.Run(t, command...); strings.ContainsAny(out, "\x1b\a\u202e") || !strings.Contains(out, spelled) {
			t.Errorf("heddle %s printed %q", command, out)
		}
	}

	var host struct{ GUID string }
	p.heddle.Get(t, "/v1/nodes/lid:3", &host)
	p.heddle.Run(t, "drain", host.GUID+"/1", "--force", "--reason", "r"+name)
	p.tab("Fabric")
	clean("#drains", "r"+spelled)
	p.heddle.Run(t, "undrain", host.GUID+"/1")
	p.heddle.Run(t, "sim", "unplug", host.GUID+"/1")
	clean("#problems", "h"+spelled)
	p.tab("Events")
	clean("#events", "r"+spelled)
	clean("#events", "h"+spelled)
}
