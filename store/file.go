// Package store keeps Heddle's two databases. State is small and synchronous:
// the fabric depends on it. History is large and asynchronous, and can be deleted.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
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
	format = 1

	// The meta bucket has one key, the kind of file, whose value is the format.
	metaBucket = "heddle"

	lockTimeout = 200 * time.Millisecond
	// Opening checks this many bytes of each bucket's values, so that a large
	// history does not delay a takeover. Any value is checked when it is read.
	checkedAtOpen = 64 << 20
)

// A file is a bbolt database whose values carry checksums, and whose
// transactions turn the faults of a damaged file into errors.
type file struct {
	path string
	db   *bolt.DB
}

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
		return bucketOf(tx, metaBucket).put([]byte(kind), number(format))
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
	var system *fs.PathError
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.As(err, &system):
		return nil, system.Err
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
		// This comes last because it runs on a goroutine that guard does not cover.
		for fault := range tx.Check() {
			err = fmt.Errorf("%w: %w", ErrDamaged, fault)
		}
		return err
	})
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
	if found := binary.BigEndian.Uint64(value); found != format {
		return fmt.Errorf("%w: it has format %d, not %d", ErrFormat, found, format)
	}
	return nil
}

// guard runs work that reads the mapped file. bbolt panics on a page that makes
// no sense, and a page past the end of the file is a memory fault.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%w: a page is missing or overwritten", ErrDamaged)
		}
	}()
	return work()
}

func (f *file) view(work func(*bolt.Tx) error) error {
	return f.named(guard(func() error { return f.db.View(work) }))
}

func (f *file) update(work func(*bolt.Tx) error) error {
	return f.named(guard(func() error { return f.db.Update(work) }))
}

func (f *file) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// number encodes n so that keys sort by it.
func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// A bucket ends each value with a checksum of key and value: bbolt has none.
type bucket struct{ *bolt.Bucket }

func bucketOf(tx *bolt.Tx, name string) bucket { return bucket{tx.Bucket([]byte(name))} }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func (b bucket) put(key, value []byte) error {
	return b.Put(key, binary.BigEndian.AppendUint32(slices.Clone(value), checksum(key, value)))
}

// get returns nil for an absent key. The value lasts as long as the transaction.
func (b bucket) get(key []byte) ([]byte, error) {
	if sealed := b.Get(key); sealed != nil {
		return unseal(key, sealed)
	}
	return nil, nil
}

func unseal(key, sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, fmt.Errorf("%w: a record fails its checksum", ErrDamaged)
	}
	return sealed[:end], nil
}

// scan visits the records from a key on, until visit returns false or an error.
func (b bucket) scan(from []byte, visit func(key, value []byte) (more bool, _ error)) error {
	c := b.Cursor()
	for key, sealed := c.Seek(from); key != nil; key, sealed = c.Next() {
		value, err := unseal(key, sealed)
		if err != nil {
			return err
		}
		if more, err := visit(key, value); !more || err != nil {
			return err
		}
	}
	return nil
}

// deleteWhile removes the records from a key on, for as long as they are doomed.
func (b bucket) deleteWhile(from []byte, doomed func(key, sealed []byte) bool) error {
	c := b.Cursor()
	// Seek each time: after a Delete, Next can skip a record.
	for key, sealed := c.Seek(from); key != nil && doomed(key, sealed); key, sealed = c.Seek(from) {
		from = slices.Clone(key)
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return nil
}

func (b bucket) check() error {
	if b.Bucket == nil {
		return fmt.Errorf("%w: a bucket is missing", ErrDamaged)
	}
	checked := 0
	return b.ForEach(func(key, sealed []byte) (err error) {
		if checked += len(sealed); checked <= checkedAtOpen {
			_, err = unseal(key, sealed)
		}
		return err
	})
}
