package fabric

// An Intent is what the operator wants of the fabric, beyond the settings. It is
// immutable: a change makes a new one, with the next revision.
type Intent struct {
	Revision   uint64
	Partitions []Partition // in order of key
}
