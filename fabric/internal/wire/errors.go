package wire

import "errors"

var (
	// ErrTimeout means that every attempt went unanswered.
	ErrTimeout = errors.New("no answer")
	// ErrMismatch means that the reply is not to the question.
	ErrMismatch = errors.New("the reply is about something else")
	// ErrNotStored means that a node accepted a Set, and shows something else.
	ErrNotStored = errors.New("it stores something other than it is given")
	// ErrNotMaster ends a batch that tries a Set outside a term.
	ErrNotMaster = errors.New("only the master may send a Set")
)

// A RequestError is the failure of one MAD.
type RequestError struct {
	Request string // the method, the attribute and the address
	Set     bool
	Status  uint16 // zero unless the node refused
	Err     error
}

func (e *RequestError) Error() string { return e.Request + ": " + e.Err.Error() }
func (e *RequestError) Unwrap() error { return e.Err }

// Status returns the MAD status with which a node refused a request, or zero if err is no refusal.
func Status(err error) uint16 {
	if failure, ok := errors.AsType[*RequestError](err); ok {
		return failure.Status
	}
	return 0
}

// IsRefusal reports whether a node answered, and said no.
func IsRefusal(err error) bool { return Status(err) != 0 }

// IsDeclined reports whether a node answered a Set, and either said no or did not do it.
func IsDeclined(err error) bool { return IsRefusal(err) || errors.Is(err, ErrNotStored) }
