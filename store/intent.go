package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	intentKey   = "intent"
	lineageKey  = "intent_lineage"
	pkeysPrefix = "p_keys/" // and a port GUID
)

// An Intent is stored as gob, which matches fields by name: the names in
// fabric.Intent are part of the format.
func encodeIntent(intent *fabric.Intent) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(intent)
	return encoded.Bytes(), err
}

func decodeIntent(encoded []byte) (*fabric.Intent, error) {
	intent := new(fabric.Intent)
	if len(encoded) == 0 {
		return intent, nil
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(intent); err != nil {
		return nil, fmt.Errorf("%w: the partitions and drains cannot be read: %w", ErrDamaged, err)
	}
	return intent, nil
}

func (s *State) loadIntent() error {
	return s.file.view(func(tx *bolt.Tx) error {
		encoded, err := bucketOf(tx, valuesBucket).get([]byte(intentKey))
		if err != nil {
			return err
		}
		intent, err := decodeIntent(encoded)
		s.intent.Store(intent)
		return err
	})
}

// Intent returns the partitions and drains last saved.
func (s *State) Intent() *fabric.Intent { return s.intent.Load() }

// SaveIntent replaces them. Its callers take turns.
func (s *State) SaveIntent(_ context.Context, next *fabric.Intent) error {
	encoded, err := encodeIntent(next)
	if err != nil {
		return err
	}
	err = s.file.update(func(tx *bolt.Tx) error { return bucketOf(tx, valuesBucket).put([]byte(intentKey), encoded) })
	if err == nil {
		s.intent.Store(next)
	}
	return err
}

// CacheIntent is SaveIntent for an Intent that lives elsewhere. Lineage says, in
// that store's own terms, which of its versions this is.
func (s *State) CacheIntent(intent *fabric.Intent, lineage []byte) error {
	encoded, err := encodeIntent(intent)
	if err != nil {
		return err
	}
	err = s.file.update(func(tx *bolt.Tx) error {
		values := bucketOf(tx, valuesBucket)
		return errors.Join(values.put([]byte(intentKey), encoded), values.put([]byte(lineageKey), lineage))
	})
	if err == nil {
		s.intent.Store(intent)
	}
	return err
}

// IntentLineage returns what CacheIntent was last given, or nil.
func (s *State) IntentLineage() (lineage []byte, _ error) {
	err := s.file.view(func(tx *bolt.Tx) error {
		value, err := bucketOf(tx, valuesBucket).get([]byte(lineageKey))
		lineage = slices.Clone(value)
		return err
	})
	return lineage, err
}

// Shared is false: no other SM reads this file.
func (s *State) Shared() bool { return false }

// Err is nil: only a write can tell whether the disk has room.
func (s *State) Err() error { return nil }

// PKeyIndexes returns the partition table that each port was last given, by port GUID.
func (s *State) PKeyIndexes() (map[fabric.GUID][]fabric.PKey, error) {
	tables := map[fabric.GUID][]fabric.PKey{}
	err := s.file.view(func(tx *bolt.Tx) error {
		return bucketOf(tx, valuesBucket).scan([]byte(pkeysPrefix), func(key, value []byte) (bool, error) {
			key, more := bytes.CutPrefix(key, []byte(pkeysPrefix))
			if more {
				guid := fabric.GUID(binary.BigEndian.Uint64(key))
				for entry := range slices.Chunk(value, 2) {
					tables[guid] = append(tables[guid], fabric.PKey(binary.BigEndian.Uint16(entry)))
				}
			}
			return more, nil
		})
	})
	return tables, err
}

// SavePKeyIndexes updates those ports alone. An empty table forgets the port.
func (s *State) SavePKeyIndexes(tables map[fabric.GUID][]fabric.PKey) error {
	return s.file.update(func(tx *bolt.Tx) (err error) {
		b := bucketOf(tx, valuesBucket)
		for _, guid := range sortedKeys(tables) {
			key, value := append([]byte(pkeysPrefix), number(uint64(guid))...), []byte(nil)
			for _, entry := range tables[guid] {
				value = binary.BigEndian.AppendUint16(value, uint16(entry))
			}
			if value == nil {
				err = b.Delete(key)
			} else {
				err = b.put(key, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
