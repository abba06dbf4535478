// Package browser uses the console as a person would, in headless Chromium and Firefox.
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
const patience = 2 * time.Minute

// The windows that the console is made for.
var desktop, laptop, phone = [2]int64{1440, 900}, [2]int64{1366, 650}, [2]int64{375, 667}

// A browser is what Chromium and Firefox can both be made to do.
type browser interface {
	evaluate(expression string) (json.RawMessage, error)
	keys(string) error
	screenshot() ([]byte, error)
}

type chromium struct{ ctx context.Context }

func (c chromium) evaluate(expression string) (json.RawMessage, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
}

func (c chromium) keys(keys string) error { return chromedp.Do(c.ctx, chromedp.KeyEvent(keys)) }

func (c chromium) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
}

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A page is a tab that shows one server's console. Its test fails if it logs an
// error that was not expected, or asks anything of another origin.
type page struct {
	t       *testing.T
	browser browser
	ctx     context.Context // Chromium's
	heddle  *peers.Heddle
	url     string

	mu       sync.Mutex
	requests []string
	errors   []string
	expected []string
}

func needChromium(t *testing.T) string { return peers.Need(t, "chromium", "chromium") }

// simulate opens the console of a new server on a simulated fabric.
func simulate(t *testing.T, fabric string, args ...string) *page {
	t.Helper()
	t.Parallel()
	needChromium(t)
	heddle := peers.StartHeddle(t, append([]string{"--fabric", fabric}, args...)...)
	p := open(t, heddle, "http://"+heddle.HTTP)
	p.see("#summary", "switches")
	heddle.AwaitUp(t)
	return p
}

// open shows the console at an origin, which is the server's or a relay's. The browser can look up no name.
func open(t *testing.T, heddle *peers.Heddle, origin string, more ...chromedp.ExecAllocatorOption) *page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needChromium(t)), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	options = append(options, more...)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	p := &page{t: t, browser: chromium{ctx}, ctx: ctx, heddle: heddle, url: origin + "/"}
	if err := chromedp.Listen(ctx, p.record); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.judge)
	p.do(chromedp.EmulateViewport(desktop[0], desktop[1]), chromedp.Navigate(p.url))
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

func (p *page) explain() {
	if p.t.Failed() {
		text, _ := p.browser.evaluate("location.hash + ' ' + document.body.innerText")
		p.t.Logf("the page says:\n%.2500s", text)
	}
}

func (p *page) judge() {
	p.explain()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) == 0 {
		p.t.Error("no request was recorded")
	}
	for _, url := range p.requests {
		if !strings.HasPrefix(url, p.url) && !strings.HasPrefix(url, "data:") /* the icon of a date input */ {
			p.t.Errorf("the page asked for %s", url)
		}
	}
	for _, text := range p.errors {
		if !slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) }) {
			p.t.Errorf("the page logged: %s", text)
		}
	}
}

func (p *page) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.check(chromedp.Do(p.ctx, steps...))
}

func evaluate[T any](p *page, expression string) (value T) {
	p.t.Helper()
	text, err := p.browser.evaluate(expression)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		p.t.Fatalf("%.300s: %v", expression, err)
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
