package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// groups is the multicast side of a plan.
type groups struct {
	members  map[fabric.LID][]routing.Member
	routed   *routing.Result // that the trees were cut from
	trees    program.Trees   // replaced, never changed: the session publishes it
	written  bool
	problems []fabric.Problem
}

// writeMulticast follows joins, leaves and repairs. Until the first join it
// writes nothing, so the last manager's trees serve while hosts register again.
func (s *sweep) writeMulticast() (outcome, error) {
	g, result := &s.groups, s.plan.desired
	changed := s.administrator.TakeChanges()
	if g.members == nil {
		g.members, g.trees = map[fabric.LID][]routing.Member{}, program.Trees{}
	}
	maps.Copy(g.members, changed)
	if g.routed != result {
		changed, g.routed = g.members, result
	}
	if len(changed) > 0 {
		g.trees, g.written = maps.Clone(g.trees), false
	}
	for mlid, members := range changed {
		if g.trees[mlid] = result.MulticastTree(members); len(members) == 0 {
			delete(g.trees, mlid)
			delete(g.members, mlid)
		}
	}
	reset := func(n *subnet.Node) bool { return n.Switch.Multicast == nil }
	if g.written && (len(g.trees) == 0 || !slices.ContainsFunc(s.subnet.Switches(), reset)) {
		return proceed, nil
	}

	loop := s.verifyTrees()
	if loop != nil && s.makeRoomForMulticast() {
		return again, nil
	}
	trees := s.permittedTrees(loop)
	outcome, err := s.wrote(s.writer.WriteMulticast(s.term, trees))
	if g.written = outcome == proceed && err == nil; g.written {
		s.trees.Store(&trees)
	}
	return outcome, err
}

// verifyTrees returns the credit loop that the trees would add to the unicast routes, if any.
func (s *sweep) verifyTrees() error {
	g := &s.groups
	if g.routed.MulticastSound || len(g.trees) == 0 {
		return nil
	}
	return routing.VerifyMulticast(s.plan.graph, g.routed.Tables, slices.Collect(maps.Values(g.trees))...).Err()
}

// permittedTrees returns the trees, or none if they failed the verifier with err.
func (s *sweep) permittedTrees(err error) program.Trees {
	g := &s.groups
	switch g.problems = nil; {
	case err == nil:
	case s.config.AllowCreditLoops:
		g.problems = []fabric.Problem{{Kind: fabric.CreditLoop, Message: fmt.Sprintf("with multicast: %v", err)}}
	default:
		g.problems = []fabric.Problem{{Kind: fabric.RoutingFailed, Message: fmt.Sprintf("no multicast is forwarded: %v", err)}}
		return program.Trees{}
	}
	return g.trees
}

// MulticastGroups returns the groups that the subnet administrator has now.
func (e *Engine) MulticastGroups() []fabric.MulticastGroup {
	if s := e.session.Load(); s != nil {
		return s.administrator.Groups()
	}
	return nil
}

// MulticastTable returns the ports that a switch copies each multicast LID to, as
// it acknowledged them, or live from the switch itself.
func (e *Engine) MulticastTable(ctx context.Context, guid fabric.GUID, live bool) (map[fabric.LID]routing.PortMask, error) {
	s, to, err := e.routeTo(guid)
	if err != nil {
		return nil, err
	}
	if n := e.Snapshot().Topology.Node(guid); live && n != nil {
		masks, err := program.ReadMulticast(ctx, s.client, to, len(n.Ports))
		return masks, unavailable(ctx, guid, err)
	}
	masks := map[fabric.LID]routing.PortMask{}
	for mlid, tree := range *s.trees.Load() {
		if mask, carried := tree[guid]; carried {
			masks[mlid] = mask
		}
	}
	return masks, nil
}
