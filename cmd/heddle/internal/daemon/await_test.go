package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestOnceSucceedsOnlyWithTheWholeFabricUp(t *testing.T) {
	master := fabric.Manager{Role: fabric.Master}
	problem := func(kind fabric.ProblemKind) []fabric.Problem {
		return []fabric.Problem{{Kind: kind, Message: "leaf7"}}
	}
	for want, s := range map[string]fabric.Status{
		"<nil>": {Self: master, Up: true, Problems: slices.Concat(problem(fabric.DegradedCable), problem(fabric.StorageFailed))},

		"the fabric is up, but not all of it: leaf7": {Self: master, Up: true, Problems: problem(fabric.SilentNode)},
		"the fabric is not up: leaf7":                {Self: master, Problems: problem(fabric.RoutingFailed)},
		"another manager holds the fabric: ufm1":     {Self: fabric.Manager{Role: fabric.Standby}, RoleReason: "ufm1"},
	} {
		if got := fmt.Sprint(shortfall(s)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFabricsDoNotShareADefaultFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	users := map[string]string{}
	for _, text := range []string{"umad", "sim", "sim:fattree:4", "sim:fattree:6", "sim:a/net", "sim:b/net", "ibsim:net", "ibsim:net/host", "ibsim:../umad"} {
		f, err := ParseFabric(text)
		if err != nil {
			t.Fatal(err)
		}
		dir, err := f.defaultDataDir()
		if err != nil || users[dir] != "" || filepath.Dir(dir) != filepath.Join(os.Getenv("XDG_STATE_HOME"), "heddle") {
			t.Errorf("%s has %s (%v), also used by %q", text, dir, err, users[dir])
		}
		users[dir] = text
	}
}
