package system

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestProblemsReachAWebhookAndSyslog(t *testing.T) {
	t.Parallel()
	const secret = "correct horse battery staple"
	type post struct{ signed, signature string }
	posts := make(chan post, 10)
	var calls atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if first := calls.Add(1) == 1; first {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		posts <- post{fmt.Sprintf("%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body), r.Header.Get("Webhook-Signature")}
	}))
	defer hook.Close()
	syslog, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer syslog.Close()
	h := peers.StartHeddle(t, "--fabric", "sim", "--webhook", hook.URL+"/hush", "--webhook-secret", secret, "--syslog", "udp:"+syslog.LocalAddr().String())
	h.AwaitUp(t)

	for _, step := range []struct{ command, posted, logged string }{
		{"unplug", `"cleared":false,"kind":"link_lost","severity":"warning"`, `^<28>\w+ +\d+ [\d:]+ \S+ heddle\[\d+\]: warning link_lost: .*leaf0001/8`},
		{"replug", `"cleared":true,"kind":"link_lost"`, `^<29>.* cleared link_lost: `},
	} {
		h.Run(t, "sim", step.command, "leaf0001/8")
		line := make([]byte, 2048)
		_ = syslog.SetReadDeadline(time.Now().Add(time.Minute))
		n, _, err := syslog.ReadFrom(line)
		if err != nil || !regexp.MustCompile(step.logged).Match(line[:n]) {
			t.Fatalf("syslog got %q: %v", line[:n], err)
		}
		peers.Await(t, "the webhook", func() bool { return len(posts) > 0 })
		got := <-posts
		openssl := exec.Command(peers.Need(t, "openssl", "openssl"), "dgst", "-sha256", "-hmac", secret, "-binary")
		openssl.Stdin = strings.NewReader(got.signed)
		want, err := openssl.Output()
		if err != nil || got.signature != "v1,"+base64.StdEncoding.EncodeToString(want) || !strings.Contains(got.signed, step.posted) {
			t.Errorf("the webhook got %+v: %v", got, err)
		}
	}
	if log := h.Log(); strings.Contains(log, "hush") || strings.Contains(log, "horse") {
		t.Error("the log has a secret")
	}
}
