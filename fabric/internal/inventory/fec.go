package inventory

import (
	"context"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// An fecReader reads each port's FEC counters twice, since only a rise can give a rate.
type fecReader struct {
	*Surveyor
	first map[fabric.PortID]timedReading
}

type timedReading struct {
	wire.FECReading
	at time.Time
}

func (r *fecReader) readFirst(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error {
	hasFEC := func(_ fabric.PortID, p *fabric.DevicePort) bool { return p.Mode != fabric.NoFEC }
	return r.read(ctx, devices, note, hasFEC, func(id fabric.PortID, _ *fabric.DevicePort, shown wire.FECReading) {
		r.first[id] = timedReading{shown, time.Now()}
	})
}

func (r *fecReader) readAgain(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error {
	if err := r.awaitInterval(ctx, devices); err != nil {
		return err
	}
	answered := func(id fabric.PortID, _ *fabric.DevicePort) bool { return !r.first[id].at.IsZero() }
	return r.read(ctx, devices, note, answered, func(id fabric.PortID, p *fabric.DevicePort, shown wire.FECReading) {
		switch first := r.first[id]; {
		case p.Mode == fabric.NoFEC:
			p.Unknown = "its link runs without FEC"
		case shown.Stuck:
			p.Unknown = "an FEC counter is stuck at its maximum"
		case shown.Corrected < first.Corrected || shown.Uncorrectable < first.Uncorrectable:
			p.Unknown = "its FEC counters were reset between two readings"
		default:
			p.Unknown = ""
			p.Rise = fabric.FECCounts{Corrected: shown.Corrected - first.Corrected, Uncorrectable: shown.Uncorrectable - first.Uncorrectable, Interval: time.Since(first.at)}
		}
	})
}

func (r *fecReader) awaitInterval(ctx context.Context, devices []*fabric.Device) error {
	var wait time.Duration
	for _, d := range devices {
		for _, p := range d.Ports {
			wait = max(wait, rateInterval-time.Since(r.first[d.Node.PortID(p.Number)].at))
		}
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *fecReader) read(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error),
	wanted func(fabric.PortID, *fabric.DevicePort) bool, record func(fabric.PortID, *fabric.DevicePort, wire.FECReading),
) error {
	return r.Book.Borrow(ctx, r.Client, r.Snapshot, func(batch wire.Batch, find counters.AgentFinder) {
		for _, d := range devices {
			for i := range d.Ports {
				p, id := &d.Ports[i], d.Node.PortID(d.Ports[i].Number)
				if !wanted(id, p) {
					continue
				}
				agent, err := find(id)
				if err != nil {
					p.Unknown = reason(err)
					continue
				}
				batch.ReadFEC(agent, func(shown wire.FECReading, err error) {
					note(d, err)
					if err != nil {
						p.Unknown = reason(err)
						return
					}
					p.Shown = &fabric.FECCounts{Corrected: shown.Corrected, Uncorrectable: shown.Uncorrectable}
					record(id, p, shown)
				})
			}
		}
	})
}
