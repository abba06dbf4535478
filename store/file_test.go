package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

var writeFixture = flag.Bool("write-fixture", false, "write testdata/format1, if it is absent")

var fixtureEvent = fabric.Event{
	Sequence: 1, Time: epoch, Generation: 2, Kind: fabric.LinkDown, Message: "cut",
	Port: fabric.PortID{Node: 0x10, Number: 2}, Peer: fabric.PortID{Node: 0x30, Number: 1}, PortName: "leaf/2", PeerName: "gone/1",
}

func rerouted() *fabric.Snapshot {
	s := following(small())
	table := s.Tables[0x10].Edit()
	table.Set(5, 2)
	s.Tables[0x10] = table.Table()
	return s
}

// fill writes what the fixture holds.
func fill(t *testing.T, dir string) string {
	t.Helper()
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	history.Record(small())
	history.Record(rerouted())
	history.Log(fixtureEvent)
	if err := errors.Join(
		state.SaveLIDs(map[fabric.GUID]fabric.LID{0x10: 1, 0x21: 2, 0x31: 3}), state.SaveLIDs(map[fabric.GUID]fabric.LID{0x21: 4, 0x31: 0}),
		state.SaveMKeys([]uint64{9}), state.SaveMKeys([]uint64{7, 8}), state.SaveGeneration(2), state.Close(), history.Close(),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func requireFilled(t *testing.T, dir string) {
	t.Helper()
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer state.Close()
	defer history.Close()
	lids, keys, generation := must(state.LIDs()), must(state.MKeys()), must(state.Generation())
	if !maps.Equal(lids, map[fabric.GUID]fabric.LID{0x10: 1, 0x21: 4}) || !slices.Equal(keys, []uint64{7, 8}) || generation != 2 {
		t.Errorf("read LIDs %v, keys %v and generation %d", lids, keys, generation)
	}
	requireSame(t, must(history.Snapshot(t.Context(), 1)), small())
	requireSame(t, must(history.Snapshot(t.Context(), 2)), rerouted())
	if events := must(history.Events(0, 10)); !slices.Equal(events, []fabric.Event{fixtureEvent}) {
		t.Errorf("read events %v", events)
	}
}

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

func TestFormat1IsStillRead(t *testing.T) {
	const fixture = "testdata/format1"
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		fill(t, fixture)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	requireFilled(t, dir)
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
