package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// GenerationsDuring returns, oldest first, those that were the latest at some time in a span.
func (h *History) GenerationsDuring(span fabric.Span) (generations []uint64) {
	for info := range h.Snapshots() {
		if !info.Time.After(span.To) {
			generations = append(generations, info.Generation)
		}
		if !info.Time.After(span.From) {
			break
		}
	}
	slices.Reverse(generations)
	return generations
}

// Walk visits some generations, which must be in order. It replays each chain once, and
// passes over any generation that is no longer kept. Visit must not read the history.
func (h *History) Walk(ctx context.Context, generations []uint64, visit func(*fabric.Snapshot)) error {
	h.replaying.Lock()
	defer h.replaying.Unlock()
	var r *replay
	for _, generation := range generations {
		s, chain := h.locate(generation)
		if s == nil && chain != nil {
			var err error
			r, s, err = h.replayOn(ctx, r, chain)
			if err != nil {
				return err
			}
		}
		if s != nil {
			visit(s)
		}
	}
	return ctx.Err()
}

// replayOn takes a replay, which may be nil, to the end of a chain. It starts again unless the replay is on that chain.
func (h *History) replayOn(ctx context.Context, r *replay, chain []entry) (*replay, *fabric.Snapshot, error) {
	done := -1
	if r != nil {
		done = slices.IndexFunc(chain, func(e entry) bool { return e.Generation == r.last.Generation })
	}
	if done < 0 {
		r = newReplay()
	}
	r.tables = maps.Clone(r.tables) // the last snapshot has the map
	err := h.advance(ctx, r, chain[done+1:])
	var s *fabric.Snapshot
	if err == nil {
		s, err = r.snapshot()
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrDamaged) {
		err = h.file.named(fmt.Errorf("%w: generation %d cannot be read: %w", ErrDamaged, chain[len(chain)-1].Generation, err))
	}
	return r, s, err
}
