package wire

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// CounterWindow is how many requests to performance agents fly at once. They travel
// on a data VL and have this window of their own, so slow agents hold up no sweep.
const CounterWindow = 16

// Counters are the requests that go to performance agents (PMAs).
type Counters interface {
	ReadCounters(p CounterPort, reply func(CounterReading, error))
	// ClearCounters replies with what the port shows afterwards.
	ClearCounters(p CounterPort, which fabric.CounterSet, reply func(fabric.Counts, error))
	ReadFEC(p CounterPort, reply func(FECReading, error))
	// ClearFEC replies with what the port shows afterwards.
	ClearFEC(p CounterPort, reply func(FECReading, error))
}

// A CounterPort is a port, and the PMA that answers for it.
type CounterPort struct {
	Agent      transport.Address
	LocalPKeys []fabric.PKey // the manager's own, in case the agent asks for another
	Switch     bool
	Number     uint8
	Abilities  Abilities // from the agent's last reading
	WaitTick   uint16    // from the port's last reading
	Sent       func()    // called for each MAD
}

// Abilities is what a format has learnt about a PMA. Zero is nothing.
type Abilities uint32

// A CounterReading is what one port showed.
type CounterReading struct {
	Counts fabric.Counts
	// Limits holds the value at which each counter stops, or zero if it never does.
	Limits    fabric.Counts
	Health    *fabric.LinkHealth // nil if the port does not rate its link
	Abilities Abilities
	// WaitTick is a tick of XmitWait, as the bytes that one lane could send in it. Zero is unknown, and counts as the least.
	WaitTick uint16
}

// An FECReading is the blocks that a port's forward error correction has mended, and those that it could not.
type FECReading struct {
	Corrected, Uncorrectable uint64
	Filling                  bool // a counter is past half its range
	Stuck                    bool // one is at its maximum
}
