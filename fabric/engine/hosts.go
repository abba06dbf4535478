package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// activateHosts lets the hosts in. The subnet administrator learns of them first,
// or their first join would come from a port that it has never seen.
func (s *sweep) activateHosts() (outcome, error) {
	if err := s.briefAdministrator(); err != nil {
		return halt, err
	}
	if result, err := s.wrote(s.writer.ActivateEndPorts(s.term)); result != proceed || err != nil {
		return result, err
	}
	if err := s.briefAdministrator(); err != nil {
		return halt, err
	}
	s.plan.topology = s.briefed.Topology // the state of a host's port changes no route
	return s.wrote(s.writer.Reregister(s.term))
}

// snapshot returns the fabric as the model has it now, with no generation yet.
func (s *sweep) snapshot() (*fabric.Snapshot, error) {
	topology, err := s.subnet.Topology()
	next := &fabric.Snapshot{Time: time.Now(), Cause: s.cause, SubnetPrefix: s.subnetPrefix(), Topology: topology, Tables: s.subnet.Tables()}
	if written := s.plan.written; written != nil {
		next.Routing = fabric.Routing{Engine: written.Engine, Reason: written.Reason}
	}
	if s.master {
		next.Intent = s.intent
	}
	return next, err
}

func (s *sweep) briefAdministrator() error {
	next, err := s.snapshot()
	if err != nil || s.briefed != nil && sameContents(s.briefed.Snapshot, next) {
		return err
	}
	next.Generation = s.ledger.generation + 1
	attributes, qos, session := s.subnet.Attributes(), s.config.QoS, s.session
	portInfo := func(id fabric.PortID) (_ *mad.PortInfo, shaped bool) {
		if port := next.Topology.Port(id); port == nil || port.Peer.IsZero() || len(qos.SLToVL) == 0 {
			return nil, false
		}
		return &attributes[id.Node].Ports[id.Number].PortInfo, true
	}
	s.briefed = &sa.View{
		Snapshot: next, Partitions: s.intent.Partitions, MulticastCapacity: multicastCapacity(s.subnet.Switches()),
		Attributes: func(node fabric.GUID) *subnet.Attributes { return attributes[node] },
		Managers: func() []fabric.Manager {
			status := session.board.read()
			return append([]fabric.Manager{status.Self}, status.Others...)
		},
		Activity:  func() uint32 { return uint32(session.client.Mux.Counts().Sent) },
		Multicast: func(sw fabric.GUID, mlid fabric.LID) routing.PortMask { return (*session.trees.Load())[mlid][sw] },
		SLToVL: func(id fabric.PortID, _ uint8) (mad.Data, bool) {
			if info, shaped := portInfo(id); shaped {
				return program.LevelMap(qos, info), true
			}
			return mad.Data{}, false
		},
		VLArbitration: func(id fabric.PortID, block uint8) (mad.Data, bool) {
			if info, shaped := portInfo(id); shaped {
				return program.Arbitration(qos, info, block)
			}
			return mad.Data{}, false
		},
	}
	s.administrator.Publish(s.briefed)
	return nil
}

// briefOnKeys tells the administrator of keys before the ports get them. A running
// host joins as soon as it sees a new key, and backs off if it is refused; and one
// that loses a key must lose its answers even if the sweep gets no further.
// The rest of the view stays, since the model is not routed yet.
func (s *sweep) briefOnKeys(keys map[fabric.GUID][]fabric.PKey) (err error) {
	if s.briefed == nil {
		return nil
	}
	view, snapshot := *s.briefed, *s.briefed.Snapshot
	rekeyed := map[fabric.GUID]*fabric.Node{}
	for guid, table := range keys {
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
	if snapshot.Topology, err = snapshot.Topology.With(slices.Collect(maps.Values(rekeyed))...); err != nil {
		return err
	}
	view.Snapshot, view.Partitions, s.briefed = &snapshot, s.intent.Partitions, &view
	s.administrator.Publish(s.briefed)
	return nil
}

func multicastCapacity(switches []*subnet.Node) (least int) {
	for _, n := range switches {
		if capacity := int(n.Switch.Info.MulticastFDBCap()); capacity > 0 && (least == 0 || capacity < least) {
			least = capacity
		}
	}
	return least
}

// AdministrationCounts are the subnet administrator's totals since the port was opened.
type AdministrationCounts = sa.Counts

// AdministrationCounts returns how much hosts have asked of the subnet administrator.
func (e *Engine) AdministrationCounts() AdministrationCounts {
	if s := e.session.Load(); s != nil {
		return s.administrator.Counts()
	}
	return AdministrationCounts{}
}
