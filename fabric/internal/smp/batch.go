package smp

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A Batch pipelines jobs. One goroutine adds them and calls Wait. The jobs' functions
// run one at a time, and only during Wait, so they need no locks. They must not block:
// most run on the Mux's reader, since waking a goroutine costs as much as a packet.
type Batch struct {
	Client
	// turn guards the rest. Wait lets go of it only to sleep.
	turn    sync.Mutex
	queues  map[device]*queue
	ready   roundRobin
	flights []*flight
	landed  chan *flight  // those that came while turn was held
	idle    chan struct{} // see advanceOnReader
	err     error         // that ends the batch

	anySilent bool // see cutOff

	unsent int // requests in the queues
	feed   feed
}

// A feed is the calls that Feed has yet to make.
type feed struct {
	next, count int
	add         func(i int)
}

// feedAhead is how many requests a feed keeps waiting: enough for more devices than the window has places.
const feedAhead = 4096

// Batch returns an empty batch.
func (c Client) Batch() *Batch {
	if c.Progress == nil {
		c.Progress = new(wire.Progress)
	}
	return &Batch{Client: c, queues: map[device]*queue{}, landed: make(chan *flight, maxFlights), idle: make(chan struct{}, 1)}
}

// Add queues a job. Jobs for one target start in order.
func (b *Batch) Add(job *Job) {
	if job.Count == 0 {
		return
	}
	to := device{job.To.Path, job.To.GSI.LID}
	q := b.queues[to]
	if q == nil {
		q = &queue{device: to, limit: 1}
		if job.To.Switch && (job.To.Pace == nil || job.To.Pace.Delay() == 0) {
			q.limit = 2
		}
		b.queues[q.device] = q
	}
	q.jobs = append(q.jobs, job)
	b.unsent += job.Count
	b.ready.offer(q)
	b.Progress.Total.Add(int64(job.Count))
}

// Feed has Wait call add with each number below count, as the queues run low. A batch has one feed.
func (b *Batch) Feed(count int, add func(i int)) {
	b.feed = feed{count: count, add: add}
	b.Progress.Total.Add(int64(count)) // one request for each, until the call tells
}

// nextQueue returns the one whose turn it is, or nil. Slow devices may hold all that was fed, and must not starve the rest.
func (b *Batch) nextQueue() *queue {
	b.feedWhile(func() bool { return b.unsent < feedAhead || b.ready.peek() == nil })
	return b.ready.peek()
}

func (b *Batch) feedWhile(wanted func() bool) {
	for f := &b.feed; f.next < f.count && wanted(); f.next++ {
		f.add(f.next)
		b.Progress.Total.Add(-1)
	}
}

// Wait runs until every request has had its Reply. It fails only if the batch as
// a whole cannot go on; the fate of the requests without a Reply is then unknown.
func (b *Batch) Wait(ctx context.Context) error {
	b.turn.Lock()
	defer b.turn.Unlock()
	defer b.abandon()
	// No timeout is shorter than this, so looking that often is late by little.
	clock := time.NewTicker(b.Timing.Wait(0) / 4)
	defer clock.Stop()
	for freed := b.advance(nil); b.err == nil && (len(b.flights) > 0 || freed != nil); {
		var f *flight
		var err error
		b.turn.Unlock()
		select {
		case f = <-b.landed:
		case <-b.idle:
		case <-clock.C:
		case <-freed:
		case <-b.Mux.failed:
			err = b.Mux.err
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		b.turn.Lock()
		b.err = cmp.Or(b.err, err)
		if f == nil && b.err == nil {
			b.err = b.expire()
		}
		freed = b.advance(f)
	}
	return b.err
}

// advance settles a flight that has landed, if any, and sends what it can.
func (b *Batch) advance(landed *flight) (freed <-chan struct{}) {
	if landed != nil && b.err == nil {
		b.err = b.settle(landed)
	}
	if b.err == nil {
		freed, b.err = b.launch()
	}
	return freed
}

// advanceOnReader is advance for the reader, which holds turn. It wakes Wait if no reply will.
func (b *Batch) advanceOnReader(landed *flight) {
	defer b.turn.Unlock()
	b.advance(landed)
	if b.err != nil || len(b.flights) == 0 {
		select {
		case b.idle <- struct{}{}:
		default:
		}
	}
}

// launch sends as much as the window allows.
func (b *Batch) launch() (freed <-chan struct{}, err error) {
	for q := b.nextQueue(); q != nil && err == nil; q = b.nextQueue() {
		b.Mux.mu.Lock()
		f, freed := b.Mux.window.acquire(b, q)
		b.Mux.mu.Unlock()
		if f == nil {
			return freed, nil
		}
		b.flights = append(b.flights, f)
		b.ready.pop()
		f.job, f.index = q.take()
		b.unsent--
		f.waited = 0
		q.flying++
		b.ready.offer(q)

		b.compose(f)
		if b.cutOff(q) {
			b.finish(f, wire.ErrTimeout)
		} else {
			err = b.send(f)
		}
	}
	return nil, err
}

func (b *Batch) compose(f *flight) {
	if f.long != nil {
		f.long.compose(f, b.Mux.framing)
		return
	}
	if device := f.queue.device; !device.isGSI() {
		f.request.Reset(mad.ClassDirectedRoute)
		f.request.SetPath(device.path)
	}
	f.job.Ask(f.index, &f.request)
}

func (b *Batch) settle(f *flight) error {
	if f.lost {
		b.Mux.mu.Lock()
		f.awaited = true
		b.Mux.mu.Unlock()
		return b.retry(f)
	}
	f.pace().Note(f.took)
	if f.request.Attribute() == mad.AttrNodeInfo && f.took >= b.Timing.Wait(0) {
		b.waitLongerForProbes(f)
	}
	reply, request := &f.reply, &f.request
	switch {
	case reply.Status() == mad.StatusRedirect: // which may name ClassPortInfo, whatever was asked
		b.finish(f, mad.StatusRedirect)
	case reply.Class() != request.Class(), reply.Attribute() != request.Attribute(),
		(reply.Modifier()^request.Modifier())&^mad.ExtendedSpeeds != 0:
		b.finish(f, wire.ErrMismatch)
	case reply.Status() != 0:
		b.finish(f, reply.Status())
	default:
		if f.job.To.Key != nil {
			*f.job.To.Key = f.key
		}
		b.finish(f, nil)
	}
	return nil
}

func (b *Batch) finish(f *flight, err error) {
	q := f.queue
	if err != nil {
		err = b.Mux.failure(&f.request, q.device, err)
	}
	switch {
	case f.job.Long != nil:
		f.job.Long.Reply(f.index, f.long.replyData(), err)
	case f.job.WholeReply != nil:
		f.job.WholeReply(&f.reply, err)
	default:
		f.job.Reply(f.index, f.reply.Data(), err)
	}
	b.Progress.Done.Add(1)

	at := slices.Index(b.flights, f)
	b.flights = slices.Delete(b.flights, at, at+1)
	b.Mux.mu.Lock()
	if err == nil && !q.device.isGSI() {
		b.Mux.window.grow()
	}
	b.Mux.window.release(f)
	b.Mux.mu.Unlock()
	q.flying--
	b.ready.resume(q)
}

func (b *Batch) abandon() {
	b.Mux.mu.Lock()
	defer b.Mux.mu.Unlock()
	for _, f := range b.flights {
		b.Mux.window.release(f)
	}
	b.Mux.window.stopWaiting(b)
	b.flights = nil
}
