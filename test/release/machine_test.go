package release

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// What the packages' scripts may ask of systemctl.
const (
	reloads = "daemon-reload\n"
	stops   = "disable --now heddle.service\n"
)

// A machine is a scratch root where systemd seems to run, with a systemctl that only takes notes.
type machine struct{ root, tools string }

func newMachine(t *testing.T) machine {
	m := machine{t.TempDir(), t.TempDir()}
	for _, dir := range []string{"run/systemd/system", "var/lib/dpkg", "var/lib/heddle"} {
		must(t, os.MkdirAll(m.path(dir), 0o755))
	}
	must(t, os.WriteFile(filepath.Join(m.tools, "systemctl"), []byte("#!/bin/sh\necho \"$@\" >>\"$CALLS\"\n"), 0o755))
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

// run runs a command that must make exactly these calls of systemctl.
func (m machine) run(t *testing.T, calls, program string, args ...string) {
	t.Helper()
	notes, command := write(t, "calls", ""), exec.Command(program, args...)
	command.Env = []string{"PATH=" + m.tools + ":/usr/bin:/bin:/usr/sbin:/sbin", "DPKG_ROOT=" + m.root, "CALLS=" + notes}
	output(t, command)
	if got := read(t, notes); got != calls {
		t.Errorf("%v asked systemctl for %q, want %q", args, got, calls)
	}
}

func (m machine) wantFiles(t *testing.T, files map[string]bool) {
	t.Helper()
	for name, want := range files {
		if _, err := os.Stat(m.path(name)); errors.Is(err, fs.ErrNotExist) == want {
			t.Errorf("%s: there is %v, want %v", name, !want, want)
		}
	}
}

func installUpgradeAndPurge(t *testing.T, deb string) {
	const program, settings, state = "usr/bin/heddle", "etc/heddle/heddle.yaml", "var/lib/heddle/state.db"
	m := newMachine(t)
	dpkg := func(calls, action, subject string) {
		t.Helper()
		m.run(t, calls, peers.Need(t, "dpkg", "dpkg"), "--root", m.root, "--log", os.DevNull, "--force-not-root,script-chrootless", action, subject)
	}
	dpkg(reloads, "--install", deb)
	must(t, os.WriteFile(m.path(settings), []byte("priority: 7\n"), 0o600))
	must(t, os.WriteFile(m.path(state), nil, 0o600))

	dpkg(reloads+reloads, "--install", deb)
	m.wantFiles(t, map[string]bool{program: true})
	dpkg(stops+reloads, "--remove", "heddle")
	m.wantFiles(t, map[string]bool{program: false})
	wantAll(t, read(t, m.path(settings)), "priority: 7")
	dpkg(reloads, "--purge", "heddle")
	m.wantFiles(t, map[string]bool{settings: false, state: true})

	must(t, os.Remove(m.path("run/systemd/system")))
	dpkg("", "--install", deb)
	dpkg("", "--purge", "heddle")
}
