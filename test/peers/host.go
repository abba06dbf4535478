package peers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A Host is a node of an ibsim, where programs can run.
type Host struct {
	Socket string // IBSIM_SOCKNAME
	Node   string // empty for the first
}

func (h Host) environment() []string {
	environment := append(os.Environ(), "IBSIM_SOCKNAME="+h.Socket)
	if h.Node != "" {
		environment = append(environment, "SIM_HOST="+h.Node)
	}
	return environment
}

func (h Host) command(ctx context.Context, t testing.TB, program string, args []string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(ctx, Need(t, "ibsim-run", "ibsim-utils"), append([]string{program}, args...)...)
	command.Env, command.Dir = h.environment(), t.TempDir() // ibsim's library makes a sysfs tree there
	return command
}

// Run runs a tool of infiniband-diags, and returns its standard output.
func (h Host) Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	output, err := h.Try(t, tool, args...)
	check(t, err)
	return output
}

// Try is Run for a tool that may fail.
func (h Host) Try(t testing.TB, tool string, args ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return outputOf(h.command(ctx, t, Need(t, tool, "infiniband-diags"), args))
}

// outputOf runs a command for its standard output. An error has all that it printed.
func outputOf(command *exec.Cmd) (string, error) {
	var complaints strings.Builder
	command.Stderr = &complaints
	dieWithParent(command)
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", command, err, output, &complaints)
	}
	return string(output), err
}

// An OpenSM is a running OpenSM.
type OpenSM struct {
	*Process
	Directory string // of its dumps and caches
}

// StartOpenSM starts OpenSM with its default settings and args, and does not wait for it.
func (h Host) StartOpenSM(t testing.TB, args ...string) *OpenSM {
	t.Helper()
	// -d2 flushes the log after each line.
	args = append([]string{"-F", os.DevNull, "-d2", "-f", "opensm.log"}, args...)
	command := h.command(context.Background(), t, Need(t, "opensm", "opensm"), args)
	command.Env = append(command.Env, "OSM_CACHE_DIR="+command.Dir, "OSM_TMP_DIR="+command.Dir)
	return &OpenSM{start(t, command, filepath.Join(command.Dir, "opensm.log")), command.Dir}
}

// Sweep waits until a heavy sweep has ended since the call.
func (o *OpenSM) Sweep(t testing.TB) {
	t.Helper()
	sweeps := func() int { return strings.Count(o.Log(), "SUBNET UP") }
	before := sweeps()
	check(t, o.command.Process.Signal(syscall.SIGHUP))
	Await(t, "OpenSM to sweep", func() bool { return sweeps() > before })
}

// AwaitUp waits until OpenSM has brought the subnet up.
func (o *OpenSM) AwaitUp(t testing.TB) {
	t.Helper()
	Await(t, "OpenSM to bring the subnet up", func() bool {
		select {
		case <-o.exited:
			t.Fatalf("OpenSM has ended:\n%s", o.Log())
		default:
		}
		return strings.Contains(o.Log(), "SUBNET UP")
	})
}
