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
	focusIs := func(id string) {
		t.Helper()
		p.await("document.activeElement.id === %q", id)
	}
	p.keys("m" + kb.ArrowRight + kb.ArrowRight)
	p.see("#node h3", "leaf0001")
	p.find("node00001")
	p.see("#node-facts", "LID")
	p.tabTo("#node button", "Trace from here")
	p.keys(kb.Enter + "node00020" + kb.Enter)
	p.tabTo("#trace-result button", "leaf0003")

	// The focus stays in the panel when the control that had it goes.
	p.keys(kb.Enter)
	p.see("#node h3", "leaf0003")
	focusIs("node")
	p.tabTo("#node button", "Close")
	p.keys(kb.Enter)
	p.see("#node h3", "This manager")
	focusIs("node")

	p.tabTo("#map", "")
	p.tabTo("#events", "")
}
