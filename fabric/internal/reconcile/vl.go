package reconcile

import (
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// offeredVLTables returns the planned tables, less those that the port has refused.
func (p port) offeredVLTables() *wire.VLTables {
	refusals := p.is.Acks.Refusals
	if len(refusals) == 0 {
		return p.want.VLTables
	}
	tables := *p.want.VLTables
	tables.MapsSLs = tables.MapsSLs && refusals[fabric.ItemSLToVL] == nil
	tables.Arbitrates = tables.Arbitrates && refusals[fabric.ItemVLArbitration] == nil
	return &tables
}

func (p port) lacksVLTables() bool {
	return p.want.VLTables != nil && (p.is.VLTables() == nil || *p.is.VLTables() != *p.offeredVLTables())
}

// writeVLTables follows configurePorts, which settles how many VLs there are.
func (w *pass) writeVLTables(ctx context.Context) error {
	return w.forEachPort(ctx, func(b wire.Batch, p port) {
		if p.lacksVLTables() {
			w.writeSLToVL(b, p)
		}
	})
}

func (w *pass) writeSLToVL(b wire.Batch, p port) {
	if !p.offeredVLTables().MapsSLs {
		w.writeVLArbitration(b, p)
		return
	}
	b.WriteSLToVL(w.subnet.WirePort(p.is), p.want.VLTables, func(err error) {
		if err != nil {
			w.fail(p.is, fabric.ItemSLToVL, err)
		}
		if err == nil || wire.IsDeclined(err) {
			w.writeVLArbitration(b, p)
		}
	})
}

func (w *pass) writeVLArbitration(b wire.Batch, p port) {
	b.WriteVLArbitration(w.subnet.WirePort(p.is), p.offeredVLTables(), func(err error) {
		if err != nil {
			w.fail(p.is, fabric.ItemVLArbitration, err)
		}
		if err == nil || wire.IsDeclined(err) {
			p.is.SetVLTables(p.offeredVLTables())
		}
	})
}

// prepareLinks is the last step before ports are armed, since what it writes lasts only as long as their links.
func (w *pass) prepareLinks(ctx context.Context) error {
	if !w.subnet.Local.Node.Info().DividesBuffers {
		return nil
	}
	return w.forEachPort(ctx, func(b wire.Batch, p port) {
		if p.want.State != fabric.Active || p.is.State() != fabric.Init {
			return
		}
		b.PrepareLink(w.subnet.WirePort(p.is), p.is.VLTables(), func(err error) {
			p.is.SetPrepared(err == nil)
			if err != nil {
				w.fail(p.is, fabric.ItemPortState, err)
			}
		})
	})
}
