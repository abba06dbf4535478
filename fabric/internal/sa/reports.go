package sa

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	maxEvents          = 1 << 16
	maxReportsWaiting  = 1 << 20
	maxReportsInFlight = 128 // the kernel searches its outstanding requests one by one
	reportTries        = 4
	reportTimeout      = 500 * time.Millisecond
	// The kernel refuses a transaction id that it still waits on, so a retry comes well after the timeout.
	reportInterval = 2 * reportTimeout
)

type report struct {
	*event
	to transport.Address
}

// An outbox is one subscriber's reports. Only the first is ever in flight, so
// that "out of service" cannot overtake "in service".
type outbox struct {
	reports []report
	tries   int
	due     time.Time
}

// A reporter sends Reports, and repeats each until it is acknowledged or given up.
type reporter struct {
	send            func(*transport.Packet)
	events          chan *event
	wake            chan struct{}
	delivered, lost atomic.Uint64

	mu       sync.Mutex
	outboxes map[uint16]*outbox // by LID; each is either ready or in flight
	ready    []*outbox
	inFlight map[uint32]*outbox // by the half of the transaction id that is ours
	waiting  int
	lastTID  uint32
}

func newReporter(send func(*transport.Packet)) *reporter {
	return &reporter{
		send: send, events: make(chan *event, maxEvents), wake: make(chan struct{}, 1),
		outboxes: map[uint16]*outbox{}, inFlight: map[uint32]*outbox{},
	}
}

func (r *reporter) raise(e *event) {
	select {
	case r.events <- e:
	default:
		r.lost.Add(1)
	}
}

func (r *reporter) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.outboxes)
	clear(r.inFlight)
	r.ready, r.waiting = nil, 0
}

func (r *reporter) run(ctx context.Context, audience func(*event) []transport.Address) {
	ticker := time.NewTicker(reportInterval / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-r.events:
			r.enqueue(e, audience(e))
		case <-r.wake:
		case <-ticker.C:
		}
		for _, p := range r.takeDue(time.Now()) {
			r.send(p)
		}
	}
}

func (r *reporter) enqueue(e *event, addresses []transport.Address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, to := range addresses {
		if r.waiting >= maxReportsWaiting {
			r.lost.Add(1)
			continue
		}
		box := r.outboxes[to.LID]
		if box == nil {
			box = new(outbox)
			r.outboxes[to.LID], r.ready = box, append(r.ready, box)
		}
		box.reports = append(box.reports, report{e, to})
		r.waiting++
	}
}

// takeDue returns the packets to send now: retries, and first tries as far as there is room.
func (r *reporter) takeDue(now time.Time) (packets []*transport.Packet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	try := func(tid uint32, box *outbox) {
		box.tries, box.due = box.tries+1, now.Add(reportInterval)
		first := box.reports[0]
		m := mad.NewReport(&first.notice, first.issuer)
		m.SetTID(uint64(tid))
		packets = append(packets, &transport.Packet{Address: first.to, MAD: m[:], Timeout: reportTimeout})
	}
	for tid, box := range r.inFlight {
		switch {
		case now.Before(box.due):
		case box.tries < reportTries:
			try(tid, box)
		default: // a subscriber that is deaf to one would hold a place in flight for each of the rest
			r.lost.Add(uint64(len(box.reports)))
			r.settle(tid, box, len(box.reports))
		}
	}
	for ; len(r.ready) > 0 && len(r.inFlight) < maxReportsInFlight; r.ready = r.ready[1:] {
		r.lastTID++
		r.inFlight[r.lastTID] = r.ready[0]
		try(r.lastTID, r.ready[0])
	}
	return packets
}

// settle takes an outbox out of flight, and its first count reports out of it.
func (r *reporter) settle(tid uint32, box *outbox, count int) {
	delete(r.inFlight, tid)
	lid := box.reports[0].to.LID
	box.reports, box.tries, r.waiting = box.reports[count:], 0, r.waiting-count
	if len(box.reports) == 0 {
		delete(r.outboxes, lid)
	} else {
		r.ready = append(r.ready, box)
	}
}

func (r *reporter) acknowledge(tid uint32, from uint16) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if box := r.inFlight[tid]; box != nil && box == r.outboxes[from] {
		r.settle(tid, box, 1)
		r.delivered.Add(1)
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}
