package graph

import "fmt"

// A GUID names a node, a port or a system.
type GUID uint64

func (g GUID) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

// A LID is the address that switches forward by. Zero means none.
type LID uint16

// MaxUnicastLID is the highest LID that a port can hold.
const MaxUnicastLID LID = 0xBFFF

// IsUnicast reports whether a port could hold l.
func (l LID) IsUnicast() bool { return l != 0 && l <= MaxUnicastLID }

// A Link is one direction of a link, named by the port that it leaves.
type Link struct {
	Switch GUID
	Port   uint8
}

// An EndPort is a CA's or a router's port, with the switch port that it is on.
type EndPort struct {
	GUID   GUID
	Name   string
	LID    LID
	LMC    uint8
	Class  Class
	Switch int32
	Port   uint8
}

// A Class says what traffic an end port is expected to carry.
type Class uint8

// The classes are numbered as routing's are, which explains them.
const (
	Compute Class = iota
	IO
	Other
)
