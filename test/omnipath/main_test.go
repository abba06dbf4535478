// Package omnipath runs Heddle beside Debian's opa-fm and the vendor's tools, on a simulated Omni-Path fabric.
// They did not take their layouts from Heddle, as its simulator did.
package omnipath

import (
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

const (
	shape = "leafspine:5,3,4,2"
	links = 50
)

// A site is a server with its simulated fabric, and a host of that which runs no manager.
type site struct {
	peers.OmniPathHost
	heddle *peers.Heddle
}

func serve(t *testing.T, args ...string) site {
	t.Helper()
	host := peers.OmniPathHost{Socket: "heddle-" + rand.Text(), Node: "node00006"}
	s := site{host, peers.StartHeddle(t, append([]string{"--fabric", "opasim:" + shape, "--sim-socket", host.Socket}, args...)...)}
	t.Cleanup(func() {
		s.heddle.Stop() // which logs the last of them
		if strings.Contains(s.heddle.Log(), "broke a rule") {
			t.Error("a rule of the simulator was broken")
		}
	})
	return s
}

// topology returns what Heddle has seen.
func (s site) topology(t *testing.T) *fabric.Topology {
	t.Helper()
	seen, err := files.ReadTopology("heddle topology", strings.NewReader(s.heddle.Run(t, "topology")))
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

func endpoint(t testing.TB, in *fabric.Topology, name string) fabric.Endpoint {
	t.Helper()
	e, err := in.FindEndpoint(name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// shows runs a command line, whose output must match each pattern. A space in one stands for any white space.
func (s site) shows(t *testing.T, line string, patterns ...string) {
	t.Helper()
	words := strings.Fields(line)
	out := s.Run(t, words[0], words[1:]...)
	for _, pattern := range patterns {
		if !regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s+`)).MatchString(out) {
			t.Errorf("%s does not show %q:\n%s", line, pattern, out)
		}
	}
}
