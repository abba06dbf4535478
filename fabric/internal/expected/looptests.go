package expected

import (
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// Tested takes in the verdicts of a loop test. A failure is kept at the link's lesser end.
func (f *Fabric) Tested(results []fabric.CableResult, at time.Time) *Fabric {
	d := f.draft()
	for _, r := range results {
		near, far := r.Directions[0].From, r.Directions[0].To
		if far.Less(near) {
			near, far = far, near
		}
		switch p := d.Port(near); {
		case p == nil || p.Peer != far:
		case r.Verdict == fabric.Failed && p.Failure == "":
			d.setFailure(near, r.Reason, at)
		case r.Verdict == fabric.Passed && p.Failure != "":
			d.setFailure(near, "", time.Time{})
		}
	}
	return d.done()
}

func (d *draft) setFailure(id fabric.PortID, reason string, at time.Time) {
	p := d.editPort(id)
	p.Failure, p.FailedAt = reason, at
}
