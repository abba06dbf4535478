package smp

// A lane queues one batch's jobs for one device.
type lane struct {
	device device
	limit  int // of requests in flight
	flying int
	jobs   []*Job
	next   int // the first unsent request of jobs[0]

	silent       bool // a request went unanswered, so the rest fail without waiting
	silentBeyond bool // so did one that passes through the device

	queued bool
	behind *lane
}

// take removes the next request.
func (l *lane) take() (job *Job, index int) {
	job, index = l.jobs[0], l.next
	if l.next++; l.next == job.Count {
		l.jobs[0] = nil
		l.jobs, l.next = l.jobs[1:], 0
	}
	return job, index
}

// A rota holds the lanes that could send now. They take turns, which spreads a
// long batch over all its devices.
type rota struct{ first, last *lane }

// offer queues l if it has something to send and room to send it.
func (r *rota) offer(l *lane) {
	if l.queued || len(l.jobs) == 0 || l.flying >= l.limit {
		return
	}
	if r.first == nil {
		r.first = l
	} else {
		r.last.behind = l
	}
	r.last, l.queued, l.behind = l, true, nil
}

func (r *rota) pop() *lane {
	l := r.first
	r.first, l.queued = l.behind, false
	return l
}

// promote gives l the next turn, if it is waiting for one.
func (r *rota) promote(l *lane) {
	if !l.queued || l == r.first {
		return
	}
	ahead := r.first
	for ahead.behind != l {
		ahead = ahead.behind
	}
	if r.last == l {
		r.last = ahead
	}
	ahead.behind, l.behind, r.first = l.behind, r.first, l
}
