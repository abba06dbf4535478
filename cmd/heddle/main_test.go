package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// patience bounds each wait for a condition.
const patience = time.Minute

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"heddle": main}) }

// TestScripts runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	exits STATUS ARGS...      run heddle, and require that exit status
//	start NAME ARGS...        run heddle in the background, into NAME.out and NAME.err
//	await FILE REGEXP         wait until the file matches
//	serve ARGS...             start a server, wait for its fabric, and point clients at it
//	signal NAME SIGNAL        send HUP, KILL, or TERM or INT and require a clean exit
//	get PATH                  print the server's REST reply
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("HEDDLE_HTTP_LISTEN", "127.0.0.1:0")
			env.Setenv("HEDDLE_GRPC_LISTEN", "127.0.0.1:0")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[jobsKey{}] = jobs{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "start": start, "await": await, "serve": serve, "signal": sendSignal, "get": get,
		},
	})
}

type (
	jobs    map[string]*exec.Cmd
	jobsKey struct{}
)

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec("heddle", args[1:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit status is %d", code)
	}
}

func start(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("heddle", args[1:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "GORACE", "GOCOVERDIR", "HEDDLE_SERVER", "HEDDLE_HTTP_LISTEN", "HEDDLE_GRPC_LISTEN"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	create := func(suffix string) *os.File {
		file, err := os.Create(ts.MkAbs(args[0] + suffix))
		ts.Check(err)
		ts.Defer(func() { file.Close() })
		return file
	}
	cmd.Stdout, cmd.Stderr = create(".out"), create(".err")
	ts.Check(cmd.Start())
	ts.Value(jobsKey{}).(jobs)[args[0]] = cmd
	ts.Defer(func() { // both fail if the script has already stopped it
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

func await(ts *testscript.TestScript, _ bool, args []string) { awaitMatch(ts, args[0], args[1]) }

func awaitMatch(ts *testscript.TestScript, file, pattern string) []string {
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := wanted.FindStringSubmatch(ts.ReadFile(file)); match != nil {
			return match
		}
	}
	ts.Fatalf("%s never matched %s:\n%s", file, pattern, ts.ReadFile(file))
	return nil
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	start(ts, false, append([]string{"server", "serve"}, args...))
	match := awaitMatch(ts, "server.out", `REST +(http://[^/]+)\S*\ngRPC +(\S+)\n(?s:.*)(The fabric is up|Observing)`)
	ts.Setenv("REST", match[1])
	ts.Setenv("HEDDLE_SERVER", match[2])
}

func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	cmd := ts.Value(jobsKey{}).(jobs)[args[0]]
	ts.Check(cmd.Process.Signal(map[string]os.Signal{"TERM": syscall.SIGTERM, "INT": os.Interrupt, "KILL": os.Kill, "HUP": syscall.SIGHUP}[args[1]]))
	if args[1] == "HUP" {
		return
	}
	if err := cmd.Wait(); err != nil && args[1] != "KILL" {
		ts.Fatalf("%v:\n%s", err, ts.ReadFile(args[0]+".err"))
	}
}

func get(ts *testscript.TestScript, _ bool, args []string) {
	reply, err := http.Get(ts.Getenv("REST") + args[0])
	ts.Check(err)
	defer reply.Body.Close()
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
}
