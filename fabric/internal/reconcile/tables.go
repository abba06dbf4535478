package reconcile

import (
	"context"

	"github.com/heddle-sm/heddle/fabric/internal/verify"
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
	for _, stage := range tables.Stages {
		if err := w.writeStage(ctx, stage); err != nil || w.interrupted() {
			return err
		}
	}
	w.reconciler.installed = tables.Forwarding
	return w.writeMFTTops(ctx, &tables.Forwarding.Multicast)
}

func (w *pass) writeStage(ctx context.Context, stage verify.Stage) error {
	if len(stage.LFTs)+len(stage.MFTs) == 0 {
		return nil
	}
	b := w.sweep.Client.Batch()
	for _, n := range w.subnet.Switches() {
		if table := stage.LFTs[n.GUID]; table != nil && !holdsLFT(n.Switch, table) {
			w.writeLFT(b, n, table)
		}
		w.writeMFT(b, n, stage.MFTs[n.GUID])
	}
	return b.Wait(ctx)
}
