package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

// onIBSim opens the console of a server that takes its fabric for a real one.
func onIBSim(t *testing.T, args ...string) *page {
	t.Helper()
	needChromium(t)
	plan, err := sim.Shape("leafspine:2,2,2,1")
	if err != nil {
		t.Fatal(err)
	}
	heddle := peers.StartIBSim(t, plan).StartHeddle(t, args...)
	return open(t, heddle, heddle.HTTP)
}

func TestAViewerIsAskedForAToken(t *testing.T) {
	p := onIBSim(t)
	p.see("#health", "Fabric up")
	file, err := os.ReadFile(filepath.Join(p.heddle.DataDir, "operator.token"))
	if err != nil {
		t.Fatal(err)
	}
	token := strings.TrimSpace(string(file))
	p.expect("status of 401", "status of 403")
	p.startLoopTest("3600")
	p.see("#token-dialog", "needs an operator's token")
	p.photograph("token")
	p.enter("#token", "mistaken"+kb.Enter)
	p.see("#token-dialog", "does not know that token")
	p.enter("#token", token+kb.Enter)
	p.see("#loop-stage", "Running")

	p.do(chromedp.Reload())
	p.press("[role=tab]", "Loop test")
	p.press("#loop button", "Stop")
	p.see("#loop-result", "Stopped")
	if p.asked(token) > 0 {
		t.Error("the token was in a URL")
	}
}

func TestAStrangerSeesNothingWithoutAToken(t *testing.T) {
	needChromium(t)
	heddle := peers.StartHeddle(t, "--fabric", "sim")
	token := strings.TrimSpace(heddle.Run(t, "tokens", "add", "wall", "--role", "viewer", "--data-dir", heddle.DataDir))
	r := startRelay(t, heddle)
	r.remote.Store(true)
	p := open(t, heddle, r.address)
	p.expect("status of 401")
	p.see("#token-dialog", "Token")
	p.keys(kb.Escape)
	p.see("#lost", "needs a token")
	p.awaitPoll()
	p.count("#token-dialog[open], #map .switch", 0)

	p.press("header button", "Token")
	p.enter("#token", " "+token+" "+kb.Enter)
	p.see("#health", "Fabric up")
	p.count("#map .switch", 9)
}

func TestARealFabricHasNoFaultsToStage(t *testing.T) {
	p := onIBSim(t)
	p.see("#health", "Fabric up")
	p.find("leaf0001")
	p.press("#ports button", "Port 3")
	p.see("#cable", "leaf0001/3")
	p.count("#cable button", 0)
}

func TestAnObserverOffersNoLoopTest(t *testing.T) {
	p := onIBSim(t, "--read-only")
	p.see("#health", "Observer")
	p.count("#map .switch", 4)
	p.press("[role=tab]", "Loop test")
	p.see("#loop p", "Only the master")
	p.count("#loop-form[hidden]", 1)
}
