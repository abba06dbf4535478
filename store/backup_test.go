package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

const secretKey = 0x5ec2e75ec2e75ec2

func running(t *testing.T) (dir string, _ *State, _ *History) {
	dir = t.TempDir()
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	t.Cleanup(func() { history.Close(); state.Close() })
	err := errors.Join(
		state.SaveMKeys([]uint64{secretKey}), state.SaveLIDs(map[fabric.GUID]fabric.LID{7: 8}), state.SaveGeneration(1),
		state.SaveIntent(t.Context(), &fabric.Intent{Revision: 3, Partitions: []fabric.Partition{{Key: 5, Name: "tenant"}}}),
	)
	if err != nil {
		t.Fatal(err)
	}
	history.Record(small())
	return dir, state, history
}

func archiveOf(t *testing.T, state *State, history *History) []byte {
	var archive bytes.Buffer
	if err := Backup(&archive, state, history); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestABackupHasEverythingButTheKeys(t *testing.T) {
	source, state, history := running(t)
	archive := archiveOf(t, state, history)
	if !bytes.Contains(must(os.ReadFile(state.file.path)), number(secretKey)) {
		t.Fatal("the key is not stored in the form that this test looks for")
	}
	if bytes.Contains(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(archive))))), number(secretKey)) {
		t.Error("the backup holds the M_Key")
	}
	dir := filepath.Join(t.TempDir(), "new")
	if err := Restore(dir, bytes.NewReader(archive)); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{source, dir} {
		if entries := must(os.ReadDir(folder)); len(entries) != 2 {
			t.Errorf("%s holds %v", folder, entries)
		}
	}
	restored, past := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer restored.Close()
	defer past.Close()
	requireSame(t, must(past.Snapshot(t.Context(), 1)), small())
	if must(restored.LIDs())[7] != 8 || must(restored.Generation()) != 1 || restored.Intent().Partitions[0].Name != "tenant" || must(restored.MKeys()) != nil {
		t.Errorf("restored %v, %+v and keys %v", must(restored.LIDs()), restored.Intent(), must(restored.MKeys()))
	}
}

func TestABackupWithoutHistory(t *testing.T) {
	_, state, _ := running(t)
	dir := t.TempDir()
	if err := Restore(dir, bytes.NewReader(archiveOf(t, state, WithoutHistory(ErrDamaged)))); err != nil {
		t.Fatal(err)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 1 || entries[0].Name() != "state.db" {
		t.Errorf("restored %v", entries)
	}
}

// A bbolt file cannot grow while it is being read, so both must grow here.
func TestAStalledBackupHoldsNoWriteUp(t *testing.T) {
	_, state, history := running(t)
	reader, writer := io.Pipe()
	done := make(chan error)
	go func() { done <- Backup(writer, state, history) }()
	must(reader.Read(make([]byte, 1)))

	lids := map[fabric.GUID]fabric.LID{}
	for lid := range fabric.LID(20_000) {
		lids[fabric.GUID(lid)+100] = lid + 1
	}
	if err := state.SaveLIDs(lids); err != nil {
		t.Fatal(err)
	}
	for s, random, before := small(), rand.New(rand.NewPCG(1, 1)), must(os.Stat(history.file.path)).Size(); must(os.Stat(history.file.path)).Size() == before; {
		s = mutate(s, random)
		recordAndWait(t, history, s)
	}
	reader.Close()
	if err := <-done; !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("an abandoned backup returned %v", err)
	}
}

func TestRestoreLosesNothing(t *testing.T) {
	dir, state, history := running(t)
	archive := archiveOf(t, state, history)
	if err := Restore(dir, bytes.NewReader(archive)); !errors.Is(err, ErrLocked) {
		t.Errorf("under a running manager: %v", err)
	}
	other := t.TempDir()
	write(t, filepath.Join(other, "state.db"), []byte("damaged, but ours"))
	if err := Restore(other, bytes.NewReader(archive)); !errors.Is(err, fs.ErrExist) || string(must(os.ReadFile(filepath.Join(other, "state.db")))) != "damaged, but ours" {
		t.Errorf("over a database: %v", err)
	}

	holding := func(name, path string) []byte {
		f := must(os.Open(path))
		defer f.Close()
		var out bytes.Buffer
		must(0, writeArchive(&out, map[string]*os.File{name: f}))
		return out.Bytes()
	}
	flipped := slices.Clone(archive)
	flipped[len(flipped)-6] ^= 1
	for name, bad := range map[string][]byte{
		"empty": nil, "text": []byte("not an archive at all"), "half": archive[:len(archive)/2], "all but a byte": archive[:len(archive)-1],
		"wrong checksum": flipped, "outside": holding("../state.db", state.file.path), "no state": holding("history.db", history.file.path),
		"no database": holding("state.db", filepath.Join(other, "state.db")), "other kind": holding("state.db", history.file.path),
	} {
		empty := t.TempDir()
		if err := Restore(empty, bytes.NewReader(bad)); !errors.Is(err, ErrNotBackup) || len(must(os.ReadDir(empty))) != 0 {
			t.Errorf("%s: %v, and the folder holds %v", name, err, must(os.ReadDir(empty)))
		}
	}
}
