package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func TestFilesArePrivateAndSurviveARestart(t *testing.T) {
	dir := fill(t, filepath.Join(t.TempDir(), "new"))
	requireFilled(t, dir)
	var found []string
	for _, e := range must(os.ReadDir(dir)) {
		found = append(found, fmt.Sprint(e.Name(), " ", must(e.Info()).Mode()))
	}
	if want := []string{"history.db -rw-------", "state.db -rw-------"}; !slices.Equal(found, want) {
		t.Errorf("found %v, want %v", found, want)
	}
}

func openKind(dir, kind string) (io.Closer, error) {
	if kind == "state" {
		return OpenState(dir)
	}
	return OpenHistory(dir, forever)
}

func edited(t *testing.T, original []byte, edit func(*bolt.Tx) error) []byte {
	path := filepath.Join(t.TempDir(), "db")
	write(t, path, original)
	db := must(bolt.Open(path, 0o600, nil))
	if err := errors.Join(db.Update(edit), db.Close()); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestABadFileIsRefusedUntouched(t *testing.T) {
	good, page := fill(t, t.TempDir()), os.Getpagesize()
	for kind, other := range map[string]string{"state": "history", "history": "state"} {
		original := must(os.ReadFile(filepath.Join(good, kind+".db")))
		record := map[string]string{"state": mKeysKey, "history": "gone/1"}[kind]
		for name, c := range map[string]struct {
			content []byte
			want    error
		}{
			"empty":           {[]byte{}, ErrDamaged},
			"text":            {bytes.Repeat([]byte("not a database\n"), 5000), ErrDamaged},
			"cut in a header": {original[:100], ErrDamaged},
			"cut after them":  {original[:2*page], ErrDamaged},
			"cut in the data": {original[:4*page+1], ErrDamaged},
			"overwritten":     {slices.Concat(original[:2*page], bytes.Repeat([]byte{0xA5}, len(original)-2*page)), ErrDamaged},
			"one record":      {bytes.ReplaceAll(original, []byte(record), bytes.ToUpper([]byte(record))), ErrDamaged},
			"the other file":  {must(os.ReadFile(filepath.Join(good, other+".db"))), ErrFormat},
			"foreign":         {edited(t, original, func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte(metaBucket)) }), ErrFormat},
			"newer":           {edited(t, original, func(tx *bolt.Tx) error { return bucketOf(tx, metaBucket).put([]byte(kind), number(format+1)) }), ErrFormat},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				path := filepath.Join(dir, kind+".db")
				write(t, path, c.content)
				if _, err := openKind(dir, kind); !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), path) {
					t.Errorf("got %v, want %v", err, c.want)
				}
				if !bytes.Equal(must(os.ReadFile(path)), c.content) {
					t.Error("the file was changed")
				}
			})
		}
	}
}

func TestScribblesAreRefusedOrHarmless(t *testing.T) {
	good, random, refused := fill(t, t.TempDir()), rand.New(rand.NewPCG(7, 8)), 0
	for i := range 400 {
		kind, dir := []string{"state", "history"}[i%2], t.TempDir()
		content := must(os.ReadFile(filepath.Join(good, kind+".db")))
		for range 3 { // a page's structure is at its start
			at, value := (2+random.IntN(6))*os.Getpagesize()+random.IntN(64), byte(random.Uint32())
			if at%4 == 3 {
				value &= 1 // bbolt allocates what a length says, and gigabytes are slow under -race
			}
			content[at] = value
		}
		write(t, filepath.Join(dir, kind+".db"), content)
		switch db, err := openKind(dir, kind); {
		case err == nil:
			db.Close()
		case errors.Is(err, ErrDamaged), errors.Is(err, ErrFormat):
			refused++
		default:
			t.Errorf("scribble %d: %v", i, err)
		}
	}
	if refused < 100 {
		t.Errorf("only %d files were refused", refused)
	}
}

func TestAFileInUseIsRefused(t *testing.T) {
	dir := t.TempDir()
	defer must(OpenState(dir)).Close()
	if _, err := OpenState(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestAFileCutShortWhileOpenIsAnError(t *testing.T) {
	dir := fill(t, t.TempDir())
	h := must(OpenHistory(dir, forever))
	if err := os.Truncate(filepath.Join(dir, "history.db"), 0); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := h.Snapshot(t.Context(), 2); !errors.Is(err, ErrDamaged) {
			t.Errorf("reading: %v", err)
		}
	}
	h.Log(fixtureEvent)
	eventually(t, h, func() bool { return errors.Is(h.Err(), ErrDamaged) })
	h.Close()
}
