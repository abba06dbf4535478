package plan

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// Groups holds the members of each multicast LID that has any. It is immutable.
type Groups struct {
	members map[fabric.LID][]routing.Member
}

// With returns the groups with some memberships replaced: g itself, which may be nil, if none differs.
func (g *Groups) With(changes map[fabric.LID][]routing.Member) *Groups {
	next := g
	for mlid, members := range changes {
		if slices.Equal(members, g.of(mlid)) {
			continue
		}
		if next == g {
			next = &Groups{members: map[fabric.LID][]routing.Member{}}
			maps.Copy(next.members, g.all())
		}
		next.members[mlid] = members
		if len(members) == 0 {
			delete(next.members, mlid)
		}
	}
	return next
}

func (g *Groups) of(mlid fabric.LID) []routing.Member { return g.all()[mlid] }

func (g *Groups) all() map[fabric.LID][]routing.Member {
	if g == nil {
		return nil
	}
	return g.members
}

// Trees holds the tree of each multicast LID.
type Trees map[fabric.LID]routing.MulticastTree

// TreesOf returns the trees that some switches' MFTs make.
func TreesOf(mfts map[fabric.GUID]wire.MFT) Trees {
	trees := Trees{}
	for guid, mft := range mfts {
		for mlid, ports := range mft.Entries() {
			if trees[mlid] == nil {
				trees[mlid] = routing.MulticastTree{}
			}
			trees[mlid][guid] = ports
		}
	}
	return trees
}

// Cross reports whether any tree has the switch.
func (t Trees) Cross(guid fabric.GUID) bool {
	for _, tree := range t {
		if _, has := tree[guid]; has {
			return true
		}
	}
	return false
}

// List returns the trees in any order.
func (t Trees) List() []routing.MulticastTree { return slices.Collect(maps.Values(t)) }

// Multicast is what the switches should copy multicast packets by.
type Multicast struct {
	// Trees are the switches' entries. Every other entry is to be empty.
	Trees Trees
	// Blocks is how many MFT blocks every switch must be known to hold rightly, as far as it
	// has room. It is zero while the trees are inherited.
	Blocks int
	// Withheld is the credit loop because of which no group has a tree, or nil.
	Withheld error

	groups *Groups
}

// Top returns the MulticastFDBTop that a switch is to have, or zero to leave it as it is.
func (m *Multicast) Top(sw *wire.SwitchInfo, port0 *wire.PortInfo) fabric.LID {
	mlids := min(m.Blocks*wire.MLIDsPerBlock, sw.MFTCapacity)
	if mlids == 0 || !port0.HasMFTTop {
		return 0
	}
	return fabric.FirstMLID + fabric.LID(mlids-1)
}

func (p *Plan) planMulticast(f *Forwarding, installed *Forwarding) {
	if p.groups == nil {
		f.Multicast.Trees = p.inheritedTrees(f.Result)
		return
	}
	m := cutTrees(f.Result, p.groups, installed)
	loop := creditLoop(f.Result, m.Trees)
	if loop != nil {
		// That waits until the trees need it, so that a takeover otherwise moves nothing.
		if moved, err := p.routes.solveWithRoom(); err == nil && moved.MulticastSound && moved.Verdict.Sound() {
			f.Result, f.MovedForMulticast = moved, true
			m, loop = cutTrees(moved, p.groups, nil), nil
		}
	}
	if loop != nil && !p.Settings.AllowCreditLoops {
		m = Multicast{Withheld: loop}
	}
	f.Multicast = m
}

// cutTrees takes from installed, which may be nil, the trees that are still right.
func cutTrees(result *routing.Result, groups *Groups, installed *Forwarding) Multicast {
	var earlier Multicast
	if installed != nil && installed.Result == result {
		earlier = installed.Multicast
	}
	m := Multicast{Trees: make(Trees, len(groups.members)), groups: groups}
	for mlid, members := range groups.members {
		if slices.Equal(members, earlier.groups.of(mlid)) {
			m.Trees[mlid] = earlier.Trees[mlid]
		} else {
			m.Trees[mlid] = result.MulticastTree(members)
		}
		block, _ := wire.MFTIndex(mlid)
		m.Blocks = max(m.Blocks, block+1)
	}
	return m
}

func creditLoop(result *routing.Result, trees Trees) error {
	if result.MulticastSound || len(trees) == 0 {
		return nil
	}
	return result.VerifyTrees(trees.List()...).Err()
}

// inheritedTrees lets the last master's trees serve while hosts register again,
// unless they would cross a drain, or close a credit loop with our routes.
func (p *Plan) inheritedTrees(result *routing.Result) Trees {
	trees := TreesOf(p.Observed.MFTs)
	if len(trees) == 0 || p.crossesDrain(trees) {
		return nil
	}
	if !p.Settings.AllowCreditLoops && !result.VerifyTrees(trees.List()...).Sound() {
		return nil
	}
	return trees
}

func (p *Plan) crossesDrain(trees Trees) bool {
	if p.Drains.InService == p.Topology {
		return false
	}
	linked := func(t *fabric.Topology, id fabric.PortID) bool { return t.Port(id) != nil && !t.Port(id).Peer.IsZero() }
	for _, tree := range trees {
		for guid, ports := range tree {
			for number := range ports.Ports() {
				if id := (fabric.PortID{Node: guid, Number: number}); linked(p.Topology, id) && !linked(p.Drains.InService, id) {
					return true
				}
			}
		}
	}
	return false
}
