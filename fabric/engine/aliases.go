package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
)

const aliasRecord = "aliases/" // and the port's GUID

// storedAliases keeps the alias GUIDs across restarts, in a record for each port. Hosts change
// the registry through the SA; the rest belongs to the sweeper.
type storedAliases struct {
	registry *alias.Registry
	records  RecordStore
	saved    *alias.Tables
	err      error
}

func openStoredAliases(store RecordStore) (*storedAliases, error) {
	records, err := store.Records(context.Background(), aliasRecord)
	if err != nil {
		return nil, err
	}
	tables := map[fabric.GUID]alias.Table{}
	for name, value := range records {
		port, table, err := decodeAliases(name, value)
		if err != nil {
			return nil, fmt.Errorf("the record %s cannot be read: %w", name, err)
		}
		tables[port] = table
	}
	return &storedAliases{registry: alias.NewRegistry(tables), records: store, saved: &alias.Tables{ByPort: tables}}, nil
}

func decodeAliases(name string, value []byte) (_ fabric.GUID, table alias.Table, _ error) {
	port, err := strconv.ParseUint(strings.TrimPrefix(name, aliasRecord), 16, 64)
	if err != nil {
		return 0, nil, err
	}
	err = json.Unmarshal(value, &table)
	return fabric.GUID(port), table, err
}

// save stores the tables as they are now, and returns them. A disk that fails is no reason to keep them from the ports.
func (s *storedAliases) save() *alias.Tables {
	now := s.registry.Tables()
	if now == s.saved {
		return now
	}
	s.err = s.write(now)
	if s.err == nil {
		s.saved = now
	}
	return now
}

// abandon is for a standby. Hosts register with the master, and will again with the next,
// whose old aliases could only stand in their way.
func (s *storedAliases) abandon() {
	s.registry.Reset()
	s.save()
}

func (s *storedAliases) write(now *alias.Tables) (err error) {
	name := func(port fabric.GUID) string { return fmt.Sprintf("%s%016x", aliasRecord, uint64(port)) }
	records := map[string][]byte{}
	for port := range s.saved.ByPort {
		if now.ByPort[port] == nil {
			records[name(port)] = nil
		}
	}
	for port, table := range now.ByPort {
		if maps.Equal(table, s.saved.ByPort[port]) {
			continue
		}
		records[name(port)], err = json.Marshal(table)
		if err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := s.records.SaveRecords(context.Background(), records); err != nil {
		return fmt.Errorf("the alias GUIDs cannot be stored: %w", err)
	}
	return nil
}
