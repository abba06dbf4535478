package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Opening checks this many bytes of each bucket's values, so that a large
// history does not delay a takeover. Any value is checked when it is read.
const checkedAtOpen = 64 << 20

// number encodes n so that keys sort by it.
func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// A bucket ends each value with a checksum of key and value: bbolt has none.
type bucket struct{ *bolt.Bucket }

func bucketOf(tx *bolt.Tx, name string) bucket { return bucket{tx.Bucket([]byte(name))} }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func (b bucket) put(key, value []byte) error {
	return b.Put(key, binary.BigEndian.AppendUint32(slices.Clone(value), checksum(key, value)))
}

// get returns nil for an absent key. The value lasts as long as the transaction.
func (b bucket) get(key []byte) ([]byte, error) {
	if sealed := b.Get(key); sealed != nil {
		return unseal(key, sealed)
	}
	return nil, nil
}

func unseal(key, sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, fmt.Errorf("%w: a record fails its checksum", ErrDamaged)
	}
	return sealed[:end], nil
}

// scan visits the records from a key on, until visit returns false or an error.
func (b bucket) scan(from []byte, visit func(key, value []byte) (more bool, _ error)) error {
	c := b.Cursor()
	for key, sealed := c.Seek(from); key != nil; key, sealed = c.Next() {
		value, err := unseal(key, sealed)
		if err != nil {
			return err
		}
		if more, err := visit(key, value); !more || err != nil {
			return err
		}
	}
	return nil
}

// deleteWhile removes the records from a key on, for as long as they are doomed.
func (b bucket) deleteWhile(from []byte, doomed func(key, sealed []byte) bool) error {
	c := b.Cursor()
	// Seek each time: after a Delete, Next can skip a record.
	for key, sealed := c.Seek(from); key != nil && doomed(key, sealed); key, sealed = c.Seek(from) {
		from = slices.Clone(key)
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return nil
}

func (b bucket) check() error {
	if b.Bucket == nil {
		return fmt.Errorf("%w: a bucket is missing", ErrDamaged)
	}
	checked := 0
	return b.ForEach(func(key, sealed []byte) (err error) {
		checked += len(sealed)
		if checked <= checkedAtOpen {
			_, err = unseal(key, sealed)
		}
		return err
	})
}
