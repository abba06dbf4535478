package browser

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/heddle-sm/heddle/test/peers"
)

func (p *page) addToken(name, role string) string {
	p.t.Helper()
	return strings.TrimSpace(p.heddle.Run(p.t, "tokens", "add", name, "--role", role, "--data-dir", p.heddle.DataDir))
}

func (p *page) operatorToken() string {
	p.t.Helper()
	file, err := os.ReadFile(filepath.Join(p.heddle.DataDir, "operator.token"))
	p.check(err)
	return strings.TrimSpace(string(file))
}

func (p *page) signIn(token, role string) {
	p.t.Helper()
	p.press("#caller", "")
	p.enter("#token", token+kb.Enter)
	p.count("#sign-in[open]", 0)
	p.see("#caller", role)
}

func TestAWrongTokenLeavesTheGoodOne(t *testing.T) {
	p := simulate(t, "sim")
	p.expect("status of 401")
	p.see("#caller", "Operator") // as anyone on loopback is, on the simulator
	p.see("#managers", "Master node00000")
	viewer := p.addToken("wall", "viewer")
	p.signIn(viewer, "Viewer")

	p.find("leaf0001/7")
	p.press("#panel button", "Unplug")
	p.see("#sign-in", "needs an operator's token")
	p.enter("#token", "mistaken"+kb.Enter)
	p.see("#sign-in", "does not know this token")
	p.enter("#token", viewer+kb.Enter)
	p.see("#sign-in", "That is a viewer's token")
	p.press("#sign-in button", "Cancel")
	p.do(chromedp.Reload())
	p.see("#caller", "Viewer")
	p.see("#link-state", "Active")

	// What was asked for goes ahead once the token will do.
	p.press("#panel button", "Unplug")
	p.enter("#token", p.operatorToken()+kb.Enter)
	p.see("#link-state", "Down")
	p.see("#caller", "Operator")
	if p.asked("changeCable") != 1 || p.asked(viewer)+p.asked(p.operatorToken()) > 0 {
		t.Errorf("the cable was changed %d times, or a token was in a URL", p.asked("changeCable"))
	}
}

func TestARevokedTokenLeavesNothingGreen(t *testing.T) {
	p := simulate(t, "sim")
	p.expect("status of 401", "net::ERR_")
	p.signIn(p.addToken("wall", "viewer"), "Viewer")
	p.heddle.Run(t, "tokens", "remove", "wall", "--data-dir", p.heddle.DataDir)
	p.see("#health.bad", "Not live")
	p.see("#outage", "does not know this token")
	p.heddle.Run(t, "sim", "unplug", "leaf0001/7")
	p.press("#outage button", "Sign in")
	p.awaitPoll() // which goes on behind the dialog, and does not fall back on being a local operator
	p.see("#health.bad", "Not live")
	p.lacks("body", "--token-file")
	p.heddle.Stop()
	p.see("#outage", "not answering")
}

// ownAddress returns one of this machine's that is not loopback, so that the server takes its caller for a remote one.
func ownAddress(t *testing.T) string {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if own, isIP := address.(*net.IPNet); isIP && own.IP.To4() != nil && own.IP.IsGlobalUnicast() {
			return own.IP.String()
		}
	}
	peers.NeedFrom(t, "an IPv4 address that is not loopback", "give this machine one")
	return ""
}

func TestARemoteBrowserOverTLS(t *testing.T) {
	t.Parallel()
	needChromium(t)
	address := ownAddress(t)
	cert, key := peers.SelfSigned(t)
	pair, err := tls.LoadX509KeyPair(cert, key)
	if err != nil {
		t.Fatal(err)
	}
	pin := sha256.Sum256(pair.Leaf.RawSubjectPublicKeyInfo)
	heddle := peers.StartHeddle(t, "--fabric", "sim", "--tls-cert", cert, "--tls-key", key, "--http-listen", address+":0")
	_, port, _ := net.SplitHostPort(heddle.HTTP)
	p := open(t, heddle, "https://sm.example.invalid:"+port,
		chromedp.Flag("host-resolver-rules", "MAP sm.example.invalid "+address+", MAP * ~NOTFOUND"),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(pin[:])))
	p.expect("status of 401")

	p.see("#sign-in", "This server needs a token.")
	p.keys(kb.Escape)
	p.awaitPoll()
	p.count("#sign-in[open], #map .switch", 0)
	p.see("#health", "Not live")
	p.lacks("body", "--token-file")

	p.signIn(" "+p.addToken("wall", "viewer")+" ", "Viewer")
	p.count("#map .switch", 9)
	p.find("leaf0001/7")
	p.press("#panel button", "Drain…")
	p.enter("#token", p.addToken("ada", "operator")+kb.Enter)
	p.enter("[name=reason]", "from afar"+kb.Enter)
	p.confirm("No host would lose another", "Drain")
	p.tab("Events")
	p.see("#events", "(from afar) by token ada")

	p.press("#caller", "")
	p.press("#sign-in button", "Sign out")
	p.see("#outage", "needs a token")
}
