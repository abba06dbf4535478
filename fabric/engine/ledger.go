package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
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
	generation uint64

	unsaved                lids.Memory
	lidsErr, generationErr error
}

func openLedger(state State, settings Settings) (l *ledger, err error) {
	l = &ledger{state: state, lids: lids.Memory{}, unsaved: lids.Memory{}}
	stored, err := state.LIDs()
	if err != nil {
		return nil, err
	}
	l.lids.Apply(stored)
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

func (l *ledger) nextGeneration() uint64 {
	l.generation++
	l.generationErr = l.state.SaveGeneration(l.generation)
	return l.generation
}

// problems tries again what failed, and reports what still does.
func (l *ledger) problems(history History) []fabric.Problem {
	if l.remember(nil); l.generationErr != nil {
		l.generationErr = l.state.SaveGeneration(l.generation)
	}
	if err := cmp.Or(l.lidsErr, l.generationErr, history.Err()); err != nil {
		return []fabric.Problem{{Kind: fabric.StorageFailed, Message: fabric.Printable(err.Error())}}
	}
	return nil
}
