// Package parallel starts and ends all of routing's goroutines.
package parallel

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// entriesPerWorker is the least work that is worth a goroutine.
const entriesPerWorker = 1 << 20

// Ranges splits the numbers below count, each of which stands for so many LFT
// entries, into ranges. It works on them side by side, and returns the outcomes
// in order.
//
// If work panics, Ranges waits for every worker, and then panics on the caller's
// goroutine with an error that holds the first such range's value and stack.
func Ranges[T any](count, entriesEach int, work func(from, to int) T) []T {
	workers := max(1, min(runtime.GOMAXPROCS(0), count*entriesEach/entriesPerWorker))
	outcomes, panics := make([]T, workers), make([]*workerPanic, workers)
	var group sync.WaitGroup
	for i := range workers {
		group.Go(func() {
			defer func() {
				value := recover()
				if value != nil {
					panics[i] = &workerPanic{value: value, stack: debug.Stack()}
				}
			}()
			outcomes[i] = work(count*i/workers, count*(i+1)/workers)
		})
	}
	group.Wait()
	if first := cmp.Or(panics...); first != nil {
		panic(first)
	}
	return outcomes
}

// A workerPanic keeps the stack of the fault, which the caller's own does not show.
type workerPanic struct {
	value any
	stack []byte
}

func (p *workerPanic) Error() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }

func (p *workerPanic) Unwrap() error {
	err, _ := p.value.(error)
	return err
}
