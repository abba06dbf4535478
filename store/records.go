package store

import (
	"bytes"
	"context"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

const recordsPrefix = "records/" // and the name that the engine gives

// Records returns the engine's records whose names start with the prefix.
func (s *State) Records(_ context.Context, prefix string) (map[string][]byte, error) {
	records, from := map[string][]byte{}, []byte(recordsPrefix+prefix)
	err := s.file.view(func(tx *bolt.Tx) error {
		return bucketOf(tx, valuesBucket).scan(from, func(key, value []byte) (bool, error) {
			more := bytes.HasPrefix(key, from)
			if more {
				records[string(key[len(recordsPrefix):])] = slices.Clone(value)
			}
			return more, nil
		})
	})
	return records, err
}

// SaveRecords updates those records alone, all or none. An empty value removes one.
func (s *State) SaveRecords(_ context.Context, records map[string][]byte) error {
	return s.file.update(func(tx *bolt.Tx) (err error) {
		b := bucketOf(tx, valuesBucket)
		for _, name := range slices.Sorted(maps.Keys(records)) {
			if key := []byte(recordsPrefix + name); len(records[name]) == 0 {
				err = b.Delete(key)
			} else {
				err = b.put(key, records[name])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
