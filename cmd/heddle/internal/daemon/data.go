package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"syscall"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/store/etcd"
)

// data is the open data folder.
type data struct {
	dir     string
	state   state
	shared  *etcd.Intents // nil without etcd
	tokens  *etcd.Tokens  // likewise
	history *store.History
}

type state interface {
	engine.State
	engine.IntentStore
	engine.RecordStore
	io.Closer
}

// noRoom stands in for a state.db that a full disk kept from being made. It has
// nothing to remember, and refuses every write, which the engine reports.
type noRoom struct {
	err   error
	empty *fabric.Intent
}

func (s noRoom) Intent() *fabric.Intent                           { return s.empty }
func (s noRoom) SaveIntent(context.Context, *fabric.Intent) error { return s.err }
func (noRoom) Shared() bool                                       { return false }
func (s noRoom) Err() error                                       { return s.err }

func (noRoom) PKeyIndexes() (map[fabric.GUID][]fabric.PKey, error) {
	return map[fabric.GUID][]fabric.PKey{}, nil
}
func (s noRoom) SavePKeyIndexes(map[fabric.GUID][]fabric.PKey) error { return s.err }

func (noRoom) Records(context.Context, string) (map[string][]byte, error) { return nil, nil }
func (s noRoom) SaveRecords(context.Context, map[string][]byte) error     { return s.err }

func (noRoom) LIDs() (map[fabric.GUID]fabric.LID, error)   { return map[fabric.GUID]fabric.LID{}, nil }
func (noRoom) MKeys() ([]uint64, error)                    { return nil, nil }
func (noRoom) Generation() (uint64, error)                 { return 0, nil }
func (s noRoom) SaveLIDs(map[fabric.GUID]fabric.LID) error { return s.err }
func (s noRoom) SaveMKeys([]uint64) error                  { return s.err }
func (s noRoom) SaveGeneration(uint64) error               { return s.err }
func (noRoom) LoopRecord() (*fabric.LoopRecord, error)     { return nil, nil }
func (s noRoom) SaveLoopRecord(*fabric.LoopRecord) error   { return s.err }
func (noRoom) Close() error                                { return nil }

// openData refuses a state.db that it cannot read, and does without history.db if it must.
func openData(o *Options) (d data, err error) {
	d.dir = o.DataDir
	if d.dir == "" {
		d.dir, err = o.Fabric.defaultDataDir()
		if err != nil {
			return d, err
		}
	}
	d.dir, err = filepath.Abs(d.dir)
	if err != nil {
		return d, err
	}
	d.state, err = store.OpenState(d.dir)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		o.Log.Error("running without stored state or history; make room, and restart", "error", err)
		return data{dir: d.dir, state: noRoom{err, new(fabric.Intent)}, history: store.WithoutHistory(err)}, nil
	case errors.Is(err, store.ErrLocked):
		return d, fmt.Errorf("%w: stop the other Heddle, or give this one another --data-dir", err)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, store.ErrFormat):
		return d, fmt.Errorf("%w; it was left untouched: restore it, or move it away to start with no remembered LIDs or M_Keys", err)
	case err != nil:
		return d, fmt.Errorf("%w: give a --data-dir that can be written", err)
	}
	d.history, err = store.OpenHistory(d.dir, o.Retention)
	if err != nil {
		o.Log.Error("running without stored history; the file was left untouched, and can be moved away before the next start", "error", err)
		d.history = store.WithoutHistory(err)
	}
	if err := d.continueGenerations(); err != nil {
		o.Log.Error("state.db is behind the history, which will refuse the generations that it has", "error", err)
	}
	return d, nil
}

// intents returns where the Intent lives: in etcd if that is asked for, and else in state.db.
func (d *data) intents(ctx context.Context, o *Options) (_ engine.IntentStore, err error) {
	if len(o.Etcd.Endpoints) == 0 {
		return d.state, nil
	}
	state, stored := d.state.(*store.State)
	if !stored {
		return nil, fmt.Errorf("etcd needs a state.db to fall back on: %w", d.state.Err())
	}
	config := o.Etcd
	config.Cache, config.Log = state, o.Log
	d.shared, err = etcd.Open(ctx, config)
	return d.shared, err
}

// sharedRecords returns nil without etcd.
func (d *data) sharedRecords() engine.RecordStore {
	if d.shared == nil {
		return nil
	}
	return d.shared.Records()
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

func (d *data) close(log *slog.Logger) {
	if d.shared != nil {
		d.shared.Close()
	}
	if d.tokens != nil {
		d.tokens.Close()
	}
	if err := errors.Join(d.history.Close(), d.state.Close()); err != nil {
		log.Error("closing the databases", "error", err)
	}
}
