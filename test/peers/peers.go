// Package peers runs, for a test, the programs that Heddle must agree with: ibsim,
// OpenSM and the tools of infiniband-diags. Whatever it starts ends with the test.
package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// patience bounds each wait, so that a peer that hangs fails one test.
const patience = time.Minute

// Need returns the path of a program. If it is not installed the test is skipped,
// or under CI=true it fails.
func Need(t testing.TB, program, debianPackage string) string {
	t.Helper()
	return NeedFrom(t, program, "apt-get install "+debianPackage)
}

// NeedFrom is Need for a program that is installed by some other command.
func NeedFrom(t testing.TB, program, install string) string {
	t.Helper()
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	give := t.Skipf
	if os.Getenv("CI") == "true" {
		give = t.Fatalf
	}
	give("%s is not installed: %s", program, install)
	return ""
}

// Await waits until a condition holds, and fails the test if it never does.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s after %v", what, patience)
		}
	}
}

// A Process is a running peer.
type Process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

// Start runs any other program until the test ends.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	return start(t, command, filepath.Join(t.TempDir(), "log"))
}

// start sends the command's errors, and any output that is not spoken for, to log.
func start(t testing.TB, command *exec.Cmd, log string) *Process {
	t.Helper()
	file, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	command.Stderr = file
	if command.Stdout == nil {
		command.Stdout = file
	}
	dieWithParent(command)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{command: command, log: log, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = command.Wait() // a peer is ended by a signal
	}()
	t.Cleanup(p.Kill)
	return p
}

// Kill ends the process at once, as a crash would.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // fails only if it has already ended
	<-p.exited
}

// Stop asks the process to end, and waits until it has.
func (p *Process) Stop() {
	_ = p.command.Process.Signal(os.Interrupt)
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
}

// Log returns what the process has logged so far.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
