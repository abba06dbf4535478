package parallel

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func useProcessors(t *testing.T, count int) {
	before := runtime.GOMAXPROCS(count)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestRangesCoverEveryNumberInOrder(t *testing.T) {
	useProcessors(t, 3)
	bounds := func(from, to int) [2]int { return [2]int{from, to} }
	if got := Ranges(10, entriesPerWorker, bounds); !slices.Equal(got, [][2]int{{0, 3}, {3, 6}, {6, 10}}) {
		t.Errorf("much work is split as %v", got)
	}
	if got := Ranges(10, 1, bounds); !slices.Equal(got, [][2]int{{0, 10}}) {
		t.Errorf("little work is split as %v", got)
	}
}

func faultyStep() { panic(io.ErrUnexpectedEOF) }

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	useProcessors(t, 4)
	var finished atomic.Int32
	defer func() {
		err, _ := recover().(error)
		if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "parallel.faultyStep") {
			t.Errorf("recovered %v, want the worker's value and stack", err)
		}
		if finished.Load() != 3 {
			t.Errorf("%d of the 3 other workers had finished", finished.Load())
		}
	}()
	failing := make(chan struct{})
	Ranges(4, entriesPerWorker, func(from, _ int) int32 {
		if from == 2 {
			defer close(failing)
			faultyStep()
		}
		<-failing
		return finished.Add(1)
	})
}
