package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/test/peers"
)

// A firefox is driven by Marionette, whose messages are JSON arrays, each after its length and a colon.
type firefox struct {
	conn    net.Conn
	replies *bufio.Reader
	sent    int
}

func (f *firefox) receive(into any) error {
	var length int
	if _, err := fmt.Fscanf(f.replies, "%d:", &length); err != nil {
		return err
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(f.replies, text); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// call returns the value in a command's result, if it has one.
func (f *firefox) call(command string, parameters map[string]any) (json.RawMessage, error) {
	f.sent++
	text, _ := json.Marshal([]any{0, f.sent, "WebDriver:" + command, parameters})
	_ = f.conn.SetDeadline(time.Now().Add(patience))
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(text), text); err != nil {
		return nil, err
	}
	var failure, result struct {
		Message string
		Value   json.RawMessage
	}
	if err := f.receive(&[]any{new(int), new(int), &failure, &result}); err != nil {
		return nil, err
	}
	if failure.Message != "" {
		return nil, fmt.Errorf("%s: %s", command, failure.Message)
	}
	return result.Value, nil
}

func (f *firefox) evaluate(expression string) (json.RawMessage, error) {
	return f.call("ExecuteScript", map[string]any{"script": "return " + expression, "args": []any{}})
}

func (f *firefox) keys(keys string) error {
	var strokes []map[string]string
	for _, key := range strings.NewReplacer(kb.Enter, "\ue007", kb.Tab, "\ue004").Replace(keys) {
		strokes = append(strokes, map[string]string{"type": "keyDown", "value": string(key)}, map[string]string{"type": "keyUp", "value": string(key)})
	}
	_, err := f.call("PerformActions", map[string]any{"actions": []any{map[string]any{"type": "key", "id": "keyboard", "actions": strokes}}})
	return err
}

func (f *firefox) screenshot() (image []byte, _ error) {
	encoded, err := f.call("TakeScreenshot", map[string]any{"full": false})
	if err == nil {
		err = json.Unmarshal(encoded, &image)
	}
	return image, err
}

// firefoxSettings let it choose its port, and look up no name.
const firefoxSettings = `user_pref("marionette.port", 0); user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);`

func openInFirefox(t *testing.T, program string, heddle *peers.Heddle) *page {
	f, profile := new(firefox), t.TempDir()
	p := &page{t: t, browser: f, heddle: heddle, url: "http://" + heddle.HTTP + "/"}
	p.check(os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
	command := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	command.Env = append(os.Environ(), "HOME="+profile)
	t.Cleanup(peers.Start(t, command).Stop)

	p.until("Firefox to listen", func() bool {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err == nil
	})
	t.Cleanup(func() { f.conn.Close() })
	f.replies = bufio.NewReader(f.conn)
	p.check(f.receive(new(any))) // its greeting
	for _, step := range []struct {
		command    string
		parameters map[string]any
	}{{"NewSession", map[string]any{}}, {"SetWindowRect", map[string]any{"width": 1366, "height": 740}}, {"Navigate", map[string]any{"url": p.url}}} {
		_, err := f.call(step.command, step.parameters)
		p.check(err)
	}
	t.Cleanup(p.explain)
	return p
}

func TestTheMainViewsInFirefox(t *testing.T) {
	t.Parallel()
	program := peers.Need(t, "firefox-esr", "firefox-esr")
	p := openInFirefox(t, program, peers.StartHeddle(t, "--fabric", "sim", "--counter-interval", "1s"))
	p.await(`(addEventListener("error", e => document.body.dataset.error = e.message), true)`)
	p.see("#health", "Fabric up")
	p.count("#map .switch", 9)
	p.await(apart)

	p.find("leaf0004/9")
	p.press("#panel button", "Drain…")
	p.enter("[name=reason]", "from Firefox"+kb.Enter)
	p.confirm("No host would lose another", "Drain")
	p.see("#drains", "from Firefox")

	for _, s := range stage(t, p.heddle) {
		p.arrive(s)
		p.await(fits)
		p.photograph("firefox-" + s.name)
	}
	if failure := evaluate[string](p, `document.body.dataset.error ?? ""`); failure != "" {
		t.Errorf("the page threw: %s", failure)
	}
}
