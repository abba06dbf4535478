package store

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	indexBucket  = "snapshots" // generation to an entry, written after its chunks
	chunksBucket = "chunks"    // generation and position to part of a difference
	eventsBucket = "events"    // sequence number to an event

	queuedSnapshots = 16
	queuedEvents    = 1 << 16
	cachedSnapshots = 2
)

// Retention bounds the history. The newest snapshot is kept whatever it says.
type Retention struct {
	MaxBytes int64
	MaxAge   time.Duration
}

// DefaultRetention returns the limits of `heddle serve` with no flags.
func DefaultRetention() Retention { return Retention{MaxBytes: 1 << 30, MaxAge: 90 * 24 * time.Hour} }

// History is history.db: snapshots, events and counters. Record, Log and Err never wait
// for the disk, and what they queue can be read at once. It is safe for
// concurrent use.
type History struct {
	file *file // nil if nothing is stored

	wake    chan struct{}
	stop    chan struct{}
	stopped sync.WaitGroup

	replaying sync.Mutex // one replay at a time bounds the memory and the CPU that readers take
	cache     *lru.Cache[uint64, *fabric.Snapshot]

	mu        sync.Mutex // never held across I/O
	err       error
	stored    []entry            // oldest first; elements are never changed
	snapshots []*fabric.Snapshot // not stored yet, oldest first
	events    []fabric.Event     // likewise
	sequence  uint64             // no event has a higher number
	lastAudit fabric.Event       // the newest with a revision
	logged    chan struct{}      // closed and replaced by Log
	counters  counterQueue
}

func newHistory() *History {
	cache, _ := lru.New[uint64, *fabric.Snapshot](cachedSnapshots) // fails only for a size below 1
	return &History{
		wake: make(chan struct{}, 1), stop: make(chan struct{}), logged: make(chan struct{}), cache: cache,
		counters: counterQueue{shown: map[fabric.PortID]*fabric.Counts{}},
	}
}

// OpenHistory opens history.db in dir, and makes both if they are absent.
func OpenHistory(dir string, keep Retention) (*History, error) {
	f, err := openFile(dir, "history", indexBucket, chunksBucket, eventsBucket)
	if err != nil {
		return nil, err
	}
	h := newHistory()
	h.file = f
	if err := f.view(h.load); err != nil {
		f.db.Close()
		return nil, err
	}
	w := &writer{History: h, keep: keep}
	if err := cmp.Or(f.view(w.countEvents), f.view(w.measureCounters)); err != nil {
		f.db.Close()
		return nil, err
	}
	h.err = f.update(h.reserveNumbers) // before any is given out; if it fails, each write of events tries again
	h.stopped.Go(w.run)
	return h, nil
}

// WithoutHistory returns a History that stores nothing, and whose Err is cause.
// It still answers for the latest snapshots and events.
func WithoutHistory(cause error) *History {
	h := newHistory()
	h.err = cause
	return h
}

func (h *History) load(tx *bolt.Tx) error {
	if err := h.loadEventMarks(tx); err != nil {
		return err
	}
	return bucketOf(tx, indexBucket).scan(nil, func(_, value []byte) (bool, error) {
		h.stored = append(h.stored, entry{})
		return true, json.Unmarshal(value, &h.stored[len(h.stored)-1])
	})
}

// Close writes what is queued, or says why it could not, and releases the file.
func (h *History) Close() error {
	close(h.stop)
	h.stopped.Wait()
	if h.file == nil {
		return nil
	}
	err := h.Err()
	if err == nil {
		err = h.file.update(h.releaseNumbers)
	}
	return cmp.Or(err, h.file.close())
}

// Record queues a snapshot, whose generation must be above all before it. If the
// writer has fallen behind, the oldest in the queue is skipped.
func (h *History) Record(s *fabric.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.snapshots) == queuedSnapshots {
		h.snapshots = slices.Delete(h.snapshots, 0, 1)
	}
	h.snapshots = append(h.snapshots, s)
	h.wakeWriter()
}

// Err returns why the latest write failed, or nil if it did not.
func (h *History) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err
}

func (h *History) wakeWriter() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}
