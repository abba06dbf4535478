package smp

import (
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A request is sent again and again until any of its attempts is answered. Each has a
// transaction id of its own, which tells how long the answer took and to which M_Key, and
// all stay open: Linux drops a reply once its request has timed out, and refuses a second
// request with the id of one that has not.
//
// It is given up when it has waited for the client's patience in all, or, where the transport reports
// each loss at once, after maxAttempts. An agent that is known to be slow gets longer.
const (
	maxAttempts = 16

	// slowness is how many times its last delay a slow agent is given, for each attempt and then again in all.
	slowness = 3
)

// An attempt is one sending of a request.
type attempt struct {
	at  time.Time
	key uint64
}

func (b *Batch) send(f *flight) error {
	if f.request.Method() == mad.Set && (b.Term == nil || b.Term.Err() != nil || b.Lease.Expired()) {
		return wire.ErrNotMaster
	}
	to := f.job.To.GSI
	if !f.queue.device.isGSI() {
		to = transport.Address{LID: transport.PermissiveLID}
		f.request.SetMKey(b.keyFor(f.job.To, f.attempts))
		b.Mux.sent.Add(1)
	}
	f.timeout = max(b.Timing.Wait(f.attempts/b.keyCount(f.job.To)), min(slowness*f.pace().Delay(), wire.MaxPatience/2))
	f.waitingSince = time.Now()

	b.Mux.mu.Lock()
	f.request.SetTID(uint64(f.nextAttempt(attempt{f.waitingSince, f.request.MKey()})))
	b.Mux.mu.Unlock()
	f.packet = transport.Packet{Address: to, MAD: f.request[:], Timeout: wire.MaxPatience}
	if f.long != nil {
		f.packet.Address, f.packet.MAD = f.long.packet(&f.request)
	}
	err := b.Mux.port.Send(&f.packet)
	if err == nil || isFatal(err) {
		return err
	}
	b.giveUpOn(f, err)
	return nil
}

// pace returns the target's own, or else one that lasts for the batch.
func (f *flight) pace() *wire.Pace {
	if pace := f.job.To.Pace; pace != nil {
		return pace
	}
	return &f.queue.pace
}

// expire tries again the flights whose time is up.
func (b *Batch) expire() (err error) {
	now := time.Now()
	for i := len(b.flights) - 1; i >= 0 && err == nil; i-- { // retry may remove the one that it is given
		if f := b.flights[i]; now.Sub(f.waitingSince) >= f.timeout {
			err = b.retry(f)
		}
	}
	return err
}

func (b *Batch) retry(f *flight) error {
	b.Mux.mu.Lock()
	awaited := f.awaited
	if awaited && !f.queue.device.isGSI() {
		b.Mux.timeouts.Add(1)
		b.Mux.window.shrink()
	}
	b.Mux.mu.Unlock()
	if !awaited {
		return nil // it has landed meanwhile
	}

	// Time for which this process was not running is not held against the target.
	f.waited += min(time.Since(f.waitingSince), f.timeout)
	keys, delay := b.keyCount(f.job.To), f.pace().Delay()
	budget := min(max(b.Timing.Patience(), slowness*slowness*delay), wire.MaxPatience)
	if f.job.To.Hasty && delay == 0 {
		budget = b.Timing.Wait(0)
	}
	if f.waited < budget*time.Duration(keys) && f.attempts < maxAttempts*keys {
		return b.send(f)
	}
	b.giveUpOn(f, wire.ErrTimeout)
	return nil
}

// giveUpOn finishes a flight, unless its reply has just landed.
func (b *Batch) giveUpOn(f *flight, err error) {
	b.Mux.mu.Lock()
	awaited := f.awaited
	if awaited {
		f.pace().Forget()
		b.Mux.window.abandon(f)
	}
	b.Mux.mu.Unlock()
	if !awaited {
		return
	}
	if err == wire.ErrTimeout { //nolint:errorlint // retry passes it bare
		b.markSilent(f.queue)
	}
	b.finish(f, err)
}

// waitLongerForProbes is called on a slow answer to NodeInfo. The other such requests may be queued at
// the same switch, which nobody can know before they are answered, and repeating them would only bury it.
func (b *Batch) waitLongerForProbes(answered *flight) {
	now := time.Now()
	for _, f := range b.flights {
		if f.request.Attribute() == mad.AttrNodeInfo && !f.job.To.Hasty && !f.queue.device.isGSI() {
			f.waitingSince, f.waited, f.timeout = now, 0, max(f.timeout, min(slowness*answered.took, b.Timing.Patience()))
		}
	}
}
