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
	// It is then given the port's GUID, since another port may lead to another subnet.
	Open    func(ctx context.Context, same fabric.GUID) (transport.Transport, error)
	State   State
	Intents IntentStore
	History History
	// Samples, if not nil, keeps the ports' counters over time.
	Samples CounterHistory
	// Records keeps the expected fabric and any hold; if it is nil, they last as long as the Engine.
	// SharedRecords, if not nil, is a store that all the fabric's managers use.
	Records, SharedRecords RecordStore
	Log                    *slog.Logger
	// OnSweep, if not nil, gets the report of each sweep that makes a generation. It must not block.
	OnSweep func(fabric.SweepReport)
	Settings

	router func(*routing.Graph, routing.Options) (*routing.Result, error) // for tests; nil is routing.Route
}

// State is what must outlive the process. Each write is durable when it returns,
// because the engine sends the Sets that depend on it next.
type State interface {
	// LIDs returns the first LID that each port last held, by port GUID.
	LIDs() (map[fabric.GUID]fabric.LID, error)
	// SaveLIDs updates those ports alone. A zero LID forgets the port.
	SaveLIDs(map[fabric.GUID]fabric.LID) error
	// PKeyIndexes returns the partition table that each port was last given, by port
	// GUID, in a map for the caller to keep.
	PKeyIndexes() (map[fabric.GUID][]fabric.PKey, error)
	// SavePKeyIndexes updates those ports alone. An empty table forgets the port.
	SavePKeyIndexes(map[fabric.GUID][]fabric.PKey) error
	// MKeys returns the keys that ports may hold, newest first.
	MKeys() ([]uint64, error)
	SaveMKeys([]uint64) error
	// Generation returns the last generation saved, or zero.
	Generation() (uint64, error)
	SaveGeneration(uint64) error
	LoopTestState
}

// History keeps what happened. The engine never waits for it: no method may block.
type History interface {
	Record(*fabric.Snapshot)
	// Log numbers the events and keeps them.
	Log(...fabric.Event)
	// Err returns why the latest write failed, or nil if it did not.
	Err() error
}

// CounterHistory keeps what the ports counted.
type CounterHistory interface {
	// RecordCounters must not block.
	RecordCounters([]fabric.CounterSample)
	// ShownErrors returns the latest Shown of each port, in a map for the caller to keep, and when ports were last read.
	ShownErrors() (map[fabric.PortID]*fabric.Counts, time.Time, error)
}
