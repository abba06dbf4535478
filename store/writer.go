package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	retryInterval  = 5 * time.Second
	expiryInterval = time.Hour

	eventShare   = 8 // events may take one part in so many of the byte budget
	maxSnapshots = 50_000
	// A chain is a checkpoint and the differences after it. Reading replays one,
	// and retention drops one whole, so none may grow long, large or old.
	maxChainLength = 200
	chainsInBudget = 8

	compressionWindow = 1 << 20 // holds the previous twenty tables or more, which the next resembles
)

// The writer is the one goroutine that changes history.db.
type writer struct {
	*History
	keep       Retention
	compressor *zstd.Encoder
	chain      chain
	eventCount int // in the file

	tiers                            tierSizes
	countersWritten, countersExpired time.Time
}

type chain struct {
	last   *fabric.Snapshot // nil when a checkpoint must come next
	start  time.Time
	length int
	// What further differences may add.
	bytesLeft  int64
	blocksLeft int
}

func (w *writer) run() {
	expiry := time.NewTicker(expiryInterval)
	defer expiry.Stop()
	check := time.NewTicker(counterCheckInterval)
	defer check.Stop()
	wake, retry := w.wake, (<-chan time.Time)(nil)
	for stopping := false; !stopping; {
		var err error
		select {
		case <-wake:
		case <-retry:
		case <-check.C:
			if retry != nil {
				continue
			}
		case <-expiry.C:
			err = w.storeEvents(nil)
		case <-w.stop:
			stopping = true
		}
		if err == nil {
			err = w.drain(stopping)
		}
		w.mu.Lock()
		w.err = err
		w.mu.Unlock()
		switch {
		case errors.Is(err, ErrDamaged):
			return // to write on could only make it worse
		case err != nil:
			wake, retry = nil, time.After(retryInterval)
		default:
			wake, retry = w.wake, nil
		}
	}
}

// drain stores what is queued now. Whatever comes meanwhile wakes the writer again.
func (w *writer) drain(stopping bool) error {
	if err := w.writeEvents(); err != nil {
		return err
	}
	for range queuedSnapshots {
		s := w.oldestQueued()
		if s == nil {
			break
		}
		if err := w.writeSnapshot(s); err != nil {
			return err
		}
	}
	return cmp.Or(w.writeCounters(stopping), w.expireSnapshots())
}

func (w *writer) oldestQueued() *fabric.Snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.snapshots) == 0 {
		return nil
	}
	return w.snapshots[0]
}

func (w *writer) writeSnapshot(s *fabric.Snapshot) error {
	if n := len(w.stored); n > 0 && s.Generation <= w.stored[n-1].Generation {
		return w.file.named(fmt.Errorf("generation %d is not above the newest stored, %d", s.Generation, w.stored[n-1].Generation))
	}
	base := w.chain.base(s, w.keep)
	chunks := &chunkWriter{file: w.file, generation: s.Generation}
	blocks, err := w.compress(chunks, base, s)
	if err != nil {
		return err
	}
	e := entry{SnapshotInfo: describe(s), Checkpoint: base == nil}
	e.Bytes = chunks.written
	err = w.file.update(func(tx *bolt.Tx) error {
		if err := chunks.flush(tx); err != nil {
			return err
		}
		return errors.Join(markFormat(tx, "history"), appendOnly(tx, indexBucket).putJSON(s.Generation, e))
	})
	if err != nil {
		return err
	}
	w.chain.extend(s, e, blocks, w.keep)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stored = append(w.stored, e)
	w.snapshots = slices.DeleteFunc(w.snapshots, func(queued *fabric.Snapshot) bool { return queued == s })
	return nil
}

// compress keeps to one core and the fastest level: the next repair wants the CPU.
func (w *writer) compress(out *chunkWriter, base, s *fabric.Snapshot) (blocks int, err error) {
	if w.compressor == nil {
		w.compressor, err = zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(compressionWindow))
		if err != nil {
			return 0, err
		}
	}
	w.compressor.Reset(out)
	blocks, err = writeDifference(w.compressor, base, s)
	if err != nil {
		return 0, err
	}
	return blocks, w.compressor.Close()
}

// base returns the snapshot to store s against, or nil to make it a checkpoint.
func (c *chain) base(s *fabric.Snapshot, keep Retention) *fabric.Snapshot {
	if c.length >= maxChainLength || c.bytesLeft <= 0 || c.blocksLeft <= 0 || s.Time.Sub(c.start) > keep.MaxAge/chainsInBudget {
		return nil
	}
	return c.last
}

func (c *chain) extend(s *fabric.Snapshot, e entry, blocks int, keep Retention) {
	const alwaysCheap = 1 << 16 // blocks
	if e.Checkpoint {
		*c = chain{start: s.Time, bytesLeft: keep.MaxBytes / chainsInBudget, blocksLeft: blocks + alwaysCheap}
	} else {
		c.bytesLeft -= e.Bytes
		c.blocksLeft -= blocks
	}
	c.last = s
	c.length++
}

// expireSnapshots drops the oldest chains, but never the newest.
func (w *writer) expireSnapshots() error {
	total := w.tiers.total()
	for _, e := range w.stored {
		total += e.Bytes
	}
	first, over := 0, false // over: the chain before this one does not fit
	for i, e := range w.stored {
		if e.Checkpoint {
			if i > 0 && (over || time.Since(e.Time) > w.keep.MaxAge) {
				first = i
			}
			over = total > w.keep.MaxBytes-w.keep.MaxBytes/eventShare || len(w.stored)-i > maxSnapshots
		}
		total -= e.Bytes
	}
	if first == 0 {
		return nil
	}
	oldestKept := number(w.stored[first].Generation)
	expired := func(key, _ []byte) bool { return bytes.Compare(key, oldestKept) < 0 }
	w.replaying.Lock() // no chain is deleted under its reader
	defer w.replaying.Unlock()
	err := w.file.update(func(tx *bolt.Tx) error {
		return errors.Join(bucketOf(tx, indexBucket).deleteWhile(nil, expired), bucketOf(tx, chunksBucket).deleteWhile(nil, expired))
	})
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stored = w.stored[first:]
	}
	return err
}
