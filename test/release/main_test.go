// Package release tests what a site installs: the packages, the image, the unit,
// the example settings, the metrics with their alerts, and the client examples.
package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inCheckout returns the absolute path of one of the project's files.
func inCheckout(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", name))
	must(t, err)
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// output returns what a command that must succeed printed.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command, err, out, &stderr)
	}
	return string(out)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, exec.Command(program, args...))
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// bringUp has a program bring the simulated fabric up, in an empty folder and with nothing in its environment but a home.
func bringUp(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, append([]string{"serve", "--fabric", "sim", "--once"}, args...)...)
	command.Dir, command.Env = t.TempDir(), []string{"HOME=" + t.TempDir()}
	wantAll(t, output(t, command), "The fabric is up: 9 switches, 36 end ports")
}
