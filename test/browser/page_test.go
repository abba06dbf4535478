// Package browser uses the console as a person would, in headless Chromium.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/heddle-sm/heddle/test/peers"
)

// patience bounds one wait. It is for a slow machine that is bringing up 11,664 hosts.
const patience = 3 * time.Minute

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A page is a tab that shows one server's console. Its test fails if it logs an
// error that was not expected, or asks anything of another origin.
type page struct {
	t      *testing.T
	ctx    context.Context
	heddle *peers.Heddle
	url    string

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
	heddle := peers.StartHeddle(t, "--fabric", fabric)
	p := open(t, heddle, heddle.HTTP)
	p.see("#health", "Fabric up")
	return p
}

// open shows the console at an address, which is the server's or a relay's.
func open(t *testing.T, heddle *peers.Heddle, address string) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needChromium(t)), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	p := &page{t: t, ctx: ctx, heddle: heddle, url: "http://" + address + "/"}
	if err := chromedp.Listen(ctx, p.record); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.judge)
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(p.url))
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
		if !strings.HasPrefix(url, p.url) {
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

func evaluate[T any](p *page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p *page) until(what string, holds func() bool) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for tick := time.Tick(25 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(deadline) {
			p.t.Fatalf("still waiting for %s after %v", what, patience)
		}
	}
}

// await waits until a JavaScript expression is true.
func (p *page) await(format string, args ...any) {
	p.t.Helper()
	expression := fmt.Sprintf(format, args...)
	p.until(expression, func() bool { return evaluate[bool](p, "Boolean("+expression+")") })
}

// awaitPoll waits until the page has drawn all that a later poll found.
func (p *page) awaitPoll() {
	p.t.Helper()
	polls := p.asked("/v1/status")
	p.until("a poll", func() bool { return p.asked("/v1/status") >= polls+2 })
}
