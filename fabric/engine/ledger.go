package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
)

// maxMKeys is how many keys are tried on a port: the current one and those before it.
// Each makes a silent node take longer to give up on.
const maxMKeys = 4

// A ledger is the stored state, held in memory. A disk that fails costs LIDs and
// generations their durability, which is a problem to report and no reason to stop.
type ledger struct {
	state      State
	keys       []uint64
	lids       lids.Memory
	indexes    map[fabric.GUID][]fabric.PKey
	generation uint64

	unsaved                            lids.Memory
	unsavedIndexes                     map[fabric.GUID][]fabric.PKey
	lidsErr, indexesErr, generationErr error
}

func openLedger(state State, settings Settings) (l *ledger, err error) {
	l = &ledger{state: state, lids: lids.Memory{}, unsaved: lids.Memory{}, unsavedIndexes: map[fabric.GUID][]fabric.PKey{}}
	stored, err := state.LIDs()
	if err != nil {
		return nil, err
	}
	l.lids.Apply(stored)
	l.lids.Inherit(settings.LIDs)
	if l.indexes, err = state.PKeyIndexes(); err != nil {
		return nil, err
	}
	if l.generation, err = state.Generation(); err != nil {
		return nil, err
	}
	if l.keys, err = state.MKeys(); err != nil {
		return nil, err
	}
	if key := settings.MKey; key != 0 {
		l.keys = slices.Insert(slices.DeleteFunc(slices.Clone(l.keys), func(k uint64) bool { return k == key }), 0, key)
	}
	l.keys = l.keys[:min(len(l.keys), maxMKeys)]
	return l, nil
}

// saveKeys must succeed before any port is given a key: one that is forgotten locks us out.
func (l *ledger) saveKeys() error {
	stored, err := l.state.MKeys()
	if err == nil && !slices.Equal(stored, l.keys) {
		err = l.state.SaveMKeys(l.keys)
	}
	if err != nil {
		return fmt.Errorf("the M_Key cannot be stored, so it will not be sent: %w", err)
	}
	return nil
}

func (l *ledger) remember(changes lids.Memory) {
	l.lids.Apply(changes)
	if maps.Copy(l.unsaved, changes); len(l.unsaved) == 0 {
		return
	}
	if l.lidsErr = l.state.SaveLIDs(l.unsaved); l.lidsErr == nil {
		l.unsaved = lids.Memory{}
	}
}

// rememberIndexes lets a port that is reset have its keys back at the same indexes.
func (l *ledger) rememberIndexes(tables map[fabric.GUID][]fabric.PKey) {
	for guid, table := range tables {
		if partition.IsPlain(table) {
			table = nil
		}
		if !slices.Equal(table, l.indexes[guid]) {
			l.indexes[guid], l.unsavedIndexes[guid] = table, table
		}
	}
	if len(l.unsavedIndexes) == 0 {
		return
	}
	if l.indexesErr = l.state.SavePKeyIndexes(l.unsavedIndexes); l.indexesErr == nil {
		clear(l.unsavedIndexes)
	}
}

func (l *ledger) nextGeneration() uint64 {
	l.generation++
	l.generationErr = l.state.SaveGeneration(l.generation)
	return l.generation
}

// problems tries again what failed, and reports what still does.
func (l *ledger) problems(others ...error) []fabric.Problem {
	l.rememberIndexes(nil)
	if l.remember(nil); l.generationErr != nil {
		l.generationErr = l.state.SaveGeneration(l.generation)
	}
	if err := cmp.Or(l.lidsErr, l.indexesErr, l.generationErr, cmp.Or(others...)); err != nil {
		return []fabric.Problem{{Kind: fabric.StorageFailed, Message: fabric.Printable(err.Error())}}
	}
	return nil
}
