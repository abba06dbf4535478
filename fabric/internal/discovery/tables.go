package discovery

import (
	"cmp"
	"context"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// A Reading is what came of reading switches' tables into the model.
type Reading struct {
	// Altered lists the tables that held something else than was known.
	Altered  []fabric.Item
	Failures []subnet.Failure
}

func (r *Reading) alter(p *subnet.Port, kind fabric.ItemKind) {
	if item := (fabric.Item{Port: p.ID(), Kind: kind}); !slices.Contains(r.Altered, item) {
		r.Altered = append(r.Altered, item)
	}
}

// ReadLFTs replaces what is known of the switches' LFTs with what they hold.
func (x *Explorer) ReadLFTs(ctx context.Context, switches []*subnet.Node, into *Reading) error {
	b := x.Client.Batch()
	for _, n := range switches {
		s, own := n.Switch, &n.Ports[0]
		if !x.subnet.Reachable(own) {
			continue
		}
		askLFT(b, x.subnet.Target(own), s.Info(), s.LFT(), func(table *routing.Table, err error) {
			if err != nil {
				into.Failures = append(into.Failures, subnet.Failure{Port: own, Item: fabric.ItemLFT, Err: err})
				return
			}
			if s.LFT() != nil && len(s.UnknownBlocks()) == 0 && table != s.LFT() {
				into.alter(own, fabric.ItemLFT)
			}
			n.SetLFT(table, nil)
		})
	}
	return b.Wait(ctx)
}

// ReadLFT returns what one switch holds now. It touches no model, so any goroutine may call it.
func ReadLFT(ctx context.Context, client wire.Client, to wire.Target) (table *routing.Table, failure error) {
	b := client.Batch()
	b.ReadSwitch(to, func(info *wire.SwitchInfo, err error) {
		failure = err
		if err == nil {
			askLFT(b, to, info, nil, func(t *routing.Table, err error) { table, failure = t, err })
		}
	})
	err := b.Wait(ctx)
	return table, cmp.Or(err, failure)
}

// askLFT reads a switch's blocks as edits of expected, which is what it
// returns if the switch agrees. A switch that routes nothing has a nil table.
func askLFT(b wire.Batch, to wire.Target, info *wire.SwitchInfo, expected *routing.Table, done func(*routing.Table, error)) {
	top := info.Settings.LFTTop
	if !top.IsUnicast() || int(top) >= info.LFTCapacity {
		done(nil, nil)
		return
	}
	table := expected.Edit()
	table.SetTop(top)
	var failure error
	missing := int(top)/routing.BlockSize + 1
	b.ReadLFT(to, missing, func(block int, entries routing.Block, err error) {
		failure = cmp.Or(failure, err)
		if err == nil {
			table.SetBlock(block, entries)
		}
		missing--
		if missing == 0 {
			done(table.Table(), failure)
		}
	})
}

// AuditPKeys reads back the P_Key tables that the switches' host ports were given. A
// request that fails shows nothing: ReadLFTs is what blames a switch for silence.
func (x *Explorer) AuditPKeys(ctx context.Context, switches []*subnet.Node, into *Reading) error {
	b := x.Client.Batch()
	for _, n := range switches {
		for i := range n.Ports {
			p := &n.Ports[i]
			if p.Peer == nil || p.IsISL() || p.PKeys() == nil || !x.subnet.Reachable(p) {
				continue
			}
			b.ReadPKeys(x.subnet.WirePort(p), p.PKeyCapacity(), func(keys []fabric.PKey, err error) {
				if err == nil && !slices.Equal(wire.TrimPKeys(keys), p.PKeys()) {
					p.SetPKeys(nil)
					into.alter(p, fabric.ItemPKeys)
				}
			})
		}
	}
	return b.Wait(ctx)
}

// ReadEnforcedPKeys learns the P_Key tables by which the switches hold their running hosts. One that cannot be read stays unknown.
func (x *Explorer) ReadEnforcedPKeys(ctx context.Context) error {
	b := x.Client.Batch()
	for _, n := range x.subnet.Switches() {
		for i := range n.Ports {
			p := &n.Ports[i]
			if p.Peer == nil || p.IsISL() || p.PKeys() != nil || p.State() != fabric.Active || !p.Info().Settings.EnforceInbound {
				continue
			}
			b.ReadPKeys(x.subnet.WirePort(p), p.PKeyCapacity(), func(keys []fabric.PKey, err error) {
				if err == nil {
					p.SetPKeys(keys)
				}
			})
		}
	}
	return b.Wait(ctx)
}
