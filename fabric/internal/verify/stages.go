package verify

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// A Stage holds the tables of the switches that it changes. Its blocks may be written in
// any order. An MFT block that is nil is left as it is.
type Stage struct {
	LFTs routing.Tables
	MFTs map[fabric.GUID]wire.MFT
}

// stages cuts the trees back to what the old and the new have in common, moves the unicast
// routes beside what is left, and only then grows the trees. So every state on the way holds
// part of the old trees beside old routes, or part of the new beside new ones, or was proved.
func (v *Verified) stages(f *plan.Forwarding) (stages []Stage) {
	common, pruned, grown := v.multicastStages(&f.Multicast)
	if len(pruned) > 0 {
		stages = append(stages, Stage{MFTs: pruned})
	}
	for _, lfts := range v.unicastStages(f, common) {
		stages = append(stages, Stage{LFTs: lfts})
	}
	if len(grown) > 0 {
		stages = append(stages, Stage{MFTs: grown})
	}
	return stages
}

func (v *Verified) unicastStages(f *plan.Forwarding, trees map[fabric.GUID]wire.MFT) []routing.Tables {
	present, final := v.prelude.lfts, routing.Tables{}
	for guid, table := range f.LFTs {
		if present[guid] != table {
			final[guid] = table
		}
	}
	if len(final) == 0 {
		return nil
	}
	if v.plan.Loops.Entries() != nil {
		present = overlay(present, withoutLoops(v.plan))
	}
	var stages []routing.Tables
	if beside := plan.TreesOf(trees).List(); v.plan.Drains.InService == v.plan.Topology {
		stages = f.Result.TransitionFrom(present, beside...)
	} else { // old routes may still cross what is drained
		stages = routing.TransitionBeside(v.plan.Topology.Graph(v.plan.Settings.Classes), present, overlay(f.LFTs, f.Result.Tables), beside...)
	}
	for _, stage := range stages {
		for guid := range stage {
			final[guid] = f.LFTs[guid]
		}
	}
	return append(stages, final) // which adds what routing does not know of: a loop test's entries, and a top
}

// multicastStages returns the entries that every switch keeps throughout, and the MFTs
// of the switches that lose some, and of those that gain some.
func (v *Verified) multicastStages(m *plan.Multicast) (common, pruned, grown map[fabric.GUID]wire.MFT) {
	observed := v.plan.Observed
	if len(m.Trees)+len(v.prelude.mfts) == 0 {
		return nil, nil, nil
	}
	planned := paint(m.Trees)
	common, pruned, grown = map[fabric.GUID]wire.MFT{}, map[fabric.GUID]wire.MFT{}, map[fabric.GUID]wire.MFT{}
	for _, n := range observed.Nodes {
		if n.Switch == nil {
			continue
		}
		guid := n.View.GUID
		held := v.prelude.mfts[guid]
		for index := range min(max(m.Blocks, len(held), len(planned[guid])), n.Switch.MFTBlocks()) {
			have, want := held.Block(index), planned[guid].Block(index)
			if have == nil && want == nil && index >= m.Blocks {
				continue
			}
			kept := intersect(have, want)
			common[guid] = common[guid].With(index, kept)
			if have == nil || *have != *kept {
				pruned[guid] = pruned[guid].With(index, kept)
			}
			if want != nil && *want != *kept {
				grown[guid] = grown[guid].With(index, want)
			}
		}
	}
	return common, pruned, grown
}

// emptyBlock is shared by all the switches that have one.
var emptyBlock = new(wire.MFTBlock)

func intersect(a, b *wire.MFTBlock) *wire.MFTBlock {
	if a == nil || b == nil {
		return emptyBlock
	}
	if *a == *b {
		return a
	}
	both := *a
	for entry := range both {
		for word := range both[entry] {
			both[entry][word] &= b[entry][word]
		}
	}
	return &both
}

// paint returns the trees as the switches hold them. A block with no entry is nil.
func paint(trees plan.Trees) map[fabric.GUID]wire.MFT {
	mfts := map[fabric.GUID]wire.MFT{}
	for mlid, tree := range trees {
		index, entry := wire.MFTIndex(mlid)
		for guid, ports := range tree {
			if mfts[guid].Block(index) == nil {
				mfts[guid] = mfts[guid].With(index, new(wire.MFTBlock))
			}
			mfts[guid][index][entry] = ports
		}
	}
	return mfts
}
