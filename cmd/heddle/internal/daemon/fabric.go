package daemon

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/fabric/sim/umadsocket"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/capture"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
	"github.com/heddle-sm/heddle/fabric/transport/umad"
	"github.com/heddle-sm/heddle/server"
)

// A Fabric is the value of --fabric: where the SM's port is.
type Fabric struct {
	kind, argument string
}

// ParseFabric reads umad[:PORT], ibsim:NAME[/NODE], sim[:FILE|:SHAPE] or opasim[:FILE|:SHAPE].
func ParseFabric(text string) (Fabric, error) {
	kind, argument, _ := strings.Cut(text, ":")
	kind = strings.ToLower(kind)
	switch {
	case Fabric{kind: kind}.isEmbedded():
		return Fabric{kind, cmp.Or(argument, sim.Demo)}, nil
	case kind == "umad", kind == "ibsim" && argument != "":
		return Fabric{kind, argument}, nil
	}
	return Fabric{}, fmt.Errorf("%q is not a fabric: want umad, umad:DEVICE/PORT, umad:PORTGUID, ibsim:NAME[/NODE], sim, sim:FILE or sim:SHAPE, or for Omni-Path opasim in place of sim", text)
}

func (f Fabric) isEmbedded() bool { return f.kind == "sim" || f.kind == "opasim" }

// An opener opens the port, which after the first time is known by its GUID.
type opener func(fabric.GUID) (transport.Transport, error)

// capturedIn keeps one record of packets, however often the port is opened.
func (open opener) capturedIn(ring *capture.Ring) opener {
	return func(same fabric.GUID) (transport.Transport, error) {
		port, err := open(same)
		if err != nil {
			return nil, err
		}
		return ring.Wrap(port), nil
	}
}

// attach returns the way to open the port, and the embedded simulator if that is
// behind it. The caller closes the simulator.
func (f Fabric) attach() (opener, *server.Simulation, error) {
	switch f.kind {
	case "sim":
		return f.simulate(input.Topology, sim.New)
	case "opasim":
		return f.simulate(input.OmniPathTopology, sim.NewOmniPath)
	case "ibsim":
		name, node, _ := strings.Cut(f.argument, "/")
		return func(fabric.GUID) (transport.Transport, error) { return ibsim.Open(name, node) }, nil, nil
	}
	return func(same fabric.GUID) (transport.Transport, error) {
		if same != 0 {
			return umad.Open(same.String())
		}
		return umad.Open(f.argument)
	}, nil, nil
}

func (f Fabric) simulate(read func(string) (*fabric.Topology, error), powerUp func(*fabric.Topology, uint64) *sim.Fabric) (opener, *server.Simulation, error) {
	topology, err := read(f.argument)
	if err != nil {
		return nil, nil, err
	}
	simulator := powerUp(topology, 1)
	return func(fabric.GUID) (transport.Transport, error) { return simulator.Open(fabric.PortID{}) }, &server.Simulation{Fabric: simulator, Plan: topology}, nil
}

// serveGuests lets other programs use the simulator, in the way that those for its kind of fabric can.
func serveGuests(name string, s *server.Simulation, log *slog.Logger) (interface{ Close() }, error) {
	if s.IsOmniPath() {
		return umadsocket.Listen(name, s.Fabric, s.Plan, log)
	}
	return socket.Listen(name, s.Fabric, s.Plan, log)
}

// DefaultDataDir returns the data folder of a real fabric.
func DefaultDataDir() (string, error) { return Fabric{kind: "umad"}.defaultDataDir() }

// defaultDataDir gives each simulated fabric a folder of its own, apart from the real one's.
func (f Fabric) defaultDataDir() (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" && f.kind == "umad" && os.Geteuid() == 0 {
		return "/var/lib/heddle", nil
	}
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no default data folder (%w): give --data-dir", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	if f.kind == "umad" {
		return filepath.Join(base, "heddle", "umad"), nil
	}
	identity := f.argument
	if f.isEmbedded() && !sim.IsShape(identity) {
		var err error
		identity, err = filepath.Abs(identity)
		if err != nil {
			return "", err
		}
	}
	sum := sha256.Sum256([]byte(identity))
	label := regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(filepath.Base(identity), "-")
	return filepath.Join(base, "heddle", fmt.Sprintf("%s-%.32s-%x", f.kind, label, sum[:4])), nil
}
