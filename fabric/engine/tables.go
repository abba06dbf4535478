package engine

import (
	"context"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// ReadTable reads a switch's LFT from the switch itself, during a sweep too.
func (e *Engine) ReadTable(ctx context.Context, guid fabric.GUID) (*routing.Table, error) {
	s, observed, err := e.findSwitch(guid)
	if err != nil {
		return nil, err
	}
	table, err := discovery.ReadLFT(ctx, s.client, wire.Target{Path: observed.Paths[guid], Switch: true})
	return table, unavailable(ctx, guid, err)
}

// MulticastTable returns the ports that a switch copies each multicast LID to, as
// it acknowledged them, or live from the switch itself.
func (e *Engine) MulticastTable(ctx context.Context, guid fabric.GUID, live bool) (map[fabric.LID]routing.PortMask, error) {
	s, observed, err := e.findSwitch(guid)
	if err != nil {
		return nil, err
	}
	if !live {
		return observed.MFTs[guid].Entries(), nil
	}
	table, err := discovery.ReadMFT(ctx, s.client, wire.Target{Path: observed.Paths[guid], Switch: true}, len(observed.Node(guid).Ports))
	return table.Entries(), unavailable(ctx, guid, err)
}

// HostOrder returns the order in which to place MPI ranks, if this manager routed that generation and it is the latest.
func (e *Engine) HostOrder(generation uint64) (_ []routing.HostSlot, ok bool) {
	if r := e.publisher.latest.Load(); r != nil && r.installed != nil && r.snapshot.Generation == generation {
		return r.installed.Result.HostOrder, true
	}
	return nil, false
}

func (e *Engine) findSwitch(guid fabric.GUID) (*session, *subnet.Observed, error) {
	s, err := e.sweptSession()
	if err != nil {
		return nil, nil, err
	}
	observed := s.observed.Load()
	if _, known := observed.Paths[guid]; !known {
		return nil, nil, fmt.Errorf("%w: the fabric has no switch %v now", fabric.ErrUnknownName, guid)
	}
	return s, observed, nil
}

func unavailable(ctx context.Context, guid fabric.GUID, err error) error {
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: switch %v: %w", ErrUnavailable, guid, err)
	}
	return err
}
