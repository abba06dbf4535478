package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestFindAHostAndItsSwitch(t *testing.T) {
	p := simulate(t, "sim")
	p.see("#findings", "None.")
	p.find("node00020")
	p.see("#map .callout.chosen", "node00020")
	p.press("#ports button", "leaf0003/3")
	p.see("#node h3", "leaf0003")
	p.count("#ports tbody tr", 12)
	p.photograph("switch")

	p.press("summary", "Forwarding table")
	p.enter("#table-filter", "port:3")
	p.count("#table tbody tr", 1)
	p.see("#table tbody tr", "node00020")

	p.enter("#map", kb.ArrowRight)
	p.see("#node h3", "leaf0004")
	p.mouse(p.centre("#map .host", "node00000"), down, up)
	p.see("#node h3", "node00000")

	p.expect("404")
	p.enter("#search", "nobody"+kb.Enter)
	p.see("#matches", `no node is called "nobody"`)
}

func TestATraceFollowsAnUnpluggedCable(t *testing.T) {
	p := simulate(t, "sim")
	var path struct{ Records []struct{ ExitPort int } }
	p.heddle.Get(t, "/v1/trace?source=node00001&destination=node00020", &path)
	uplink := path.Records[1].ExitPort
	exitIs := fmt.Sprintf(`document.querySelector("#trace tbody tr:nth-child(2) td:last-child")?.textContent === "%d"`, uplink)

	p.trace("node00001", "node00020")
	p.see("#trace-result", "Reachable over 4 cables")
	p.count("#map .cable.chosen", 4)
	p.await("%s", exitIs)

	p.press("#trace button", "leaf0000")
	p.press("#ports button", fmt.Sprint("Port ", uplink))
	p.press("#cable button", "Unplug")
	p.see("#health", "1 problem")
	p.see("#findings", fmt.Sprint("leaf0000/", uplink))
	p.see("#events li.bad", "is down")
	p.count("#map .cable.bad.broken", 1)
	p.press("[role=tab]", "Trace")
	p.await("!(%s)", exitIs)
	p.see("#trace-result", "Reachable over 4 cables")
	p.count("#map .cable.chosen", 4)

	p.do(chromedp.Reload())
	p.press("#findings button", "Link lost")
	p.press("#cable button", "Replug")
	p.see("#findings", "None.")
	p.count("#map .cable.bad", 0)
}

func TestASwitchThatIsCutOffIsOneProblem(t *testing.T) {
	p := simulate(t, "sim:leafspine:3,2,2,1")
	p.heddle.Run(t, "sim", "unplug", "leaf0002/3")
	p.see("#findings", "Link lost")
	p.heddle.Run(t, "sim", "unplug", "leaf0002/4")
	p.see("#findings", "switch leaf0002 was lost")
	p.see("#health", "1 problem")
	p.count("#map .switch", 4)
	p.count("#map .cable.bad", 2)
	p.photograph("gone")

	p.heddle.Run(t, "sim", "replug", "leaf0002/3")
	p.count("#map .switch", 5)
	p.see("#findings", "Link lost")
	p.count("#map .cable.bad", 1)
}

func TestTheLoopTestShowsACorruptedCable(t *testing.T) {
	p := simulate(t, "sim")
	p.find("leaf0004")
	p.press("#ports button", "Port 12")
	p.press("#cable button", "Corrupt")
	p.see("#cable", "Corrupted.")

	p.press("[role=tab]", "Loop test")
	p.press("#loop button", "Start") // without consent
	p.await(`document.activeElement.id === "loop-consent"`)
	p.startLoopTest("3600") // and stopped once it has its verdicts, however slow the machine
	p.see("#loop-result", "35 passed")
	p.see("#loop-result", "1 failed")
	p.photograph("running")
	stop := p.centre("#loop button", "Stop")
	p.mouse(stop, down)
	p.awaitPoll() // a redraw must not swallow the click
	p.mouse(stop, up)
	p.see("#loop-result", "Stopped")
	if n := p.asked("loop-test:start"); n != 1 {
		t.Errorf("%d tests were asked for, and one had consent", n)
	}
	p.see("#loop-result", "35 passed")
	p.see("#loop-result li.bad", "leaf0004/12")
	p.see("#findings", "Loop test failed")
	p.count("#map .cable.bad", 1)
	p.see("#map .cable.bad", "leaf0004/12")
	p.count("#map .bundle.good", 17)
	p.photograph("loop-test")

	p.heddle.Run(t, "sim", "slow", "leaf0001/7")
	p.see("#findings", "Degraded cable")
	p.find("leaf0001")
	p.see("#ports tr:nth-child(7)", "Degraded cable")
	p.heddle.Run(t, "drain", "leaf0005/9", "--reason", "to be reseated")
	p.see("#drains", "to be reseated")
	p.trace("node00001", "node00020")
	p.see("#trace-result", "Reachable")
	p.mouse(point{}, up) // out of the picture
	p.photograph("console")

	p.startLoopTest("0.1")
	p.see("#loop-result", "Completed")
}

func TestNamesStayText(t *testing.T) {
	const (
		markup  = "<img src=x onerror=alert(1)><b id=planted>"
		name    = markup + "\x1b[2J\a\u202e"
		spelled = markup + `\x1b[2J`
	)
	file := filepath.Join(t.TempDir(), "names.topology")
	topology := fmt.Sprintf("Hca 1 \"a\"\n[1] \"s\"[1]\n\nHca 1 \"b\" # \"h%[1]s\"\n[1] \"s\"[2]\n\nSwitch 4 \"s\" # \"s%[1]s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\n", name)
	if err := os.WriteFile(file, []byte(topology), 0o600); err != nil {
		t.Fatal(err)
	}
	p := simulate(t, "sim:"+file)
	clean := func(where, text string) {
		t.Helper()
		p.see(where, text)
		p.await(`!document.querySelector("#planted, [onerror]") && !/[\x1b\x07\u202e]/.test(document.body.textContent)`)
	}
	p.enter("#search", "h<img")
	clean("#matches", "h"+spelled)
	p.keys(kb.Enter)
	clean("#node h3", "h"+spelled)
	clean("#map .switch", "s"+spelled)
	p.press("#node button", "Trace to here")
	p.enter("#trace-source", "a"+kb.Enter)
	clean("#trace-result", "s"+spelled)
	p.press("#trace-result button", "s"+spelled)
	p.press("summary", "Forwarding table")
	clean("#table", "h"+spelled)

	for _, command := range [][]string{{"nodes"}, {"links"}, {"lft"}, {"trace", "lid:1", "lid:3"}} {
		if out := p.heddle.Run(t, command...); strings.ContainsAny(out, "\x1b\a\u202e") || !strings.Contains(out, spelled) {
			t.Errorf("heddle %s printed %q", command, out)
		}
	}

	var host struct{ GUID string }
	p.heddle.Get(t, "/v1/nodes/lid:3", &host)
	p.expect("/v1/trace") // its destination is about to go
	p.heddle.Run(t, "drain", host.GUID+"/1", "--force", "--reason", "r"+name)
	clean("#drains", "r"+spelled)
	clean("#ports", "r"+spelled)
	clean("#events", "r"+spelled)
	p.heddle.Run(t, "undrain", host.GUID+"/1")

	p.press("#ports button", "Port 2")
	p.press("#cable button", "Unplug")
	clean("#findings", "h"+spelled)
	clean("#events", "h"+spelled)
}
