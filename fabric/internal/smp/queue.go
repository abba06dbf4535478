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

	silent       bool // a request went unanswered, so the rest fail without waiting
	silentBeyond bool // so did one that passes through the device

	queued bool
	behind *queue
}

// take removes the next request.
func (q *queue) take() (job *Job, index int) {
	job, index = q.jobs[0], q.next
	q.next++
	if q.next == job.Count {
		q.jobs[0] = nil
		q.jobs, q.next = q.jobs[1:], 0
	}
	return job, index
}

// A roundRobin holds the queues that could send now. They take turns, which spreads a
// long batch over all its devices.
type roundRobin struct{ first, last *queue }

// offer queues q if it has something to send and room to send it.
func (r *roundRobin) offer(q *queue) {
	if q.queued || len(q.jobs) == 0 || q.flying >= q.limit {
		return
	}
	if r.first == nil {
		r.first = q
	} else {
		r.last.behind = q
	}
	r.last, q.queued, q.behind = q, true, nil
}

func (r *roundRobin) pop() *queue {
	q := r.first
	r.first, q.queued = q.behind, false
	return q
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
