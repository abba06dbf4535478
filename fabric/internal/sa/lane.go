package sa

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	laneLength         = 1 << 17 // two requests and more from every port of the largest subnet
	maxRequestsPerPort = 1 << 14 // so that a flood from one port cannot push the others out
	scanLaneLength     = 1 << 16
	maxScansPerPort    = 16
	// Linux gives up on a request after about three and a half seconds.
	staleAfter = 4 * time.Second
)

type request struct {
	address transport.Address
	arrived time.Time
	mad     mad.MAD
}

// A lane is a bounded queue of requests. When it is full it sheds the oldest,
// whose sender is the likeliest to have stopped listening.
type lane struct {
	queue   chan *request
	waiting [1 << 16]atomic.Int32 // by the sender's LID
	perPort int32
	shed    *atomic.Uint64
}

func newLane(length int, perPort int32, shed *atomic.Uint64) *lane {
	return &lane{queue: make(chan *request, length), perPort: perPort, shed: shed}
}

func (l *lane) push(r *request) {
	r.arrived = time.Now()
	if l.waiting[r.address.LID].Add(1) > l.perPort {
		l.discard(r)
		return
	}
	for {
		select {
		case l.queue <- r:
			return
		default:
		}
		select {
		case oldest := <-l.queue:
			l.discard(oldest)
		default:
		}
	}
}

func (l *lane) discard(r *request) {
	l.waiting[r.address.LID].Add(-1)
	l.shed.Add(1)
}

// pop waits for a request that is still wanted. It returns nil once ctx has ended.
func (l *lane) pop(ctx context.Context) *request {
	for {
		select {
		case <-ctx.Done():
			return nil
		case r := <-l.queue:
			if time.Since(r.arrived) <= staleAfter {
				l.waiting[r.address.LID].Add(-1)
				return r
			}
			l.discard(r)
		}
	}
}
