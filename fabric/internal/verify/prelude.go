package verify

import (
	"maps"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// A prelude is the stages that only take entries away, and so are safe whatever the new
// routes turn out to be, with the tables that they leave.
type prelude struct {
	loopRemoval, clearing Stage

	lfts routing.Tables
	mfts map[fabric.GUID]wire.MFT
}

func makePrelude(p *plan.Plan) prelude {
	pre := prelude{lfts: p.Observed.LFTs, mfts: p.Observed.MFTs}
	if p.Loops.Withdrawn != nil {
		pre.loopRemoval.LFTs = withoutLoops(p)
		pre.lfts = overlay(pre.lfts, pre.loopRemoval.LFTs)
	}
	if p.Topology != p.Observed.Topology && len(pre.lfts) > 0 {
		pre.clearing = pre.clearNewISLs(p.Observed.Topology, p.Topology)
		pre.lfts, pre.mfts = overlay(pre.lfts, pre.clearing.LFTs), overlay(pre.mfts, pre.clearing.MFTs)
	}
	return pre
}

// overlay returns base with some values replaced, and leaves base as it is.
func overlay[M ~map[fabric.GUID]V, V any](base, changes M) M {
	if len(changes) == 0 {
		return base
	}
	all := make(M, len(base))
	maps.Copy(all, base)
	maps.Copy(all, changes)
	return all
}

// withoutLoops returns the observed LFTs that hold a loop test's entries, cut down to the routes beneath.
func withoutLoops(p *plan.Plan) routing.Tables {
	tables := routing.Tables{}
	for guid := range p.Loops.Request.Entries {
		if held, routed := p.Observed.LFTs[guid], p.Loops.Beneath[guid]; routed != nil && held.Top() > routed.Top() {
			e := held.Edit()
			e.SetTop(routed.Top())
			tables[guid] = e.Table()
		}
	}
	return tables
}

// clearNewISLs removes the entries that would come alive with a link. They were made for
// whatever was there before, or by another master, and carry nothing while it is down.
func (pre *prelude) clearNewISLs(observed, planned *fabric.Topology) Stage {
	ends := map[fabric.GUID]routing.PortMask{}
	changing, _ := observed.ChangedSince(planned)
	for _, n := range changing {
		for number := 0; n.Type == fabric.Switch && number < len(n.Ports); number++ {
			near := &n.Ports[number]
			if far := observed.Node(near.Peer.Node); far != nil && far.Type == fabric.Switch && near.State != fabric.Active {
				ends[n.GUID] = ends[n.GUID].With(uint8(number))
				ends[far.GUID] = ends[far.GUID].With(near.Peer.Number)
			}
		}
	}
	stage := Stage{LFTs: routing.Tables{}, MFTs: map[fabric.GUID]wire.MFT{}}
	for guid, inactive := range ends {
		if table := lftWithout(pre.lfts[guid], inactive); table != pre.lfts[guid] {
			stage.LFTs[guid] = table
		}
		if table, changed := mftWithout(pre.mfts[guid], inactive); changed {
			stage.MFTs[guid] = table
		}
	}
	return stage
}

func lftWithout(table *routing.Table, ports routing.PortMask) *routing.Table {
	if table == nil {
		return nil
	}
	e := table.Edit()
	for lid, port := range table.Entries() {
		if ports.Has(port) {
			e.Set(lid, routing.NoRoute)
		}
	}
	return e.Table()
}

func mftWithout(table wire.MFT, ports routing.PortMask) (_ wire.MFT, changed bool) {
	var others wire.MFTBlock
	for entry := range others {
		for word := range ports {
			others[entry][word] = ^ports[word]
		}
	}
	for index, held := range table {
		if kept := intersect(held, &others); held != nil && *kept != *held {
			table, changed = table.With(index, kept), true
		}
	}
	return table, changed
}
