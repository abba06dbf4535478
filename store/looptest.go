package store

import (
	"encoding/json"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

// loopTestKey holds JSON, unlike the other values.
const loopTestKey = "loop_test"

// LoopRecord returns the loop test that may have entries in the switches, or nil.
func (s *State) LoopRecord() (record *fabric.LoopRecord, _ error) {
	err := s.file.view(func(tx *bolt.Tx) error {
		value, err := bucketOf(tx, valuesBucket).get([]byte(loopTestKey))
		if err != nil || len(value) == 0 {
			return err
		}
		return json.Unmarshal(value, &record)
	})
	return record, err
}

// SaveLoopRecord replaces the record. Nil removes it.
func (s *State) SaveLoopRecord(record *fabric.LoopRecord) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.file.update(func(tx *bolt.Tx) error { return bucketOf(tx, valuesBucket).put([]byte(loopTestKey), value) })
}
