package routing

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func TestAPanicOnAWorkerReachesTheCallersRecover(t *testing.T) {
	f := leafSpine(1, 2, 2, 1, 1)
	r := f.routeSoundly(t, Options{})
	// A table too many stands for a bug. A tree with a loop has the workers read it.
	r.solution.State.Tables = append(r.solution.State.Tables, nil)
	defer func() {
		err, _ := recover().(error)
		if _, ok := errors.AsType[runtime.Error](err); !ok || !strings.Contains(err.Error(), "lft.(*Trace).Follow") {
			t.Errorf("recovered %v, want the worker's runtime error with its stack", err)
		}
	}()
	r.VerifyTrees(f.anyTree(len(f.links())))
}
