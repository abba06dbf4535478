package reconcile

import (
	"context"

	"github.com/heddle-sm/heddle/fabric/internal/verify"
	"github.com/heddle-sm/heddle/routing"
)

func (w *pass) removeLoops(ctx context.Context) error {
	if w.plan.Loops.Withdrawn == nil {
		return nil
	}
	err := w.writeStage(ctx, w.verified.LoopRemoval())
	w.result.LoopsRemoved = err == nil && !w.interrupted()
	return err
}

func (w *pass) clearNewISLs(ctx context.Context) error {
	return w.writeStage(ctx, w.verified.Clearing())
}

func (w *pass) awaitTables(context.Context) error {
	w.result.Tables, w.result.Rejection = w.verified.Tables()
	return nil
}

// writeTables stops at a stage that any switch fails, since the next is safe only on top of it.
func (w *pass) writeTables(ctx context.Context) error {
	tables := w.result.Tables
	if err := w.raiseTops(ctx, tables.Forwarding.Result.Tables); err != nil || w.interrupted() {
		return err
	}
	for _, stage := range tables.Stages {
		if err := w.writeStage(ctx, stage); err != nil || w.interrupted() {
			return err
		}
	}
	if err := w.rewriteAdaptiveLFTs(ctx); err != nil || w.interrupted() {
		return err
	}
	w.reconciler.installed = tables.Forwarding
	return w.writeMFTTops(ctx, &tables.Forwarding.Multicast)
}

// raiseTops empties the entries that a higher top brings to life, before any route leads to them.
// It takes one switch at a time, since two with old entries could pass a packet round. A switch
// with no routes carries no traffic yet, and a loop test's LIDs get none until all are written.
func (w *pass) raiseTops(ctx context.Context, routed routing.Tables) error {
	for _, n := range w.subnet.Answering(w.subnet.Switches()) {
		s, want := n.Switch, routed[n.GUID]
		if want.Top() <= s.LFT().Top() || !s.HasRoutes() || s.BlankAboveTop && want.Blocks() == s.LFT().Blocks() {
			continue
		}
		raised := s.LFT().Edit()
		raised.SetTop(want.Top())
		table, b := raised.Table(), w.sweep.Client.Batch()
		w.writeLFT(b, n, table, staleBlocks(s, table))
		if err := b.Wait(ctx); err != nil || w.interrupted() {
			return err
		}
	}
	return nil
}

// rewriteAdaptiveLFTs writes the verified tables once more, whole, where adaptive routing was found on.
func (w *pass) rewriteAdaptiveLFTs(ctx context.Context) error {
	b := w.sweep.Client.Batch()
	for _, n := range w.subnet.Answering(w.subnet.Switches()) {
		if table := n.Switch.LFT(); n.Switch.MustRewrite && table != nil {
			blocks := make([]int, table.Blocks())
			for i := range blocks {
				blocks[i] = i
			}
			w.writeLFT(b, n, table, blocks)
		}
	}
	return b.Wait(ctx)
}

func (w *pass) writeStage(ctx context.Context, stage verify.Stage) error {
	if len(stage.LFTs)+len(stage.MFTs) == 0 {
		return nil
	}
	b := w.sweep.Client.Batch()
	for _, n := range w.subnet.Switches() {
		if table := stage.LFTs[n.GUID]; table != nil && !holdsLFT(n.Switch, table) {
			w.writeLFT(b, n, table, staleBlocks(n.Switch, table))
		}
		w.writeMFT(b, n, stage.MFTs[n.GUID])
	}
	return b.Wait(ctx)
}
