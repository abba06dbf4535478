package routing

import "fmt"

// A GUID names a node, a port or a system for life.
type GUID uint64

// String gives the one spelling that Heddle prints: 0x and 16 digits.
func (g GUID) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

// A LID is the address that switches forward by. Zero means none.
type LID uint16

// MaxUnicastLID is the highest LID that a port can hold.
const MaxUnicastLID LID = 0xBFFF

// IsUnicast reports whether a port could hold l.
func (l LID) IsUnicast() bool { return l != 0 && l <= MaxUnicastLID }
