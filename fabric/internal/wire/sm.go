package wire

import "github.com/heddle-sm/heddle/fabric"

// SMInfo is how subnet managers introduce themselves to each other.
type SMInfo struct {
	GUID     fabric.GUID
	Key      uint64
	ActCount uint32
	Priority uint8
	Role     fabric.Role // above Master if it makes no sense
}

// An SMControl is what one SM asks of another. The zero value asks only who it is.
type SMControl uint32

// The controls, with the specification's values.
const (
	SMHandover SMControl = 1 + iota
	SMAcknowledge
	SMDisable
	SMGoStandby
	SMDiscover
)

// Elections are the requests that go to other SMs.
type Elections interface {
	ReadSMInfo(to Target, self SMInfo, reply func(SMInfo, error))
	ControlSM(to Target, control SMControl, self SMInfo, reply func(error))
}

// An SMRequest is an SMInfo Get or Set from another SM.
type SMRequest struct {
	Sender  SMInfo
	MKey    uint64
	Set     bool
	Control SMControl // of a Set
}

// A Trap is a node's unasked report.
type Trap struct {
	From fabric.LID // zero for the local node, before it has a LID
	Kind TrapKind
	Port uint8 // of a switch, with TrapLinkErrors
	Raw  Raw   // a generic Notice; empty for any other trap
}

// A TrapKind says what a trap gives reason to look at.
type TrapKind uint8

// The kinds of trap.
const (
	TrapOther TrapKind = iota
	TrapLinkChanged
	TrapNodeChanged
	TrapLinkErrors
)

// A Responder decides the answers to what comes unasked. It must not block.
type Responder interface {
	AnswerSM(SMRequest) (self SMInfo, accepted bool)
	// TakeTrap says whether to repress the trap, and with which M_Key.
	TakeTrap(Trap) (mkey uint64, repress bool)
}
