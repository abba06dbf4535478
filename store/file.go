// Package store keeps Heddle's two databases. State is small and synchronous:
// the fabric depends on it. History is large and asynchronous, and can be deleted.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The reasons for which a database is refused. The file is then left as it was.
var (
	ErrLocked  = errors.New("in use by another process")
	ErrDamaged = errors.New("damaged")
	ErrFormat  = errors.New("not in a format that this version of Heddle reads")
)

const (
	// Format 2 stores an Intent as differences. A file of format 1 becomes one when it is first given an Intent.
	oldestFormat, format = 1, 2

	// In the meta bucket, the key that is the kind of file has the format.
	metaBucket = "heddle"

	lockTimeout = 200 * time.Millisecond
)

// A file is a bbolt database whose values carry checksums, and whose
// transactions turn the faults of a damaged file into errors.
type file struct {
	path string
	db   *bolt.DB
	// After a fault bbolt may still hold its locks, so it is not called again.
	faulted atomic.Bool
}

var errFault = fmt.Errorf("%w: a page is missing or overwritten", ErrDamaged)

// openFile opens dir/KIND.db for writing only once it has passed inspection.
func openFile(dir, kind string, buckets ...string) (*file, error) {
	f := &file{path: filepath.Join(dir, kind+".db")}
	_, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(f.path, kind, buckets)
	}
	if err == nil {
		err = guard(func() error { return inspect(f.path, kind, buckets) })
	}
	if err == nil {
		f.db, err = openBolt(f.path, bolt.Options{})
	}
	return f, f.named(err)
}

// create makes the file appear whole, so that an empty one is known to be damaged.
func create(path, kind string, buckets []string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "."+kind+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	db, err := bolt.Open(draft.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range append(buckets, metaBucket) {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return markFormat(tx, kind)
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace the file of a process that got there first.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

func openBolt(path string, options bolt.Options) (*bolt.DB, error) {
	options.Timeout = lockTimeout
	db, err := bolt.Open(path, 0o600, &options)
	var system syscall.Errno
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.As(err, &system):
		return nil, system
	}
	return nil, fmt.Errorf("%w, or not a database: %w", ErrDamaged, err)
}

// inspect reads the file through a read-only handle.
func inspect(path, kind string, buckets []string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return fmt.Errorf("%w: it is empty", ErrDamaged)
	}
	db, err := openBolt(path, bolt.Options{ReadOnly: true, PreLoadFreelist: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return fmt.Errorf("%w: it is cut short, at %d of %d bytes", ErrDamaged, info.Size(), tx.Size())
		}
		if err := checkFormat(tx, kind); err != nil {
			return err
		}
		for _, name := range buckets {
			if err := bucketOf(tx, name).check(); err != nil {
				return err
			}
		}
		return checkPages(tx)
	})
}

// checkPages finds a damaged free list or page header, which only a write would
// trip over: each page must be free or in use, and not both. bbolt's own Check
// runs where guard cannot reach, and can take minutes over one wrong number.
func checkPages(tx *bolt.Tx) error {
	total := int(tx.Size()) / tx.DB().Info().PageSize
	id, free, used := 2, 0, 0 // the first two pages are the file's headers
	for ; id < total; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type == "free" {
			free++
			continue
		}
		id += page.OverflowCount
		if page.Type != "freelist" {
			used += 1 + page.OverflowCount
		}
	}
	tree := tx.Cursor().Bucket().Stats()
	if id != total || free != tx.DB().Stats().FreePageN || used != tree.BranchPageN+tree.BranchOverflowN+tree.LeafPageN+tree.LeafOverflowN {
		return fmt.Errorf("%w: its pages do not add up", ErrDamaged)
	}
	return nil
}

// markFormat keeps an earlier Heddle from opening a file that it would misread.
func markFormat(tx *bolt.Tx, kind string) error {
	return bucketOf(tx, metaBucket).put([]byte(kind), number(format))
}

func checkFormat(tx *bolt.Tx, kind string) error {
	meta := bucketOf(tx, metaBucket)
	if meta.Bucket == nil || meta.Get([]byte(kind)) == nil {
		return fmt.Errorf("%w: it is not a Heddle %s database", ErrFormat, kind)
	}
	value, err := meta.get([]byte(kind))
	if err != nil {
		return err
	}
	if found := binary.BigEndian.Uint64(value); found < oldestFormat || found > format {
		return fmt.Errorf("%w: it has format %d, not %d to %d", ErrFormat, found, oldestFormat, format)
	}
	return nil
}

// guard runs work that reads the mapped file. bbolt panics on a page that makes
// no sense, and a page past the end of the file is a memory fault.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = errFault
		}
	}()
	return work()
}

func (f *file) view(work func(*bolt.Tx) error) error {
	return f.guarded(func() error { return f.db.View(work) })
}

func (f *file) update(work func(*bolt.Tx) error) error {
	return f.guarded(func() error { return f.db.Update(work) })
}

func (f *file) close() error { return f.guarded(f.db.Close) }

func (f *file) guarded(work func() error) error {
	if f.faulted.Load() {
		return f.named(errFault)
	}
	err := guard(work)
	if errors.Is(err, errFault) {
		f.faulted.Store(true)
	}
	return f.named(err)
}

func (f *file) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path, err)
}
