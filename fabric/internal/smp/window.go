package smp

import (
	"slices"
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

// A transaction id is a serial number, the attempt and the flight's slot, from the top down, and is below 1<<31.
const (
	attemptIDs = 32
	serials    = 1 << 20
	idsOfOne   = attemptIDs * maxFlights
)

// A flight is one request, from its first sending to its last reply or timeout. Its batch owns
// it, except that Mux.mu guards the second group, and the reader fills in the third as it ends awaited.
type flight struct {
	batch *Batch // nil when free
	queue *queue
	job   *Job
	index int
	long  *longFlight // nil on a Mux with no Framing

	awaited  bool
	tid      uint32 // of its first attempt
	attempts int
	sent     [attemptIDs]attempt

	reply mad.MAD
	lost  bool // its latest attempt was, says the transport
	took  time.Duration
	key   uint64

	packet       transport.Packet
	request      mad.MAD
	waitingSince time.Time
	timeout      time.Duration
	waited       time.Duration // in attempts that came to nothing
}

// nextAttempt records one, and returns its transaction id.
func (f *flight) nextAttempt(a attempt) uint32 {
	at := f.attempts % attemptIDs
	f.sent[at] = a
	f.attempts++
	return f.tid + uint32(at)*maxFlights
}

// An abandoned request may yet be answered, which shows that its agent is only slow.
type abandoned struct {
	tid    uint32
	at     time.Time
	pace   *wire.Pace
	timing wire.Timing
}

// A waiter is a batch with nothing in flight. It is served before later requests for its device,
// or the polls of a silent manager, which follow one another without a pause, would starve a sweep.
type waiter struct {
	batch  *Batch
	device device
}

// A window decides whether one more request may fly. Mux.mu guards it.
type window struct {
	flights [maxFlights]flight
	flying  int
	reading int // those of them that go to QP1
	size    int
	streak  int           // replies since the size last changed
	freed   chan struct{} // made by the first batch to wait
	waiting []waiter      // in order of arrival

	abandoned [4 * maxFlights]abandoned // a ring
	abandons  int
}

// acquire returns a flight for the queue's device, or a channel that closes when
// it is worth asking again.
func (w *window) acquire(b *Batch, q *queue) (*flight, <-chan struct{}) {
	var free *flight
	room := w.flying-w.reading < w.size
	if q.device.isGSI() {
		room = w.reading < wire.CounterWindow
	}
	first := slices.IndexFunc(w.waiting, func(other waiter) bool { return other.device == q.device })
	if (room || len(b.flights) == 0) && (first < 0 || w.waiting[first].batch == b) {
		free = w.freeFlight(q, w.flying > len(b.flights))
	}
	if free != nil {
		w.stopWaiting(b)
		free.batch, free.queue = b, q
		w.arm(free)
		w.flying++
		if q.device.isGSI() {
			w.reading++
		}
		return free, nil
	}
	if len(b.flights) > 0 {
		return nil, nil // one of its own will land
	}
	if !slices.Contains(w.waiting, waiter{b, q.device}) {
		w.stopWaiting(b)
		w.waiting = append(w.waiting, waiter{b, q.device})
	}
	if w.freed == nil {
		w.freed = make(chan struct{})
	}
	return nil, w.freed
}

func (w *window) stopWaiting(b *Batch) {
	if at := slices.IndexFunc(w.waiting, func(other waiter) bool { return other.batch == b }); at >= 0 {
		w.waiting = slices.Delete(w.waiting, at, at+1)
		w.wake()
	}
}

func (w *window) wake() {
	if w.freed != nil {
		close(w.freed)
		w.freed = nil
	}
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
	if f.queue.device.isGSI() {
		w.reading--
	}
	f.batch, f.queue, f.job, f.awaited = nil, nil, nil, false
	w.flying--
	w.wake()
}

// arm gives f transaction ids that its slot has not had for long, and that say where to find it.
func (w *window) arm(f *flight) {
	slot := 0
	for &w.flights[slot] != f {
		slot++
	}
	serial := f.tid/idsOfOne%(serials-1) + 1
	f.tid, f.attempts, f.awaited = serial*idsOfOne+uint32(slot), 0, true
}

// UnawaitedTID returns the nth transaction id that no request ever has. Packets
// that want no reply need one each: Linux refuses two at once that share an id.
func UnawaitedTID(n uint64) uint64 { return 1<<31 | n%(1<<31) }

// match returns the flight that awaits a reply, and stops it awaiting. The loss of an
// attempt counts only if it is the latest.
func (w *window) match(tid uint32, lost bool) *flight {
	at := int(tid % idsOfOne / maxFlights)
	first, f := tid-uint32(at)*maxFlights, &w.flights[tid%maxFlights]
	if !f.awaited || f.tid != first {
		if !lost {
			w.noteLateReply(first)
		}
		return nil
	}
	if at >= f.attempts || lost && at != (f.attempts-1)%attemptIDs {
		return nil
	}
	f.awaited, f.took, f.key = false, time.Since(f.sent[at].at), f.sent[at].key
	return f
}

func (w *window) abandon(f *flight) {
	f.awaited = false
	w.abandoned[w.abandons%len(w.abandoned)] = abandoned{f.tid, f.sent[0].at, f.job.To.Pace, f.batch.Timing}
	w.abandons++
}

// noteLateReply passes over an agent so slow that waiting for it would hold up the fabric.
func (w *window) noteLateReply(tid uint32) {
	for i := range w.abandoned {
		if a := &w.abandoned[i]; a.tid == tid && a.pace != nil && time.Since(a.at) <= a.timing.Patience() {
			a.pace.Note(max(time.Since(a.at), a.timing.Wait(0)))
			a.pace = nil
		}
	}
}

func (w *window) grow() {
	w.streak++
	if w.streak >= w.size {
		w.size, w.streak = min(w.size+1, maxWindow), 0
	}
}

func (w *window) shrink() { w.size, w.streak = max(w.size/2, minWindow), 0 }
