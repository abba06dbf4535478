package mad

// SMInfo is how subnet managers introduce themselves to each other.
type SMInfo Data

// An SMState is an SM's part in the election.
type SMState uint8

// The states of an SM.
const (
	SMNotActive SMState = iota
	SMDiscovering
	SMStandby
	SMMaster
)

// An SMControl is the modifier of an SMInfo Set.
type SMControl uint32

// What one SM can ask of another.
const (
	SMHandover SMControl = 1 + iota
	SMAcknowledge
	SMDisable
	SMGoStandby
	SMDiscover
)

func (s *SMInfo) GUID() uint64     { return get64(s[0:]) }
func (s *SMInfo) SMKey() uint64    { return get64(s[8:]) }
func (s *SMInfo) ActCount() uint32 { return get32(s[16:]) }
func (s *SMInfo) Priority() uint8  { return bits(s[:], 160, 4) }
func (s *SMInfo) State() SMState   { return SMState(bits(s[:], 164, 4)) }

func (s *SMInfo) SetGUID(v uint64)     { put64(s[0:], v) }
func (s *SMInfo) SetSMKey(v uint64)    { put64(s[8:], v) }
func (s *SMInfo) SetActCount(v uint32) { put32(s[16:], v) }
func (s *SMInfo) SetPriority(v uint8)  { setBits(s[:], 160, 4, v) }
func (s *SMInfo) SetState(v SMState)   { setBits(s[:], 164, 4, uint8(v)) }
