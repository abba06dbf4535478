// Package browser uses the console as a person would, in headless Chromium.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A page is a tab that shows one server's console. Its test fails if it logs an
// error that was not expected, or asks anything of another origin.
type page struct {
	t      *testing.T
	ctx    context.Context
	heddle *peers.Heddle

	mu       sync.Mutex
	requests []string
	errors   []string
	expected []string
}

func needChromium(t *testing.T) string { return peers.Need(t, "chromium", "chromium") }

// simulate opens the console of a new server on a simulated fabric.
func simulate(t *testing.T, fabric string) *page {
	t.Helper()
	needChromium(t)
	return open(t, peers.StartHeddle(t, "--fabric", fabric))
}

func open(t *testing.T, heddle *peers.Heddle) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needChromium(t)), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	p := &page{t: t, ctx: ctx, heddle: heddle}
	if err := chromedp.Listen(ctx, p.record); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.judge)
	heddle.AwaitUp(t)
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate("http://"+heddle.HTTP+"/"))
	p.see("#health", "Fabric up")
	return p
}

func (p *page) record(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.URL)
	case *log.EventEntryAdded:
		if e.Entry.Level == log.EntryLevelError {
			p.errors = append(p.errors, e.Entry.Text+" "+e.Entry.URL)
		}
	case *runtime.EventExceptionThrown:
		details, _ := json.Marshal(e.ExceptionDetails)
		p.errors = append(p.errors, string(details))
	}
}

// expect allows the errors that contain any of these texts.
func (p *page) expect(texts ...string) { p.expected = append(p.expected, texts...) }

// asked counts the requests so far whose URL contains a text.
func (p *page) asked(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.requests), func(url string) bool { return !strings.Contains(url, text) }))
}

func (p *page) judge() {
	if p.t.Failed() {
		text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		p.t.Logf("the page says:\n%.4000s", text)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) == 0 {
		p.t.Error("no request was recorded")
	}
	for _, url := range p.requests {
		if !strings.HasPrefix(url, "http://"+p.heddle.HTTP+"/") {
			p.t.Errorf("the page asked for %s", url)
		}
	}
	for _, text := range p.errors {
		if !slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) }) {
			p.t.Errorf("the page logged: %s", text)
		}
	}
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// await waits until a JavaScript expression is true.
func (p *page) await(format string, args ...any) {
	p.t.Helper()
	expression := fmt.Sprintf(format, args...)
	peers.Await(p.t, expression, func() bool {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err != nil {
			p.t.Fatal(err)
		}
		return holds
	})
}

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

// photograph saves the page in light and in dark, if TEST_SCREENSHOTS names a folder.
func (p *page) photograph(name string) {
	p.t.Helper()
	folder := os.Getenv("TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
			p.t.Fatal(err)
		}
		image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), image, 0o644)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}
