package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/partition"
	"github.com/heddle-sm/heddle/routing"
)

// A Preview is what a change would do, found by running the sweep's own stages on the latest snapshot.
type Preview struct {
	Generation uint64
	// Refusal is why Apply would refuse the change as it stands, or nil.
	Refusal error

	HostsCutOff    []fabric.Endpoint // that would have no route at all
	PairsCutOff    int               // of hosts that can talk now, and then could not
	PairsConnected int               // that cannot now, and then could
	PortsRekeyed   int               // whose P_Keys would change

	Routing       fabric.Routing
	Verdict       routing.Verdict
	RoutesMoved   int // table entries that would lead to another port
	Before, After routing.Report
}

// routed is a snapshot with the routing result that its tables came from.
type routed struct {
	snapshot *fabric.Snapshot
	result   *routing.Result // nil if they were only read
}

// HostOrder returns the order in which to place MPI ranks, if this manager routed that generation and it is the latest.
func (e *Engine) HostOrder(generation uint64) (_ []routing.HostSlot, ok bool) {
	if r := e.routed.Load(); r != nil && r.result != nil && r.snapshot.Generation == generation {
		return r.result.HostOrder, true
	}
	return nil, false
}

// Preview tries changes, and another routing engine unless that is empty, and writes nothing.
func (e *Engine) Preview(engine routing.Engine, changes ...Change) (Preview, error) {
	now := e.routed.Load()
	if now == nil {
		return Preview{}, fmt.Errorf("%w: the fabric has not been swept yet", ErrUnavailable)
	}
	d, err := e.draft(e.intents.store.Intent(), append([]Change{asTrial}, changes...))
	if err != nil {
		return Preview{}, err
	}
	was, will := e.Intent(), inForce(&d.Intent, d.file)
	topology, tables := now.snapshot.Topology, now.snapshot.Tables
	before, _ := topology.InService(was.Drains)
	after, _ := topology.InService(will.Drains)

	options := e.config.RoutingOptions()
	if options.Engine = cmp.Or(engine, options.Engine); engine == "" {
		options.Previous, options.Found = now.result, tables
	}
	graph := after.Graph(e.config.Classes)
	result, err := e.config.route(graph, options)
	if err != nil {
		return Preview{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	p := Preview{
		Generation: now.snapshot.Generation, Refusal: d.refusal,
		Routing: fabric.Routing{Engine: result.Engine, Reason: result.Reason}, Verdict: result.Verdict, RoutesMoved: fabric.RoutesMoved(tables, result.Tables),
		Before: routing.Measure(before.Graph(e.config.Classes), tables), After: routing.Measure(graph, result.Tables),
	}
	p.compareHosts(topology, [2]*fabric.Topology{before, after}, [2]*partition.Policy{partition.NewPolicy(was.Partitions), partition.NewPolicy(will.Partitions)})
	return p, nil
}

func asTrial(d *draft) error {
	d.trial = true
	return nil
}

// A tribe is the hosts that have the same keys, before and after. One with no route has none.
type tribe struct {
	keys [2]fabric.PKeyTable
	size int
}

// compareHosts counts pairs tribe by tribe, since ten thousand hosts make fifty million.
func (p *Preview) compareHosts(t *fabric.Topology, routed [2]*fabric.Topology, policies [2]*partition.Policy) {
	var tribes []*tribe
	byKeys := map[string]*tribe{}
	for e := range t.Endpoints() {
		if e.Node.Type == fabric.Switch || e.Node.IsAggregationNode() {
			continue
		}
		host := partition.Port{GUID: e.Port().GUID, Node: e.Node.GUID, Type: e.Node.Type, HostName: fabric.HostName(e.Node.OwnDescription()), Manager: e.ID() == t.Origin()}
		keys := [2]fabric.PKeyTable{policies[0].Keys(host), policies[1].Keys(host)}
		if !slices.Equal(keys[0], keys[1]) {
			p.PortsRekeyed++
		}
		for when := range keys {
			if port := routed[when].Port(e.ID()); port == nil || port.Peer.IsZero() {
				keys[when] = nil
			}
		}
		if keys[0] != nil && keys[1] == nil {
			p.HostsCutOff = append(p.HostsCutOff, e)
		}
		name := fmt.Sprint(keys)
		if byKeys[name] == nil {
			byKeys[name] = &tribe{keys: keys}
			tribes = append(tribes, byKeys[name])
		}
		byKeys[name].size++
	}
	for i, a := range tribes {
		p.comparePairs(a, a, a.size*(a.size-1)/2)
		for _, b := range tribes[:i] {
			p.comparePairs(a, b, a.size*b.size)
		}
	}
}

func (p *Preview) comparePairs(a, b *tribe, pairs int) {
	switch could, can := a.keys[0].Admits(b.keys[0]), a.keys[1].Admits(b.keys[1]); {
	case could && !can:
		p.PairsCutOff += pairs
	case can && !could:
		p.PairsConnected += pairs
	}
}
