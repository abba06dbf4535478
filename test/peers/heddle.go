package peers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// binaryVariable passes the program's path from RunWithHeddle to the tests.
const binaryVariable = "TEST_HEDDLE"

// RunWithHeddle is a TestMain that first builds the heddle program, as a user would.
func RunWithHeddle(m *testing.M) {
	dir, err := os.MkdirTemp("", "heddle")
	if err == nil {
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-o", dir, "github.com/heddle-sm/heddle/cmd/heddle")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = errors.Join(build.Run(), os.Setenv(binaryVariable, filepath.Join(dir, "heddle")))
	}
	if err != nil {
		panic(fmt.Errorf("building heddle: %w", err))
	}
	m.Run()
}

// HeddleBinary returns the path of the program that RunWithHeddle built.
func HeddleBinary() string { return os.Getenv(binaryVariable) }

// A Heddle is a running `heddle serve`.
type Heddle struct {
	*Process
	HTTP, GRPC string // host:port
	DataDir    string
}

// StartHeddle serves on free ports, and waits until the server listens. Args come
// after its own flags, and so can override them.
func StartHeddle(t testing.TB, args ...string) *Heddle {
	t.Helper()
	dir := t.TempDir()
	serve := []string{"serve", "--data-dir", filepath.Join(dir, "data"), "--http-listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"}
	h := &Heddle{Process: start(t, exec.Command(HeddleBinary(), append(serve, args...)...), filepath.Join(dir, "log"))}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("heddle %s:\n%s", strings.Join(args, " "), h.Log())
		}
	})
	banner := regexp.MustCompile(`REST +https?://([^/]+)\S*\ngRPC +(\S+)\nData +(\S+)\n`)
	Await(t, "heddle to listen", func() bool {
		match := banner.FindStringSubmatch(h.Log())
		if match != nil {
			h.HTTP, h.GRPC, h.DataDir = match[1], match[2], match[3]
			return true
		}
		select {
		case <-h.exited:
			t.Fatal("heddle exited")
		default:
		}
		return false
	})
	return h
}

// StartHeddle starts an SM on this host of an ibsim.
func (h Host) StartHeddle(t testing.TB, args ...string) *Heddle {
	t.Helper()
	return StartHeddle(t, append([]string{"--fabric", strings.TrimSuffix("ibsim:"+h.Socket+"/"+h.Node, "/")}, args...)...)
}

// HangUp sends SIGHUP.
func (h *Heddle) HangUp() { _ = h.command.Process.Signal(syscall.SIGHUP) }

// Env returns the environment in which client commands reach this server.
func (h *Heddle) Env() []string {
	return append(os.Environ(), "HEDDLE_SERVER="+h.GRPC, "HEDDLE_DATA_DIR="+h.DataDir)
}

// Try runs a client command against the server, and returns its standard output.
func (h *Heddle) Try(args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(HeddleBinary(), args...)
	command.Env, command.Stderr = h.Env(), &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("heddle %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

// Run is Try for a command that must succeed.
func (h *Heddle) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := h.Try(args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Text returns the reply to an HTTP request.
func (h *Heddle) Text(t testing.TB, path string) string {
	t.Helper()
	response, err := http.Get("http://" + h.HTTP + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v: %s", path, response.Status, err, body)
	}
	return string(body)
}

// Get decodes the reply to a REST request.
func (h *Heddle) Get(t testing.TB, path string, reply any) {
	t.Helper()
	body := h.Text(t, path)
	if err := json.Unmarshal([]byte(body), reply); err != nil {
		t.Fatalf("GET %s: %v: %s", path, err, body)
	}
}

// Status is the part of the API's status that tests look at.
type Status struct {
	Role, RoleReason string
	Up               bool
	Generation       uint64 `json:",string"`
	Problems         []struct{ Kind, Message string }
	OtherManagers    []struct{ Role string }
	Summary          struct{ Switches, EndPorts, Links int }
	LastSweep        struct{ BlocksWritten int }
}

// AwaitStatus returns the first status that fits.
func (h *Heddle) AwaitStatus(t testing.TB, what string, fits func(Status) bool) (s Status) {
	t.Helper()
	Await(t, what, func() bool {
		s = Status{}
		h.Get(t, "/v1/status", &s)
		return fits(s)
	})
	return s
}

// AwaitUp waits until the server is master of a fabric that is up.
func (h *Heddle) AwaitUp(t testing.TB) Status {
	t.Helper()
	return h.AwaitStatus(t, "the fabric to be up", func(s Status) bool { return s.Up })
}

// AwaitRole waits until the server has a role, such as ROLE_STANDBY, and a snapshot.
func (h *Heddle) AwaitRole(t testing.TB, role string) Status {
	t.Helper()
	return h.AwaitStatus(t, role, func(s Status) bool { return s.Role == role && s.Generation > 0 })
}
