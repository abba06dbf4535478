package verify

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// checkTables proves that every LID reaches every other, that unicast and multicast
// together make no credit loop, and that whatever else the LFTs hold touches no real LID.
func (v *Verified) checkTables(f *plan.Forwarding) (allowedLoop, err error) {
	if f.Err != nil {
		return nil, f.Err
	}
	verdict := f.Result.Verdict // of routing's own verifier, which no engine takes part in
	if !verdict.Delivers() {
		return nil, verdict.Err()
	}
	loop := verdict.Err()
	if loop == nil && len(f.Multicast.Trees) > 0 {
		if err := f.Result.VerifyTrees(f.Multicast.Trees.List()...).Err(); err != nil {
			loop = fmt.Errorf("with multicast: %w", err)
		}
	}
	if loop != nil && !v.plan.Settings.AllowCreditLoops {
		return nil, fmt.Errorf("%w (--allow-credit-loops would write them)", loop)
	}
	for _, n := range v.plan.Observed.Nodes {
		if n.Switch == nil {
			continue
		}
		if err := v.checkLFT(n, f.LFTs[n.View.GUID], f.Result.Tables[n.View.GUID]); err != nil {
			return nil, fmt.Errorf("the LFT of %s %w", n.View.Name(), err)
		}
	}
	return loop, nil
}

// checkLFT holds a switch's table to the routes that were proved, which are nil if it is drained.
func (v *Verified) checkLFT(n *subnet.NodeState, table, routed *routing.Table) error {
	switch {
	case table == nil:
		return errors.New("is missing")
	case int(table.Top()) >= n.Switch.LFTCapacity:
		return fmt.Errorf("has room for %d LIDs, and needs %d", n.Switch.LFTCapacity, int(table.Top())+1)
	case table == routed:
		return nil
	case routed == nil:
		for lid, port := range table.Entries() {
			if port != 0 {
				return fmt.Errorf("forwards LID %d, though the switch is drained", lid)
			}
		}
		return nil
	}
	declared := v.plan.Loops.Entries()[n.View.GUID]
	for block := range table.ChangedBlocks(routed) {
		if block < routed.Blocks() || table.Block(block) != declared.Block(block) {
			return fmt.Errorf("has entries in block %d that are neither proved routes nor a loop test's", block)
		}
		for lid := block * routing.BlockSize; lid < (block+1)*routing.BlockSize; lid++ {
			if owner, owned := v.plan.Topology.ByLID(routing.LID(lid)); owned && table.Port(routing.LID(lid)) != routing.NoRoute {
				return fmt.Errorf("has a loop for LID %d, which belongs to %v", lid, owner)
			}
		}
	}
	return nil
}
