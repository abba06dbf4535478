package release

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestUnit(t *testing.T) {
	analyze := peers.Need(t, "systemd-analyze", "systemd")
	unit := inCheckout(t, "deploy/heddle.service")
	run(t, analyze, "security", "--offline=true", "--threshold=25", unit)

	// verify wants the program to exist, and only warns of a key that it does not know.
	unit = write(t, "heddle.service", strings.ReplaceAll(read(t, unit), "/usr/bin/heddle", peers.HeddleBinary()))
	if out, err := exec.Command(analyze, "verify", "--man=no", unit).CombinedOutput(); err != nil || strings.Contains(string(out), "heddle") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}

// systemd accepts each of these, and each has a way to leave a fabric with no SM.
func TestUnitKeepsAManager(t *testing.T) {
	unit := read(t, inCheckout(t, "deploy/heddle.service"))
	wantAll(t, unit, "\nRestart=on-failure\n", "\nStartLimitIntervalSec=0\n")
	for setting, harm := range map[string]string{
		"Conflicts=":                "starting an observer would stop the master",
		"RestartPreventExitStatus=": "a panic and the watchdog end with the status of a wrong setting",
	} {
		if strings.Contains(unit, "\n"+setting) {
			t.Errorf("the unit has %s, but %s", setting, harm)
		}
	}
}

// listenAsSystemd returns the socket that programs started from now on will notify, and its next message.
func listenAsSystemd(t *testing.T) (_ net.PacketConn, next func() string) {
	dir, err := os.MkdirTemp("", "notify") //nolint:usetesting // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, err := net.ListenPacket("unixgram", filepath.Join(dir, "socket"))
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	must(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	t.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())
	return socket, func() string {
		message := make([]byte, 256)
		n, _, err := socket.ReadFrom(message)
		must(t, err)
		return string(message[:n])
	}
}

func TestIsNeverReadyWithoutItsPort(t *testing.T) {
	plan, err := sim.Shape(sim.Demo)
	must(t, err)
	host := peers.StartIBSim(t, plan).At("")
	host.StartHeddle(t).AwaitUp(t)

	socket, next := listenAsSystemd(t)
	output, err := exec.Command(peers.HeddleBinary(), "serve", "--fabric", "ibsim:"+host.Socket, "--data-dir", t.TempDir(),
		"--http-listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0").CombinedOutput()
	if err == nil {
		t.Fatalf("a second manager ran on the same port: %s", output)
	}
	_, err = socket.WriteTo([]byte("the end"), socket.LocalAddr())
	must(t, err)
	wantAll(t, next(), "the end")
}

func TestNotifiesSystemd(t *testing.T) {
	_, next := listenAsSystemd(t)
	t.Setenv("WATCHDOG_USEC", "200000")

	h := peers.StartHeddle(t, "--fabric", "sim")
	wantAll(t, next(), "READY=1")
	h.HangUp() // as ExecReload does
	peers.Await(t, "the reload", func() bool { return strings.Contains(h.Log(), "reloaded") })
	for next() != "WATCHDOG=1\nSTATUS=master" {
		continue
	}
	go h.Stop()
	for next() != "STOPPING=1" {
		continue
	}
}

// canonical spells alike the values that mean the same.
func canonical(value string) string {
	value = strings.Trim(value, `"`)
	if duration, err := time.ParseDuration(value); value == "false" || err == nil && duration == 0 {
		return ""
	} else if err == nil {
		return duration.String()
	}
	return value
}

func TestExampleSettings(t *testing.T) {
	example := read(t, inCheckout(t, "deploy/heddle.yaml"))
	setting := regexp.MustCompile(`(?m)^#([a-z-]+): (.*)$`)
	shown, defaults := map[string]string{}, map[string]string{}
	for _, match := range setting.FindAllStringSubmatch(example, -1) {
		shown[match[1]] = canonical(match[2])
	}
	flag := regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z-]+) .*?(?:\(default ([^)]+)\))?$`)
	for _, match := range flag.FindAllStringSubmatch(run(t, peers.HeddleBinary(), "serve", "--help"), -1) {
		if name := match[1]; name != "help" && name != "config" {
			defaults[name] = canonical(match[2])
		}
	}
	if diff := cmp.Diff(defaults, shown); diff != "" || len(shown) == 0 {
		t.Errorf("deploy/heddle.yaml must show every setting with its default (-flags +file):\n%s", diff)
	}
	bringUp(t, peers.HeddleBinary(), "--config", inCheckout(t, "deploy/heddle.yaml"))
	bringUp(t, peers.HeddleBinary(), "--config", write(t, "all.yaml", setting.ReplaceAllString(example, "$1: $2")))
}
