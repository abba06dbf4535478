package routing

import "github.com/heddle-sm/heddle/routing/internal/graph"

// A GUID names a node, a port or a system for life.
type GUID uint64

// String gives the one spelling that Heddle prints: 0x and 16 digits.
func (g GUID) String() string { return graph.GUID(g).String() }

// A LID is the address that switches forward by. Zero means none.
type LID uint16

// MaxUnicastLID is the highest LID that a port can hold.
const MaxUnicastLID LID = 0xBFFF

// IsUnicast reports whether a port could hold l.
func (l LID) IsUnicast() bool { return graph.LID(l).IsUnicast() }
