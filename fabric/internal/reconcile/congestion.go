package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// A node with no agent for congestion control is silent. So that many such hold up no repair, a pass
	// asks congestionBurst ports at a time, and leaves the rest for the next once maxSilentAgents have been.
	congestionBurst = 64
	maxSilentAgents = 16
	// maxSilences is how many passes a port may be silent in, before that counts as a refusal.
	maxSilences = 3
)

func (p port) lacksCongestionControl() bool {
	return p.want.Congestion != nil && p.is.Acks.Congestion != p.want.Congestion
}

// writeCongestionControl comes after the tables, because its agents are reached by LID.
func (w *pass) writeCongestionControl(ctx context.Context) error {
	var due []port
	for _, p := range w.ports {
		if p.lacksCongestionControl() && p.is.Acks.Refusals[fabric.ItemCongestionControl] == nil && w.plan.Drains.InService.Node(p.is.Node.GUID) != nil {
			due = append(due, p)
		}
	}
	if len(due) == 0 {
		return nil
	}
	observed, err := w.subnet.Observe() // for the P_Keys that the local port now has
	if err != nil {
		return err
	}
	silent := 0
	for burst := range slices.Chunk(due, congestionBurst) {
		b := w.sweep.Client.Batch()
		for _, p := range burst {
			n := p.is.Node
			agent := wire.CongestionAgent{Address: wire.GSIAddress(observed.Topology, p.want.Settings.LID), Switch: n.Switch != nil, Ports: n.Info().Ports, Pace: &n.Pace}
			b.WriteCongestion(agent, p.want.Congestion, func(err error) {
				if errors.Is(err, wire.ErrTimeout) {
					silent++
				}
				p.recordCongestionControl(err)
			})
		}
		if err := b.Wait(ctx); err != nil || silent >= maxSilentAgents {
			return err
		}
	}
	return nil
}

func (p port) recordCongestionControl(err error) {
	acks := &p.is.Acks
	switch {
	case err == nil:
		acks.Congestion = p.want.Congestion
	case errors.Is(err, wire.ErrTimeout) && acks.CongestionSilences+1 < maxSilences:
		acks.CongestionSilences++
	default:
		p.is.Refuse(fabric.ItemCongestionControl, err)
	}
}
