package smp

import (
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// Management packets have no flow control, and a port may buffer only one. The
// window starts at what is known to be safe, grows while nothing is lost, and
// halves when something is.
const (
	minWindow = 4
	maxWindow = 32
	// Each batch may have one request beyond the window, so that a sweep cannot
	// starve an election poll.
	maxFlights = 2 * maxWindow
)

// A flight is one request, from its first sending to its last reply or timeout.
// Its batch owns it, except that the reader fills in reply while tid is set.
type flight struct {
	batch *Batch // nil when free
	queue *queue
	job   *Job
	index int
	tid   uint32 // zero unless a reply is awaited

	packet         transport.Packet
	request, reply mad.MAD
	lost           bool

	attempts int
	sentAt   time.Time
	waited   time.Duration // in attempts that came to nothing
}

// A window decides whether one more request may fly. Mux.mu guards it.
type window struct {
	flights [maxFlights]flight
	flying  int
	reading int // those of them that are performance requests
	size    int
	streak  int // replies since the size last changed
	serial  uint32
	freed   chan struct{} // made by the first batch to wait
}

// acquire returns a flight for the queue's device, or a channel that closes when
// it is worth asking again.
func (w *window) acquire(b *Batch, q *queue) (*flight, <-chan struct{}) {
	var free *flight
	room := w.flying-w.reading < w.size
	if q.device.isPerformance() {
		room = w.reading < wire.CounterWindow
	}
	if room || len(b.flights) == 0 {
		free = w.freeFlight(q, w.flying > len(b.flights))
	}
	if free != nil {
		free.batch, free.queue = b, q
		w.flying++
		if q.device.isPerformance() {
			w.reading++
		}
		return free, nil
	}
	if len(b.flights) > 0 {
		return nil, nil // one of its own will land
	}
	if w.freed == nil {
		w.freed = make(chan struct{})
	}
	return nil, w.freed
}

// freeFlight returns nil if there is none, or if other batches keep the queue's device busy.
func (w *window) freeFlight(q *queue, shared bool) (free *flight) {
	busy := 0
	for i := range w.flights {
		switch f := &w.flights[i]; {
		case f.batch == nil && !shared:
			return f
		case f.batch == nil:
			free = f
		case shared && f.queue.device == q.device:
			busy++
		}
	}
	if busy >= q.limit {
		return nil
	}
	return free
}

func (w *window) release(f *flight) {
	if f.queue.device.isPerformance() {
		w.reading--
	}
	f.batch, f.queue, f.job, f.tid = nil, nil, nil, 0
	w.flying--
	if w.freed != nil {
		close(w.freed)
		w.freed = nil
	}
}

// arm gives f a transaction id that no earlier attempt has had, and that says
// where to find it.
func (w *window) arm(f *flight) {
	slot := 0
	for &w.flights[slot] != f {
		slot++
	}
	w.serial = w.serial%(1<<24) + 1
	f.tid = w.serial*maxFlights + uint32(slot)
}

// UnawaitedTID returns the nth transaction id that no request ever has. Packets
// that want no reply need one each: Linux refuses two at once that share an id.
func UnawaitedTID(n uint64) uint64 { return 1<<31 | n%(1<<31) }

// disarm returns the flight that awaits tid, and stops it awaiting. Of a reply
// and a timeout that race, only one gets it.
func (w *window) disarm(tid uint32) *flight {
	f := &w.flights[tid%maxFlights]
	if tid == 0 || f.tid != tid {
		return nil
	}
	f.tid = 0
	return f
}

func (w *window) grow() {
	w.streak++
	if w.streak >= w.size {
		w.size, w.streak = min(w.size+1, maxWindow), 0
	}
}

func (w *window) shrink() { w.size, w.streak = max(w.size/2, minWindow), 0 }
