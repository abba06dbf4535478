package store

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

// The most that a backup's files may unpack to. The history's budget is at most 1 TiB.
const (
	maxStateBytes   = 1 << 30
	maxHistoryBytes = 2 << 40
	maxPaddingBytes = 1 << 20
)

// ErrNotBackup means that Restore was given something other than a whole backup.
var ErrNotBackup = errors.New("not a whole backup of Heddle")

// Restore puts a backup's databases into dir, which must have none: the error is
// then fs.ErrExist, or ErrLocked if an SM has one open. Nothing appears
// until the whole archive has passed its checks.
func Restore(dir string, r io.Reader) error {
	if err := requireNoDatabase(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(dir, ".restore-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	names, err := unpack(stage, r)
	if err == nil {
		err = checkUnpacked(stage, names)
	}
	var own *fs.PathError // the disk's fault, and not the archive's
	switch {
	case errors.As(err, &own):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w; nothing was restored", ErrNotBackup, err)
	}
	return install(stage, dir, names)
}

func requireNoDatabase(dir string) error {
	var found error
	for _, name := range []string{"history.db", "state.db"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		err := guard(func() error {
			db, err := openBolt(path, bolt.Options{ReadOnly: true})
			if err != nil {
				return err
			}
			return db.Close()
		})
		if errors.Is(err, ErrLocked) {
			return fmt.Errorf("%s: %w: stop the manager first", path, err)
		}
		found = fmt.Errorf("%s: %w: move state.db and history.db away, or restore into another folder", path, fs.ErrExist)
	}
	return found
}

func unpack(stage string, r io.Reader) (names []string, _ error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("it is no .tar.gz (%w)", err)
	}
	limits := map[string]int64{"state.db": maxStateBytes, "history.db": maxHistoryBytes}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return nil, err
		case limits[header.Name] == 0 || header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("it holds %.64q: want state.db and history.db, once each", header.Name)
		case header.Size > limits[header.Name]:
			return nil, fmt.Errorf("its %s has %d bytes: the limit is %d", header.Name, header.Size, limits[header.Name])
		}
		if err := writeDurably(filepath.Join(stage, header.Name), archive); err != nil {
			return nil, err
		}
		names, limits[header.Name] = append(names, header.Name), 0
	}
	if limits["state.db"] != 0 {
		return nil, errors.New("it has no state.db")
	}
	// gzip compares its checksum only at the very end.
	_, err = io.CopyN(io.Discard, unzipped, maxPaddingBytes)
	switch {
	case err == nil:
		return nil, errors.New("more data follows its last file")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return names, nil
}

func writeDurably(path string, content io.Reader) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// checkUnpacked opens each file as an SM would, and reads every record.
func checkUnpacked(stage string, names []string) error {
	state, err := OpenState(stage)
	if err != nil {
		return err
	}
	if err := errors.Join(state.file.view(checkEveryRecord), state.Close()); err != nil || len(names) == 1 {
		return err
	}
	history, err := openFile(stage, "history", indexBucket, chunksBucket, eventsBucket)
	if err != nil {
		return err
	}
	return errors.Join(history.view(checkEveryRecord), history.view(newHistory().load), history.close())
}

func checkEveryRecord(tx *bolt.Tx) error {
	return tx.ForEach(func(_ []byte, b *bolt.Bucket) error {
		return bucket{b}.scan(nil, func(_, _ []byte) (bool, error) { return true, nil })
	})
}

// install links, because unlike a rename that cannot replace the file of an SM that has started meanwhile.
func install(stage, dir string, names []string) error {
	for i, name := range names {
		if err := os.Link(filepath.Join(stage, name), filepath.Join(dir, name)); err != nil {
			for _, linked := range names[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, linked)))
			}
			return err
		}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
