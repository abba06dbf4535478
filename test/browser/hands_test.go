package browser

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func finder(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text)
}

// see waits for a visible element that contains a text.
func (p *page) see(selector, text string) {
	p.t.Helper()
	p.await("%s", finder(selector, text))
}

func (p *page) count(selector string, n int) {
	p.t.Helper()
	p.await("document.querySelectorAll(%q).length === %d", selector, n)
}

// focus waits for a control, and gives it the keyboard.
func (p *page) focus(selector, text string) {
	p.t.Helper()
	p.await("(e => e && (e.focus(), e.select?.(), e === document.activeElement))(%s)", finder(selector, text))
}

func (p *page) keys(keys string) {
	p.t.Helper()
	p.check(p.browser.keys(keys))
}

// press works a control by the keyboard.
func (p *page) press(selector, text string) {
	p.t.Helper()
	p.focus(selector, text)
	p.keys(kb.Enter)
}

func (p *page) enter(selector, keys string) {
	p.t.Helper()
	p.focus(selector, "")
	p.keys(keys)
}

// find chooses a node or a port through the search box.
func (p *page) find(name string) {
	p.t.Helper()
	p.enter("#panel", "/"+name+kb.Enter)
	p.see("#title", name)
}

// visit follows a link to a place, given as the URL's fragment.
func (p *page) visit(place string) {
	p.t.Helper()
	p.await("(location.hash = %q, true)", "#"+place)
}

func (p *page) tab(name string) {
	p.t.Helper()
	p.press("#views a", name)
	p.see("#views [aria-current]", name)
}

func (p *page) trace(source, destination string) {
	p.t.Helper()
	p.tab("Trace")
	p.enter("[name=from]", source+kb.Tab+destination+kb.Enter)
}

func (p *page) startLoopTest(seconds string) {
	p.t.Helper()
	p.tab("Loop test")
	p.enter("[name=consent]", " "+kb.Tab+seconds+kb.Enter)
}

// confirm makes the change whose dry run says something, and returns to the page once the fabric has confirmed it.
func (p *page) confirm(preview, verb string) {
	p.t.Helper()
	p.see("#preview", preview)
	p.press("#action .primary", verb)
	p.see("#outcome", "The fabric has confirmed it")
	p.press("#action-close", "")
	p.count("#action[open]", 0)
}

// lacks waits until no visible element contains a text.
func (p *page) lacks(selector, text string) {
	p.t.Helper()
	p.await("!%s", finder(selector, text))
}

// inSight waits until an element is wholly in the window, and nothing clips or covers it.
func (p *page) inSight(selector, text string) {
	p.t.Helper()
	p.await(`(e => e && (r => [r.top + 2, r.bottom - 2].every(y => e.contains(document.elementFromPoint(r.left + 6, y))))(e.getBoundingClientRect()))(%s)`, finder(selector, text))
}

type point struct{ X, Y float64 }

// centre waits for an element, and returns where it is.
func (p *page) centre(selector, text string) point {
	p.t.Helper()
	p.see(selector, text)
	return evaluate[point](p, "(r => ({X: r.x + r.width / 2, Y: r.y + r.height / 2}))("+finder(selector, text)+".getBoundingClientRect())")
}

const (
	down = input.DispatchMouseEventTypeMousePressed
	drag = input.DispatchMouseEventTypeMouseMoved
	up   = input.DispatchMouseEventTypeMouseReleased
)

// mouse works the left button.
func (p *page) mouse(at point, events ...input.DispatchMouseEventType) {
	p.t.Helper()
	for _, event := range events {
		p.do(chromedp.MouseEvent(event, at.X, at.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
}

func (p *page) prefer(scheme string) {
	p.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.t.Fatal(err)
	}
}

func (p *page) resize(size [2]int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(size[0], size[1]))
	p.await("innerWidth === %d", size[0])
}

// photograph saves the window, if TEST_SCREENSHOTS names a folder.
func (p *page) photograph(name string) {
	p.t.Helper()
	if folder := os.Getenv("TEST_SCREENSHOTS"); folder != "" {
		image, err := p.browser.screenshot()
		p.check(err)
		p.check(os.WriteFile(filepath.Join(folder, name+".png"), image, 0o644))
	}
}
