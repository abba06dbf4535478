package sa

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	queueLength        = 1 << 17 // two requests and more from every port of the largest subnet
	maxRequestsPerPort = 1 << 14 // so that a flood from one port cannot push the others out
	scanQueueLength    = 1 << 16
	maxScansPerPort    = 16
	// Linux gives up on a request after about three and a half seconds.
	staleAfter = 4 * time.Second
)

type request struct {
	address transport.Address
	arrived time.Time
	mad     mad.MAD
	handler *handler // nil if its attribute is not served
	long    []byte   // its record, if that goes on beyond mad
}

func newRequest(p *transport.Packet, handlerOf func(*mad.MAD) *handler) *request {
	r := &request{address: p.Address}
	copy(r.mad[:], p.MAD)
	r.handler = handlerOf(&r.mad)
	if r.handler != nil && r.handler.layout.Size() > mad.Size-mad.SAHeaderSize {
		r.long = make([]byte, r.handler.layout.Size())
		copy(r.long, p.MAD[mad.SAHeaderSize:])
	}
	return r
}

func (r *request) record() mad.Record {
	if r.long != nil {
		return r.handler.layout.View(r.long)
	}
	return r.mad.Record(r.handler.layout)
}

// A queue holds a bounded number of requests. When it is full it sheds the oldest,
// whose sender is the likeliest to have stopped listening.
type queue struct {
	requests chan *request
	waiting  [1 << 16]atomic.Int32 // by the sender's LID
	perPort  int32
	shed     *atomic.Uint64
}

func newQueue(length int, perPort int32, shed *atomic.Uint64) *queue {
	return &queue{requests: make(chan *request, length), perPort: perPort, shed: shed}
}

func (q *queue) push(r *request) {
	r.arrived = time.Now()
	waiting := q.waiting[r.address.LID].Add(1)
	if waiting > q.perPort {
		q.discard(r)
		return
	}
	for {
		select {
		case q.requests <- r:
			return
		default:
		}
		select {
		case oldest := <-q.requests:
			q.discard(oldest)
		default:
		}
	}
}

func (q *queue) discard(r *request) {
	q.waiting[r.address.LID].Add(-1)
	q.shed.Add(1)
}

// pop waits for a request that is still wanted. It returns nil once ctx has ended.
func (q *queue) pop(ctx context.Context) *request {
	for {
		select {
		case <-ctx.Done():
			return nil
		case r := <-q.requests:
			if time.Since(r.arrived) <= staleAfter {
				q.waiting[r.address.LID].Add(-1)
				return r
			}
			q.discard(r)
		}
	}
}
