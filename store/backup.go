package store

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// A backup waits this long for the history writer, and then goes without what is still queued.
const backupPatience = 2 * time.Second

// Backup writes both databases to w as a .tar.gz, without the M_Keys. It copies
// them within the data folder first, so that however slow w is, it holds up no
// write. A history that is not being stored is left out.
func Backup(w io.Writer, state *State, history *History) error {
	if state == nil {
		return errors.New("there is no state.db to back up")
	}
	dir := filepath.Dir(state.file.path)
	// The history comes first, so that the state has used every generation in it.
	copies := map[string]*os.File{}
	if history != nil && history.file != nil {
		history.awaitWriter()
		copied, err := history.copyTo(dir)
		if err != nil {
			return fmt.Errorf("copying the history: %w", err)
		}
		defer copied.Close()
		copies["history.db"] = copied
	}
	copied, err := state.copyTo(dir)
	if err != nil {
		return fmt.Errorf("copying the state: %w", err)
	}
	defer copied.Close()
	copies["state.db"] = copied
	return writeArchive(w, copies)
}

func (h *History) awaitWriter() {
	busy := func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.err == nil && len(h.snapshots)+len(h.events) > 0
	}
	for deadline := time.Now().Add(backupPatience); busy() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// scratch returns a file with no name, which not even a kill leaves behind.
func scratch(dir string, fill func(*os.File) error) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".backup-*")
	if err != nil {
		return nil, err
	}
	err = os.Remove(f.Name())
	if err == nil {
		err = fill(f)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (h *History) copyTo(dir string) (*os.File, error) {
	return scratch(dir, func(to *os.File) error {
		return h.file.view(func(tx *bolt.Tx) error {
			_, err := tx.WriteTo(to)
			return err
		})
	})
}

// copyTo builds a new database record by record: a copy of the pages would have M_Keys in the free ones.
func (s *State) copyTo(dir string) (*os.File, error) {
	type record struct{ key, sealed []byte }
	buckets := map[string][]record{}
	err := s.file.view(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			var records []record
			err := b.ForEach(func(key, sealed []byte) error {
				if string(name) != valuesBucket || string(key) != mKeysKey {
					records = append(records, record{slices.Clone(key), slices.Clone(sealed)})
				}
				_, err := unseal(key, sealed)
				return err
			})
			buckets[string(name)] = records
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(dir, ".backup-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	db, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		return nil, errors.Join(err, draft.Close())
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for name, records := range buckets {
			b, err := tx.CreateBucket([]byte(name))
			for i := 0; i < len(records) && err == nil; i++ {
				err = b.Put(records[i].key, records[i].sealed)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, errors.Join(err, draft.Close())
	}
	return draft, nil
}

func writeArchive(w io.Writer, files map[string]*os.File) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for an unknown level
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		info, err := files[name].Stat()
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
			return err
		}
		if _, err := io.Copy(archive, io.NewSectionReader(files[name], 0, info.Size())); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressed.Close()
}
