package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	lidsBucket   = "lids"   // port GUID to LID
	valuesBucket = "values" // a name to a list of numbers

	mKeysKey      = "m_keys"
	generationKey = "generation"
)

// State is state.db: what the SM must remember. Each write is durable when
// it returns. It is safe for concurrent use.
type State struct {
	file   *file
	intent atomic.Pointer[fabric.Intent]
	// A write that failed may have reached the disk, so no edit can follow it.
	intentInDoubt atomic.Bool
}

// OpenState opens state.db in dir, and makes both if they are absent.
func OpenState(dir string) (*State, error) {
	f, err := openFile(dir, "state", lidsBucket, valuesBucket)
	if err != nil {
		return nil, err
	}
	s := &State{file: f}
	if err := s.loadIntent(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases the file.
func (s *State) Close() error { return s.file.close() }

// LIDs returns the first LID that each port last held, by port GUID.
func (s *State) LIDs() (map[fabric.GUID]fabric.LID, error) {
	lids := map[fabric.GUID]fabric.LID{}
	err := s.file.view(func(tx *bolt.Tx) error {
		return bucketOf(tx, lidsBucket).scan(nil, func(guid, lid []byte) (bool, error) {
			lids[fabric.GUID(binary.BigEndian.Uint64(guid))] = fabric.LID(binary.BigEndian.Uint16(lid))
			return true, nil
		})
	})
	return lids, err
}

// SaveLIDs updates those ports alone. A zero LID forgets the port.
func (s *State) SaveLIDs(lids map[fabric.GUID]fabric.LID) error {
	if len(lids) == 0 {
		return nil
	}
	return s.file.update(func(tx *bolt.Tx) (err error) {
		b := bucketOf(tx, lidsBucket)
		// In order, because bbolt takes quadratic time over random keys in one transaction.
		for _, guid := range sortedKeys(lids) {
			if key, lid := number(uint64(guid)), lids[guid]; lid == 0 {
				err = b.Delete(key)
			} else {
				err = b.put(key, binary.BigEndian.AppendUint16(nil, uint16(lid)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// MKeys returns the keys that ports may hold, newest first.
func (s *State) MKeys() ([]uint64, error) { return s.load(mKeysKey) }

// SaveMKeys replaces the keys that ports may hold.
func (s *State) SaveMKeys(keys []uint64) error { return s.save(mKeysKey, keys...) }

// Generation returns the last generation saved, or zero.
func (s *State) Generation() (uint64, error) {
	saved, err := s.load(generationKey)
	if len(saved) == 0 {
		return 0, err
	}
	return saved[0], err
}

// SaveGeneration notes that a generation has been used.
func (s *State) SaveGeneration(generation uint64) error { return s.save(generationKey, generation) }

func (s *State) load(key string) (numbers []uint64, _ error) {
	err := s.file.view(func(tx *bolt.Tx) error {
		value, err := bucketOf(tx, valuesBucket).get([]byte(key))
		for word := range slices.Chunk(value, 8) {
			numbers = append(numbers, binary.BigEndian.Uint64(word))
		}
		return err
	})
	return numbers, err
}

func (s *State) save(key string, numbers ...uint64) error {
	var value []byte
	for _, n := range numbers {
		value = binary.BigEndian.AppendUint64(value, n)
	}
	return s.file.update(func(tx *bolt.Tx) error { return bucketOf(tx, valuesBucket).put([]byte(key), value) })
}
