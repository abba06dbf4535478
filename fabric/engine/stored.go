package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
)

// maxMKeys is how many keys are tried on a port: the current one and those before it.
// Each makes a silent node take longer to give up on.
const maxMKeys = 4

// storedState is the State, held in memory. A disk that fails costs LIDs and
// generations their durability, which is a problem to report and no reason to stop.
type storedState struct {
	state      State
	keys       []uint64
	lids       lids.Memory
	indexes    map[fabric.GUID][]fabric.PKey
	generation uint64

	unsaved                            lids.Memory
	unsavedIndexes                     map[fabric.GUID][]fabric.PKey
	lidsErr, indexesErr, generationErr error
}

func openStoredState(state State, settings Settings) (s *storedState, err error) {
	s = &storedState{state: state, lids: lids.Memory{}, unsaved: lids.Memory{}, unsavedIndexes: map[fabric.GUID][]fabric.PKey{}}
	stored, err := state.LIDs()
	if err != nil {
		return nil, err
	}
	s.lids.Apply(stored)
	s.lids.Inherit(settings.LIDs)
	s.indexes, err = state.PKeyIndexes()
	if err != nil {
		return nil, err
	}
	s.generation, err = state.Generation()
	if err != nil {
		return nil, err
	}
	s.keys, err = state.MKeys()
	if err != nil {
		return nil, err
	}
	if key := settings.MKey; key != 0 {
		s.keys = slices.Insert(slices.DeleteFunc(slices.Clone(s.keys), func(k uint64) bool { return k == key }), 0, key)
	}
	s.keys = s.keys[:min(len(s.keys), maxMKeys)]
	return s, nil
}

// saveKeys must succeed before any port is given a key: one that is forgotten locks us out.
func (s *storedState) saveKeys() error {
	stored, err := s.state.MKeys()
	if err == nil && !slices.Equal(stored, s.keys) {
		err = s.state.SaveMKeys(s.keys)
	}
	if err != nil {
		return fmt.Errorf("the M_Key cannot be stored, so it will not be sent: %w", err)
	}
	return nil
}

// memory is valid until the next change.
func (s *storedState) memory() plan.Memory { return plan.Memory{LIDs: s.lids, PKeys: s.indexes} }

func (s *storedState) rememberLIDs(changes lids.Memory) {
	s.lids.Apply(changes)
	maps.Copy(s.unsaved, changes)
	if len(s.unsaved) == 0 {
		return
	}
	s.lidsErr = s.state.SaveLIDs(s.unsaved)
	if s.lidsErr == nil {
		s.unsaved = lids.Memory{}
	}
}

// rememberPKeys lets a port that is reset have its keys back at the same indexes.
func (s *storedState) rememberPKeys(tables map[fabric.GUID][]fabric.PKey) {
	for guid, table := range tables {
		if partition.IsPlain(table) {
			table = nil
		}
		if !slices.Equal(table, s.indexes[guid]) {
			s.indexes[guid], s.unsavedIndexes[guid] = table, table
		}
	}
	if len(s.unsavedIndexes) == 0 {
		return
	}
	s.indexesErr = s.state.SavePKeyIndexes(s.unsavedIndexes)
	if s.indexesErr == nil {
		clear(s.unsavedIndexes)
	}
}

func (s *storedState) nextGeneration() uint64 {
	s.generation++
	s.generationErr = s.state.SaveGeneration(s.generation)
	return s.generation
}

// retry stores what could not be stored before.
func (s *storedState) retry() {
	s.rememberPKeys(nil)
	s.rememberLIDs(nil)
	if s.generationErr != nil {
		s.generationErr = s.state.SaveGeneration(s.generation)
	}
}

// err returns why something is not stored, or nil.
func (s *storedState) err() error { return cmp.Or(s.lidsErr, s.indexesErr, s.generationErr) }
