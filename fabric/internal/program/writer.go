// Package program writes to the fabric the difference between what is desired
// and what has been acknowledged.
package program

import (
	"errors"

	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A Writer programs one subnet, and records each acknowledgement in it. A node
// that fails goes into Failures while the others carry on; a method's own error
// means that the sweep cannot go on.
type Writer struct {
	Subnet *subnet.Subnet
	Client smp.Client

	Failures []Failure
	Blocks   int // of forwarding tables, written so far
}

// A Failure is a request that came to nothing. One that concerns a whole switch names port 0.
type Failure struct {
	Port *subnet.Port
	Err  error
}

// ErrLinkChanged means that a link went down between its discovery and its Set.
var ErrLinkChanged = errors.New("its link keeps going down")

func (w *Writer) fail(p *subnet.Port, err error) { w.Failures = append(w.Failures, Failure{p, err}) }
