package mad

// PKeysPerBlock is the number of entries in a PKeyTable.
const PKeysPerBlock = 32

// PKeyTable is one block of a port's partition keys.
type PKeyTable Data

// PKeyTableModifier selects a block. Only a switch looks at port.
func PKeyTableModifier(port uint8, block int) uint32 { return uint32(port)<<16 | uint32(uint16(block)) }

func (t *PKeyTable) Key(i int) uint16       { return get16(t[2*i:]) }
func (t *PKeyTable) SetKey(i int, v uint16) { put16(t[2*i:], v) }
