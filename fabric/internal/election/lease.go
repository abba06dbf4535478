package election

import (
	"context"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// Lease expires if this process has not run for half the timeout, after which a standby may take over.
func (e *Elector) Lease() *wire.Lease { return &e.lease }

// KeepLease renews the lease until ctx ends. One that has expired first ends the term, so
// that nothing is written before the other managers have been asked.
func (e *Elector) KeepLease(ctx context.Context) {
	const renewals = 8 // in one timeout
	clock := time.NewTicker(e.config.Timeout / renewals)
	defer clock.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-clock.C:
		}
		if e.lease.Expired() {
			e.mu.Lock()
			e.enter(e.state, true)
			e.mu.Unlock()
		}
		e.lease.Renew(e.config.Timeout / 2)
	}
}

// noteHidden ends the term when switches return that were hidden for as long as a lease. Another manager may have been their master meanwhile.
func (e *Elector) noteHidden(term context.Context, switches int) {
	switch {
	case term.Err() != nil:
	case e.hidden == 0:
		e.hidden, e.hiddenSince = switches, time.Now()
	case switches < e.hidden && time.Since(e.hiddenSince) >= e.config.Timeout/2:
		e.enter(e.state, true)
	default:
		e.hidden = switches
	}
}
