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
	// Each has a bucket to itself, because bbolt writes a value again whenever its neighbour changes.
	intentBucket = "intent"       // intentKey to a whole Intent; format 1 has it in valuesBucket
	editsBucket  = "intent_edits" // a journalSize to the edit that brought the journal to it

	intentKey   = "intent"
	lineageKey  = "intent_lineage"
	pkeysPrefix = "p_keys/" // and a port GUID

	// The Intent is stored whole again after this many edits, or once they outweigh it.
	maxEdits = 256
)

// An Intent is stored as gob, which matches fields by name: the names in
// fabric.Intent are part of the format.
func encodeGob(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

func decodeGob(encoded []byte, into any) error {
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(into); err != nil {
		return fmt.Errorf("%w: the partitions and drains cannot be read: %w", ErrDamaged, err)
	}
	return nil
}

func (s *State) loadIntent() error {
	return s.file.view(func(tx *bolt.Tx) error {
		intent, err := readIntent(tx)
		s.intent.Store(intent)
		return err
	})
}

func readIntent(tx *bolt.Tx) (*fabric.Intent, error) {
	whole, edits := bucketOf(tx, intentBucket), bucketOf(tx, editsBucket)
	if (whole.Bucket == nil) != (edits.Bucket == nil) {
		return nil, fmt.Errorf("%w: a bucket is missing", ErrDamaged)
	}
	if whole.Bucket == nil {
		whole = bucketOf(tx, valuesBucket)
	}
	intent := new(fabric.Intent)
	encoded, err := whole.get([]byte(intentKey))
	if err == nil && len(encoded) > 0 {
		err = decodeGob(encoded, intent)
	}
	if err != nil || edits.Bucket == nil {
		return intent, err
	}
	err = edits.scan(nil, func(_, value []byte) (_ bool, err error) {
		var edit intentEdit
		if err := decodeGob(value, &edit); err != nil {
			return false, err
		}
		intent, err = edit.apply(intent)
		return true, err
	})
	return intent, err
}

// Intent returns the partitions and drains last saved.
func (s *State) Intent() *fabric.Intent { return s.intent.Load() }

// SaveIntent replaces them. Its callers take turns.
func (s *State) SaveIntent(_ context.Context, next *fabric.Intent) error {
	return s.saveIntent(next, nil)
}

// CacheIntent is SaveIntent for an Intent that lives elsewhere. Lineage says, in
// that store's own terms, which of its versions this is.
func (s *State) CacheIntent(intent *fabric.Intent, lineage []byte) error {
	return s.saveIntent(intent, func(tx *bolt.Tx) error { return bucketOf(tx, valuesBucket).put([]byte(lineageKey), lineage) })
}

func (s *State) saveIntent(next *fabric.Intent, also func(*bolt.Tx) error) error {
	edit, err := encodeGob(compareIntents(s.Intent(), next))
	if err != nil {
		return err
	}
	err = s.file.update(func(tx *bolt.Tx) (err error) {
		if size, fits := journalWith(tx, edit); fits && !s.intentInDoubt.Load() {
			err = appendOnly(tx, editsBucket).put(size.key(), edit)
		} else {
			err = writeWholeIntent(tx, next)
		}
		if err != nil || also == nil {
			return err
		}
		return also(tx)
	})
	s.intentInDoubt.Store(err != nil)
	if err == nil {
		s.intent.Store(next)
	}
	return err
}

// A journalSize counts the edits since the Intent was stored whole.
type journalSize struct{ edits, bytes uint64 }

func (j journalSize) key() []byte { return append(number(j.edits), number(j.bytes)...) }

// journalWith returns the journal's size with one more edit, and whether it may grow to that.
func journalWith(tx *bolt.Tx, edit []byte) (_ journalSize, fits bool) {
	whole := bucketOf(tx, intentBucket)
	if whole.Bucket == nil {
		return journalSize{}, false
	}
	size := journalSize{1, uint64(len(edit))}
	if last, _ := bucketOf(tx, editsBucket).Cursor().Last(); last != nil {
		size.edits += binary.BigEndian.Uint64(last)
		size.bytes += binary.BigEndian.Uint64(last[8:])
	}
	return size, size.edits <= maxEdits && size.bytes <= uint64(len(whole.Get([]byte(intentKey))))
}

func writeWholeIntent(tx *bolt.Tx, intent *fabric.Intent) error {
	encoded, err := encodeGob(intent)
	if err != nil {
		return err
	}
	for _, name := range []string{intentBucket, editsBucket} {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	return errors.Join(
		markFormat(tx, "state"),
		bucketOf(tx, valuesBucket).Delete([]byte(intentKey)),
		bucketOf(tx, editsBucket).deleteWhile(nil, func(_, _ []byte) bool { return true }),
		bucketOf(tx, intentBucket).put([]byte(intentKey), encoded),
	)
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
