package daemon

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/heddle-sm/heddle/store"
)

// data is the open data folder.
type data struct {
	dir     string
	state   *store.State
	history *store.History
}

// openData needs state.db, and does without history.db if it must.
func openData(o Options) (d data, err error) {
	if d.dir = o.DataDir; d.dir == "" {
		if d.dir, err = o.Fabric.defaultDataDir(); err != nil {
			return d, err
		}
	}
	switch d.state, err = store.OpenState(d.dir); {
	case errors.Is(err, store.ErrLocked):
		return d, fmt.Errorf("%w: stop the other Heddle, or give this one another --data-dir", err)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrFormat):
		return d, fmt.Errorf("%w; it was left untouched: restore it, or move it away to start with no remembered LIDs or M_Keys", err)
	case err != nil:
		return d, fmt.Errorf("%w: give a --data-dir that can be written", err)
	}
	if d.history, err = store.OpenHistory(d.dir, o.Retention); err != nil {
		o.Log.Error("running without stored history; the file was left untouched, and can be moved away before the next start", "error", err)
		d.history = store.WithoutHistory(err)
	}
	if err := d.continueGenerations(); err != nil {
		d.close(o.Log)
		return d, err
	}
	return d, nil
}

// continueGenerations keeps a new or restored state.db from reusing the history's numbers.
func (d data) continueGenerations() error {
	saved, err := d.state.Generation()
	for newest := range d.history.Snapshots() {
		if err == nil && newest.Generation > saved {
			return d.state.SaveGeneration(newest.Generation)
		}
		break
	}
	return err
}

func (d data) close(log *slog.Logger) {
	if err := errors.Join(d.history.Close(), d.state.Close()); err != nil {
		log.Error("closing the databases", "error", err)
	}
}
