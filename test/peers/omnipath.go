package peers

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const (
	opaFMProgram  = "/usr/lib/opa-fm/runtime/sm"
	opaFMSettings = "/etc/opa-fm/opafm.xml"
)

// An OmniPathHost is a host of a simulated Omni-Path fabric, where the vendor's programs can run.
type OmniPathHost struct {
	Socket string // the value of --sim-socket
	Node   string // empty for the last
}

// At returns another host of the same fabric.
func (h OmniPathHost) At(node string) OmniPathHost { return OmniPathHost{h.Socket, node} }

func (h OmniPathHost) command(ctx context.Context, t testing.TB, program string, args []string) *exec.Cmd {
	t.Helper()
	Need(t, "cc", "gcc libibumad-dev libibverbs-dev")
	_, source, _, _ := runtime.Caller(0)
	command := exec.CommandContext(ctx, filepath.Join(filepath.Dir(source), "../omnipath/run"), append([]string{h.Socket, program}, args...)...)
	command.Env = append(os.Environ(), "SIM_HOST="+h.Node)
	return command
}

// Run runs one of the vendor's tools, and returns its standard output.
func (h OmniPathHost) Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	output, err := h.Try(t, tool, args...)
	check(t, err)
	return output
}

// Try is Run for a tool that may fail.
func (h OmniPathHost) Try(t testing.TB, tool string, args ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return outputOf(h.command(ctx, t, Need(t, tool, "opa-basic-tools opa-fastfabric"), args))
}

// An OPAFM is a running opa-fm.
type OPAFM struct {
	*Process
	Settings string // the path of its opafm.xml
}

// StartOPAFM runs it with Debian's settings, except that each pair of a path, such as Pm/Start, and a value changes the first such element.
func (h OmniPathHost) StartOPAFM(t testing.TB, changes ...string) *OPAFM {
	t.Helper()
	program, dir := Need(t, opaFMProgram, "opa-fm"), t.TempDir()
	log, file := filepath.Join(dir, "log"), filepath.Join(dir, "opafm.xml")
	shipped, err := os.ReadFile(opaFMSettings)
	check(t, err)
	settings := regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(string(shipped), "")
	settings = strings.Replace(settings, "<Shared>", "<Shared><LogFile>"+log+"</LogFile>", 1)
	for changes = append(changes, "CoreDumpLimit", "0"); len(changes) > 0; changes = changes[2:] {
		at := regexp.MustCompile("(?s)<" + strings.ReplaceAll(changes[0], "/", ">.*?<") + ">([^<]*)").FindStringSubmatchIndex(settings)
		if at == nil {
			t.Fatalf("%s has no %s", opaFMSettings, changes[0])
		}
		settings = settings[:at[2]] + changes[1] + settings[at[3]:]
	}
	check(t, os.WriteFile(file, []byte(settings), 0o600))
	fm := &OPAFM{start(t, h.command(context.Background(), t, program, []string{"-n", "-e", "sm_0", "-X", file}), log), file}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("opa-fm:\n%s", fm.Log())
		}
	})
	return fm
}

// Sweeps returns how many it has finished as master.
func (fm *OPAFM) Sweeps() int { return strings.Count(fm.Log(), "DISCOVERY CYCLE END") }

// AwaitSweep waits until it has finished more than that many.
func (fm *OPAFM) AwaitSweep(t testing.TB, after int) {
	t.Helper()
	Await(t, "opa-fm to finish a sweep", func() bool { return fm.Sweeps() > after })
}
