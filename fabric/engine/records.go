package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/expected"
)

// A RecordStore keeps values whose meaning is the engine's. It is safe for concurrent use.
type RecordStore interface {
	// Records returns those whose names start with the prefix.
	Records(ctx context.Context, prefix string) (map[string][]byte, error)
	// SaveRecords is durable when it returns. An empty value removes the record.
	SaveRecords(ctx context.Context, records map[string][]byte) error
}

// memoryRecords stand in where the Config has none.
type memoryRecords struct {
	mu      sync.Mutex
	records map[string][]byte
}

func (m *memoryRecords) Records(_ context.Context, prefix string) (map[string][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := maps.Clone(m.records)
	maps.DeleteFunc(found, func(name string, value []byte) bool { return !strings.HasPrefix(name, prefix) || len(value) == 0 })
	return found, nil
}

func (m *memoryRecords) SaveRecords(_ context.Context, records map[string][]byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records = map[string][]byte{}
	}
	maps.Copy(m.records, records)
	return nil
}

// readRecord decodes one record of JSON, and leaves the value alone if there is none.
func readRecord(ctx context.Context, store RecordStore, name string, into any) error {
	records, err := store.Records(ctx, name)
	if err != nil || len(records[name]) == 0 {
		return err
	}
	if err := json.Unmarshal(records[name], into); err != nil {
		return fmt.Errorf("the record %s cannot be read: %w", name, err)
	}
	return nil
}

const (
	expectedHead = "expected/head"
	expectedPart = "expected/part/" // and its number
)

func partName(i int) string { return fmt.Sprintf("%s%02d", expectedPart, i) }

// expectedRecords is the expected fabric as one store holds it, as far as is known.
type expectedRecords struct {
	store RecordStore
	head  struct {
		Seen time.Time
		Sums [expected.PartCount]uint32 // so that a reader can tell cheaply whether anything changed
	}
	parts   expected.Parts
	written *expected.Fabric // nil unless parts is the whole of one
}

func (r *expectedRecords) read(ctx context.Context) error {
	next := expectedRecords{store: r.store}
	if err := readRecord(ctx, r.store, expectedHead, &next.head); err != nil {
		return err
	}
	if next.head.Sums == r.head.Sums {
		r.head = next.head
		return nil
	}
	records, err := r.store.Records(ctx, expectedPart)
	if err != nil {
		return err
	}
	for i := range next.parts {
		next.head.Sums[i] = crc32.ChecksumIEEE(records[partName(i)]) // it may be newer than the head
		if next.head.Sums[i] == r.head.Sums[i] {
			next.parts[i] = r.parts[i]
			continue
		}
		next.parts[i], err = expected.DecodePart(records[partName(i)])
		if err != nil {
			return fmt.Errorf("the record %s cannot be read: %w", partName(i), err)
		}
	}
	*r = next
	return nil
}

// write stores the parts that differ. If none does, it stores the time only if that is due.
func (r *expectedRecords) write(ctx context.Context, f *expected.Fabric, seen time.Time, due bool) (err error) {
	if f == r.written && (!due || seen.Equal(r.head.Seen)) {
		return nil
	}
	head, parts, records := r.head, f.Split(), map[string][]byte{}
	for i, part := range parts {
		if slices.Equal(part, r.parts[i]) {
			continue
		}
		records[partName(i)], err = expected.EncodePart(part)
		if err != nil {
			return err
		}
		head.Sums[i] = crc32.ChecksumIEEE(records[partName(i)])
	}
	head.Seen = seen
	records[expectedHead], err = json.Marshal(head)
	if err != nil {
		return err
	}
	if err := r.store.SaveRecords(ctx, records); err != nil {
		return fmt.Errorf("the expected fabric cannot be stored: %w", err)
	}
	r.head, r.parts, r.written = head, *parts, f
	return nil
}
