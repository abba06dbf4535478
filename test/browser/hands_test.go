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
	p.do(chromedp.KeyEvent(keys))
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

// find chooses a node through the search box.
func (p *page) find(name string) {
	p.t.Helper()
	p.enter("#map", "/")
	p.await(`document.activeElement.id === "search"`)
	p.enter("#search", name+kb.Enter)
	p.see("#node h3", name)
}

func (p *page) trace(source, destination string) {
	p.t.Helper()
	p.press("[role=tab]", "Trace")
	p.enter("#trace-source", source+kb.Tab+destination+kb.Enter)
}

func (p *page) startLoopTest(seconds string) {
	p.t.Helper()
	p.press("[role=tab]", "Loop test")
	p.focus("#loop-start", "") // which waits until the last command has been answered
	p.enter("#loop-consent", " "+kb.Tab+seconds+kb.Enter)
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

// photograph saves the page in light and in dark, if TEST_SCREENSHOTS names a folder.
func (p *page) photograph(name string) {
	p.t.Helper()
	folder := os.Getenv("TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		p.prefer(scheme)
		image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), image, 0o644)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}
