package smp

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A Client sends batches of requests. The zero Term makes it read-only.
type Client struct {
	Mux *Mux
	// Keys are the M_Keys that ports may hold. A wrong key looks like a timeout,
	// so retries take them in turn.
	Keys []uint64
	// Term lets Sets through until it ends, or the Lease expires.
	Term   context.Context
	Lease  *wire.Lease
	Timing wire.Timing
	// Progress, if not nil, counts the requests.
	Progress *wire.Progress
}

// A Target is the management agent of one switch or one end port.
type Target struct {
	Path mad.Path
	// Key, if not nil, is the M_Key to try first. It is set to the one that worked.
	Key *uint64
	// GSI, if it has a LID, makes the target a general services agent there, such as the PMA. It is
	// reached by the tables and on QP1, so it needs no Path or Key. The job's Ask sets the class.
	GSI    transport.Address
	Switch bool // it can take two requests at a time, not one
	// Hasty gives up after one timeout for each key, for a target that is
	// expected to be silent.
	Hasty bool
	// Pace, if not nil, is kept up to date, and outranks Hasty.
	Pace *wire.Pace
}

// A device tells the targets apart.
type device struct {
	path mad.Path
	lid  uint16 // of a general services agent
}

func (d device) isGSI() bool { return d.lid != 0 }

// A Job is a run of requests to one target. They are built as they are sent, so
// a job of any length costs the same memory.
type Job struct {
	To    Target
	Count int
	// Ask fills in the method, attribute and data of request i.
	Ask func(i int, request *mad.MAD)
	// Reply gets the outcome of request i, and may add jobs. Data is valid only
	// during the call, and only if err is nil.
	Reply func(i int, data *mad.Data, err error)
	// WholeReply, if not nil, is called instead. Its packet is valid also after a refusal.
	WholeReply func(reply *mad.MAD, err error)
	// Long, if not nil, takes the place of all three.
	Long *Long
}

// failure wraps wire.ErrTimeout, wire.ErrMismatch, a mad.Status, or the transport's refusal to send.
func (m *Mux) failure(request *mad.MAD, at device, err error) error {
	e := &wire.RequestError{Set: request.Method() == mad.Set, Err: err}
	verb := "Get"
	if e.Set {
		verb = "Set"
	}
	switch {
	case at.isGSI():
		e.Request = fmt.Sprintf("%s %s at LID %d", verb, request.AttributeName(), at.lid)
	case m.framing != nil:
		e.Request = fmt.Sprintf("%s %s at route %v", verb, m.framing.Describe(request), at.path)
	default:
		e.Request = fmt.Sprintf("%s %s[%d] at route %v", verb, request.AttributeName(), request.Modifier()&^mad.ExtendedSpeeds, at.path)
	}
	if status, refused := errors.AsType[mad.Status](err); refused {
		e.Status = uint16(status)
	}
	return e
}

// Get adds one read.
func (b *Batch) Get(to Target, attribute mad.Attribute, modifier uint32, reply func(*mad.Data, error)) {
	b.Add(&Job{
		To: to, Count: 1,
		Ask:   func(_ int, m *mad.MAD) { m.Ask(mad.Get, attribute, modifier) },
		Reply: func(_ int, data *mad.Data, err error) { reply(data, err) },
	})
}

// Set adds one write.
func (b *Batch) Set(to Target, attribute mad.Attribute, modifier uint32, data mad.Data, reply func(*mad.Data, error)) {
	b.One(to, mad.Set, attribute, modifier, data, reply)
}

// One adds one request that carries data.
func (b *Batch) One(to Target, method mad.Method, attribute mad.Attribute, modifier uint32, data mad.Data, reply func(*mad.Data, error)) {
	b.Add(&Job{
		To: to, Count: 1,
		Ask: func(_ int, m *mad.MAD) {
			m.Ask(method, attribute, modifier)
			*m.Data() = data
		},
		Reply: func(_ int, data *mad.Data, err error) { reply(data, err) },
	})
}
