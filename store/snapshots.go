package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/heddle-sm/heddle/fabric"
)

// ErrNoSnapshot is wrapped by the error for a generation or a time that is not kept.
var ErrNoSnapshot = errors.New("no such snapshot")

// A SnapshotInfo describes a snapshot without loading it.
type SnapshotInfo struct {
	Generation                        uint64
	Time                              time.Time
	Cause                             string
	Nodes, Switches, Cables, Problems int
	Bytes                             int64 // in the file; zero while it is queued
}

type entry struct {
	SnapshotInfo
	Checkpoint bool
}

// describe does its own counting, because Topology.Summary builds the index of names.
func describe(s *fabric.Snapshot) SnapshotInfo {
	info := SnapshotInfo{Generation: s.Generation, Time: s.Time, Cause: s.Cause, Nodes: len(s.Topology.Nodes()), Problems: len(s.Problems)}
	for range s.Topology.Switches() {
		info.Switches++
	}
	for range s.Topology.Cables() {
		info.Cables++
	}
	return info
}

func (h *History) contents() (stored []entry, queued []*fabric.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stored, slices.Clone(h.snapshots)
}

// Snapshots yields what is kept, newest first.
func (h *History) Snapshots() iter.Seq[SnapshotInfo] {
	return func(yield func(SnapshotInfo) bool) {
		stored, queued := h.contents()
		for _, s := range slices.Backward(queued) {
			if !yield(describe(s)) {
				return
			}
		}
		for _, e := range slices.Backward(stored) {
			if !yield(e.SnapshotInfo) {
				return
			}
		}
	}
}

// SnapshotAt returns the last snapshot kept from that time or before.
func (h *History) SnapshotAt(ctx context.Context, at time.Time) (*fabric.Snapshot, error) {
	stored, queued := h.contents()
	for _, s := range slices.Backward(queued) {
		if !s.Time.After(at) {
			return s, nil
		}
	}
	for _, e := range slices.Backward(stored) {
		if !e.Time.After(at) {
			return h.Snapshot(ctx, e.Generation)
		}
	}
	return nil, h.missing("nothing is kept from " + at.UTC().Format(time.RFC3339) + " or before")
}

// Snapshot returns one generation.
func (h *History) Snapshot(ctx context.Context, generation uint64) (*fabric.Snapshot, error) {
	if s, _ := h.locate(generation); s != nil {
		return s, nil
	}
	h.replaying.Lock()
	defer h.replaying.Unlock()
	s, chain := h.locate(generation)
	switch {
	case s != nil:
		return s, nil
	case chain == nil:
		return nil, h.missing(fmt.Sprintf("generation %d is not kept", generation))
	}
	_, s, err := h.replayOn(ctx, nil, chain)
	if err == nil {
		h.cache.Add(generation, s)
	}
	return s, err
}

// locate returns the snapshot if it is in memory, or else the entries to replay, or neither.
func (h *History) locate(generation uint64) (*fabric.Snapshot, []entry) {
	stored, queued := h.contents()
	if i := slices.IndexFunc(queued, func(s *fabric.Snapshot) bool { return s.Generation == generation }); i >= 0 {
		return queued[i], nil
	}
	last, found := slices.BinarySearchFunc(stored, generation, func(e entry, g uint64) int { return cmp.Compare(e.Generation, g) })
	if !found {
		return nil, nil
	}
	if s, ok := h.cache.Get(generation); ok {
		return s, nil
	}
	first := last
	for first > 0 && !stored[first].Checkpoint {
		first--
	}
	return nil, stored[first : last+1]
}

// advance applies some differences.
func (h *History) advance(ctx context.Context, r *replay, differences []entry) error {
	in, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(compressionWindow))
	if err != nil {
		return err
	}
	defer in.Close()
	for _, e := range differences {
		if err := cmp.Or(ctx.Err(), in.Reset(&chunkReader{file: h.file, generation: e.Generation})); err != nil {
			return err
		}
		if err := r.readDifference(in); err != nil {
			return err
		}
	}
	return nil
}

func (h *History) missing(what string) error {
	stored, queued := h.contents()
	var oldest SnapshotInfo
	switch {
	case len(stored) > 0:
		oldest = stored[0].SnapshotInfo
	case len(queued) > 0:
		oldest = describe(queued[0])
	default:
		return fmt.Errorf("%w: the history is empty", ErrNoSnapshot)
	}
	return fmt.Errorf("%w: %s; the history starts with generation %d, at %s",
		ErrNoSnapshot, what, oldest.Generation, oldest.Time.UTC().Format(time.RFC3339))
}
