package store

import (
	"errors"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

func TestALoopRecordOutlivesTheProcess(t *testing.T) {
	dir := t.TempDir()
	record := &fabric.LoopRecord{Settings: fabric.DefaultLoopSettings(), Start: time.Unix(1e9, 0).UTC(), FirstLID: 128}
	var want *fabric.LoopRecord
	for _, next := range []*fabric.LoopRecord{record, nil, nil} {
		s, err := OpenState(dir)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := s.LoopRecord(); err != nil || (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
		want = next
		if err := errors.Join(s.SaveLoopRecord(next), s.Close()); err != nil {
			t.Fatal(err)
		}
	}
}
