package counters

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// An Entry is a request to the agent at Port, or if Reading is set a new reading of
// that port. In order, they say how many of the manager's own packets each reading counted.
type Entry struct {
	Port    fabric.PortID
	Reading bool
}

// KeepJournal starts an empty journal, or ends it. Its keeper must take it often.
func (b *Book) KeepJournal(on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.journaling, b.journal, b.journalEnd = on, nil, time.Now()
}

// TakeJournal returns the entries since it was last taken, and the ports' series as of the last entry.
func (b *Book) TakeJournal(ports []fabric.PortID) (entries []Entry, _ []fabric.PortCounters) {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries, b.journal = b.journal, nil
	return entries, b.series(ports)
}

// note needs the lock.
func (b *Book) note(e Entry) {
	if b.journaling {
		b.journal = append(b.journal, e)
	}
}
