package counters

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// An AgentFinder returns the PMA that answers for a port, or why it cannot be asked.
type AgentFinder func(fabric.PortID) (wire.CounterPort, error)

// Borrow runs a batch of somebody else's requests to ports' agents. They take a turn as a burst of
// readings does, and are entered in the journal, so that a loop test does not take them for its own packets.
func (b *Book) Borrow(ctx context.Context, client wire.Client, s *fabric.Snapshot, fill func(wire.Batch, AgentFinder)) error {
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-b.turn }()
	batch := client.Batch()
	fill(batch, func(id fabric.PortID) (wire.CounterPort, error) {
		r := &reading{book: b, port: id, agent: id}
		err := r.findAgent(s)
		return r.to, err
	})
	return batch.Wait(ctx)
}
