package engine

import (
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// An saBriefer gives the SA what it answers from, for one term.
type saBriefer struct {
	session *session
	status  *statusKeeper

	view  *sa.View
	nodes []*subnet.NodeState // that the view was made from
	keyed *plan.Plan          // the last whose keys the SA was told of
}

// brief publishes a snapshot, which it takes over, as the generation that the sweep will make.
func (b *saBriefer) brief(next *fabric.Snapshot, observed *subnet.Observed, generation uint64) {
	s := b.session
	s.observed.Store(observed)
	if b.view != nil && sameContents(b.view.Snapshot, next) && slices.Equal(b.nodes, observed.Nodes) {
		return
	}
	next.Generation = generation
	view := sa.ViewOf(next, observed)
	view.Managers = func() []fabric.Manager {
		status := b.status.read()
		return append([]fabric.Manager{status.Self}, status.Others...)
	}
	view.Activity = func() uint32 { return uint32(s.client.Conn.Counts().Sent) }
	view.Multicast = func(sw fabric.GUID, mlid fabric.LID) routing.PortMask { return s.observed.Load().MFTs[sw].Ports(mlid) }
	b.view, b.nodes = view, observed.Nodes
	s.administrator.Publish(view)
}

// briefOnKeys tells the SA of keys before the ports get them. A running host joins as
// soon as it sees a new key, and backs off if it is refused; and one that loses a key
// must lose its answers even if the sweep gets no further. The rest of the view stays,
// since the plan is not routed yet.
func (b *saBriefer) briefOnKeys(p *plan.Plan) error {
	changed := p.ChangedSince(b.keyed)
	b.keyed = p
	if b.view == nil {
		return nil
	}
	view, snapshot := *b.view, *b.view.Snapshot
	rekeyed := map[fabric.GUID]*fabric.Node{}
	for guid, table := range pkeyTables(changed) {
		e, known := snapshot.Topology.ByPortGUID(guid)
		if !known || slices.Equal(e.Port().PKeys, table) {
			continue
		}
		if rekeyed[e.Node.GUID] == nil {
			n := *e.Node
			n.Ports, rekeyed[n.GUID] = slices.Clone(n.Ports), &n
		}
		rekeyed[e.Node.GUID].Ports[e.Number].PKeys = table
	}
	if len(rekeyed) == 0 {
		return nil
	}
	topology, err := snapshot.Topology.With(slices.Collect(maps.Values(rekeyed))...)
	if err != nil {
		return err
	}
	snapshot.Topology, snapshot.Intent = topology, p.Intent
	view.Snapshot, b.view = &snapshot, &view
	b.session.administrator.Publish(b.view)
	return nil
}

// AdministrationCounts are the SA's totals since the port was opened.
type AdministrationCounts = sa.Counts

// AdministrationCounts returns how much hosts have asked of the SA.
func (e *Engine) AdministrationCounts() AdministrationCounts {
	if s := e.session.Load(); s != nil {
		return s.administrator.Counts()
	}
	return AdministrationCounts{}
}

// MulticastGroups returns the groups that the SA has now.
func (e *Engine) MulticastGroups() []fabric.MulticastGroup {
	if s := e.session.Load(); s != nil {
		return s.administrator.Groups()
	}
	return nil
}
