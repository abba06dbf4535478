package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// Config is what an Engine is made from.
type Config struct {
	// Open opens the local port: at the start, and again after the device was lost.
	Open    func(context.Context) (transport.Transport, error)
	State   State
	History History
	Log     *slog.Logger
	Settings
}

// Settings are the operator's choices. Start from DefaultSettings.
type Settings struct {
	// ReadOnly observes the fabric: it takes no part in the election, and sends no Set.
	ReadOnly bool
	Priority uint8  // 0 to 15; the highest is master
	SMKey    uint64 // managers must share it to elect one master

	MKey           uint64        // zero leaves the ports unprotected
	MKeyProtection uint8         // 0 to 3
	MKeyLease      time.Duration // whole seconds; zero never expires

	SubnetPrefix uint64
	LMC          uint8 // each end port gets 1<<LMC LIDs
	MaxVLs       uint8 // data lanes on a cable: 1, 2, 4, 8 or 15

	Routing          routing.Engine
	Roots            []fabric.GUID
	Classes          fabric.Classes
	RoutingFile      routing.Tables // for the file engine
	AllowCreditLoops bool

	PollInterval  time.Duration // each switch is asked for missed changes this often
	AuditInterval time.Duration // each switch and its neighbours are read in full this often
}

// DefaultSettings returns the settings of `heddle serve` with no flags.
func DefaultSettings() Settings {
	return Settings{
		SMKey:         1, // OpenSM's, which ignores a manager with another
		MKeyLease:     time.Minute,
		SubnetPrefix:  fabric.DefaultSubnetPrefix,
		MaxVLs:        15,
		Routing:       routing.Auto,
		PollInterval:  10 * time.Second,
		AuditInterval: 10 * time.Minute,
	}
}

// State is what must outlive the process. Each write is durable when it returns,
// because the engine sends the Sets that depend on it next.
type State interface {
	// LIDs returns the first LID that each port last held, by port GUID.
	LIDs() (map[fabric.GUID]fabric.LID, error)
	// SaveLIDs updates those ports alone. A zero LID forgets the port.
	SaveLIDs(map[fabric.GUID]fabric.LID) error
	// MKeys returns the keys that ports may hold, newest first.
	MKeys() ([]uint64, error)
	SaveMKeys([]uint64) error
	// Generation returns the last generation saved, or zero.
	Generation() (uint64, error)
	SaveGeneration(uint64) error
}

// History keeps what happened. The engine never waits for it: no method may block.
type History interface {
	Record(*fabric.Snapshot)
	// Log numbers the events and keeps them.
	Log(...fabric.Event)
	// Err returns why the latest write failed, or nil if it did not.
	Err() error
}
