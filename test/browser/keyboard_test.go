package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// tabTo presses Tab until a control has the focus. Unlike focus, it cannot reach what a keyboard cannot.
func (p *page) tabTo(selector, text string) {
	p.t.Helper()
	p.see(selector, text)
	for range 60 {
		p.keys(kb.Tab)
		if evaluate[bool](p, "document.activeElement === "+finder(selector, text)) {
			return
		}
	}
	p.t.Fatalf("Tab does not reach %s %q", selector, text)
}

func TestTheKeyboardAloneWillDo(t *testing.T) {
	p := simulate(t, "sim")
	use := func(selector, text string) {
		t.Helper()
		p.tabTo(selector, text)
		p.keys(kb.Enter)
	}
	use("#skip", "")
	p.await(`document.activeElement.id === "panel"`)
	p.keys("m" + kb.ArrowRight)
	p.see("#title", "leaf0000")
	p.keys(kb.ArrowRight)
	p.see("#title", "leaf0001")
	p.keys(kb.Enter)
	use("#ports .port", "7")
	p.see("#title", "leaf0001/7")
	use("#panel button", "Drain…")
	p.keys("reseat" + kb.Enter)
	p.see("#preview", "No host would lose another")
	p.keys(kb.Enter)
	p.see("#outcome", "Done")
	p.keys(kb.Enter)
	p.count("#action[open]", 0)
	p.see("#drains", "reseat")

	// The focus stays in the panel when the control that had it goes, and on a control through a redrawing.
	p.await(`document.activeElement.id === "panel"`)
	p.tabTo("#panel a", "Events")
	p.awaitPoll()
	p.await(`document.activeElement.textContent === "Events"`)

	p.keys("/node00001" + kb.Enter)
	use("#panel a", "Trace from")
	p.tabTo("[name=to]", "")
	p.keys("node00020" + kb.Enter)
	p.see("#trace-result", "Reachable")
	use(".segments a", "Errors")
	p.see("#legend", "1,000 errors")
	p.tabTo("#time [type=range]", "")
	p.keys(kb.ArrowLeft + kb.ArrowLeft)
	p.see("#past", "in generation 1.")
	use("#live", "")
	p.count("#past", 0)
}
