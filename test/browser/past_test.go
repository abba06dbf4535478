package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (p *page) back() { p.await("(history.back(), true)") }

func TestEveryPlaceOutlastsAReloadAndComesBack(t *testing.T) {
	p := simulate(t, "sim")
	places := []struct {
		reach          func()
		selector, text string
	}{
		{func() { p.find("leaf0002") }, "#ports", "node00012"},
		{func() { p.press("#ports .port", "8") }, "#title", "leaf0002/8"},
		{func() { p.press(".segments a", "Congestion") }, "#legend", "of the time"},
		{func() { p.tab("Trace") }, "#trace-result", "Each end is"},
		{func() { p.enter("[name=from]", "node00001"+kb.Tab+"node00020"+kb.Enter) }, "#hops", "leaf0003"},
		{func() { p.enter("#time [type=range]:not([max='0'])", kb.ArrowLeft) }, "#past", "in generation 1."},
	}
	for _, place := range places {
		place.reach()
		p.see(place.selector, place.text)
		p.do(chromedp.Reload())
		p.see(place.selector, place.text)
	}
	for i := len(places) - 1; i > 0; i-- {
		left := evaluate[string](p, "location.hash")
		p.back()
		p.await("location.hash !== %q", left)
		p.see(places[i-1].selector, places[i-1].text)
		p.count("#past", 0)
	}

	p.visit("view=nonsense&at=yesterday&port=-1&colour=%00&node=leaf0003")
	p.see("#ports", "node00018")
	p.expect("status of 404")
	p.visit("at=2001-01-01T00:00:00Z")
	p.see("#panel", "The history has nothing from Jan 1, 2001")
	p.see("#health", "Fabric up")
}

func TestAnEventOpensItsMoment(t *testing.T) {
	p := simulate(t, "sim")
	var path struct{ Records []struct{ ExitPort int } }
	p.heddle.Get(t, "/v1/trace?source=node00001&destination=node00020", &path)
	uplink := fmt.Sprint("leaf0000/", path.Records[1].ExitPort)
	p.heddle.Run(t, "sim", "unplug", uplink)
	p.see("#health", "Link lost")
	p.heddle.Run(t, "sim", "replug", uplink)
	p.see("#health", "Fabric up")

	p.tab("Events")
	p.press("#events a", "Link down")
	p.see("#past", "As it was at")
	p.see("#health", "Now: Fabric up")
	p.see("#title", uplink)
	p.see("#link-state", "Down")
	p.see("#problems", "Link lost")
	p.see("#map .cable.broken", uplink)
	p.count("#panel button", 0) // the past cannot be changed
	p.photograph("past")

	p.press("#past a", "What changed")
	p.see("#changes", "Link down")
	p.press(".tabs a", "From then until now")
	p.see("#changes", "Link up")

	p.trace("node00001", "node00020")
	p.see("#trace-result", "Reachable")
	p.lacks("#map .cable.chosen", uplink)
	p.press(`[aria-label="Earlier generation"]`, "")
	p.see("#map .cable.chosen", uplink)
	p.count("#map .cable.broken", 0)
	p.press(`[aria-label="Later generation"]`, "")
	p.count("#map .cable.broken", 1)

	p.await(`(moment.value = "2100-01-01T00:00:00", moment.dispatchEvent(new Event("change")))`)
	p.see("#past", "Jan 1, 2100")
	p.count("#map .cable.broken", 0)
	p.press("#past a", "Back to live")
	p.count("#past", 0)
}

func TestEventsHoldStillAndCanBeFilteredAndPaged(t *testing.T) {
	p := simulate(t, "sim")
	for port := range 30 {
		name := fmt.Sprintf("leaf%04d/%d", 1+port/6, 1+port%6)
		p.heddle.Run(t, "drain", name, "--force", "--reason", "a test")
		p.heddle.Run(t, "sim", "unplug", name)
	}
	p.see("#health", "30 host adapters missing")
	p.tab("Events")
	p.count("#events tbody tr", 100)
	const rows = `JSON.stringify([...document.querySelectorAll("#events tbody tr")].map(e => [e.dataset.key, e.getBoundingClientRect().top]))`
	before := evaluate[string](p, rows)
	p.heddle.Run(t, "sim", "unplug", "leaf0000/7")
	p.see("#newer", "new event")
	if after := evaluate[string](p, rows); after != before {
		t.Errorf("the rows moved, from\n%s\nto\n%s", before, after)
	}
	p.heddle.AwaitStatus(t, "the loss", hasProblem("link_lost"))
	p.awaitPoll()
	p.press("#newer button", "new event")
	p.see("#events", "leaf0000/7")

	last := evaluate[int](p, `Number(document.querySelector("#events tbody tr:last-child").dataset.key)`)
	p.press("#panel a", "Older events")
	p.count(fmt.Sprintf(`#events tbody tr:first-child[data-key="%d"]`, last-1), 1)
	p.see("#events", "Fabric discovered")

	p.enter("#event-filter [name=node]", "leaf0002"+kb.Enter)
	p.enter("#event-filter [name=kind]", "Link d")
	p.count("#events tbody tr", 6)
	p.lacks("#events", "leaf0001")
	p.visit("view=events&severity=warning")
	p.see("#events", "Problem raised")
	p.lacks("#events", "Link down")
}
