package sim

import (
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// slowQueue is how many requests wait for a slow agent. It drops the rest.
const slowQueue = 32

// serveSlowly has a node's agent take its AnswerTime over each request, one after another.
func (f *Fabric) serveSlowly(at *port, request *message, timeout time.Duration) {
	n, m, now := at.node, *request, time.Now()
	wait := max(n.busyUntil.Sub(now), 0) + n.habits.AnswerTime
	if wait > slowQueue*n.habits.AnswerTime {
		f.counts.Overflows++
		return
	}
	n.busyUntil = now.Add(wait)
	if m.Class() == mad.ClassDirectedRoute {
		wait += 2 * time.Duration(m.HopCount()) * n.habits.HopTime
	}
	time.AfterFunc(wait, func() {
		var onSet func()
		f.locked(func() {
			if f.closed || n.off || n.silent {
				return
			}
			set := m.Method() == mad.Set
			status, allowed := f.performEither(at, &m)
			if allowed && wait <= timeout { // or the requester's kernel would drop the reply
				f.answer(at.agent, &m, status)
			}
			if set && allowed && status == 0 {
				onSet = f.onSet
			}
		})
		if onSet != nil {
			onSet()
		}
	})
}
