package smp

import "github.com/heddle-sm/heddle/fabric/internal/wire"

// A queue holds one batch's jobs for one device.
type queue struct {
	device device
	limit  int // of requests in flight
	flying int
	pace   wire.Pace // for jobs that bring none
	jobs   []*Job
	next   int // the first unsent request of jobs[0]
	taken  int // requests so far

	silent       bool // a request went unanswered, so the rest fail without waiting
	silentBeyond bool // so did one that passes through the device

	queued bool
	behind *queue
}

// take removes the next request.
func (q *queue) take() (job *Job, index int) {
	job, index = q.jobs[0], q.next
	q.next++
	q.taken++
	if q.next == job.Count {
		q.jobs[0] = nil
		q.jobs, q.next = q.jobs[1:], 0
	}
	return job, index
}

func (q *queue) canSend() bool { return len(q.jobs) > 0 && q.flying < q.limit }

// turnLength is how many requests a queue sends, each on the reply to the last, before the
// next queue has its place in the window. Turns of one request would miss the processor's cache on each.
const turnLength = 64

// A roundRobin holds the queues that could send now. They take turns, which spreads a
// long batch over all its devices, and the window over as many as it has places.
type roundRobin struct {
	first, last *queue
	answered    *queue // just now, in the middle of its turn
}

// offer queues q if it has something to send and room to send it.
func (r *roundRobin) offer(q *queue) {
	if q.queued || !q.canSend() {
		return
	}
	if r.first == nil {
		r.first = q
	} else {
		r.last.behind = q
	}
	r.last, q.queued, q.behind = q, true, nil
}

// resume is offer for a queue that has had a reply.
func (r *roundRobin) resume(q *queue) {
	r.offer(q)
	if q.canSend() && q.taken%turnLength != 0 {
		r.answered = q
	}
}

// peek returns the queue whose turn it is, or nil.
func (r *roundRobin) peek() *queue {
	if r.answered != nil {
		return r.answered
	}
	for r.first != nil && !r.first.canSend() {
		r.pop()
	}
	return r.first
}

// pop removes what peek returned.
func (r *roundRobin) pop() {
	if r.answered != nil {
		r.answered = nil
		return
	}
	r.first.queued = false
	r.first = r.first.behind
}

// promote gives q the next turn, if it is waiting for one.
func (r *roundRobin) promote(q *queue) {
	if !q.queued || q == r.first {
		return
	}
	ahead := r.first
	for ahead.behind != q {
		ahead = ahead.behind
	}
	if r.last == q {
		r.last = ahead
	}
	ahead.behind, q.behind, r.first = q.behind, r.first, q
}
