package engine

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/routing"
)

// A Preview is what a change would do, found by planning and verifying it on what the latest sweep observed.
type Preview struct {
	Generation uint64
	// Refusal is why Apply would refuse the change as it stands, or the verifier its tables. It is nil if neither would.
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

// Preview tries changes, and another routing engine unless that is empty, and writes nothing.
func (e *Engine) Preview(engine routing.Engine, changes ...Change) (Preview, error) {
	now := e.publisher.latest.Load()
	if now == nil {
		return Preview{}, fmt.Errorf("%w: the fabric has not been swept yet", ErrUnavailable)
	}
	d, err := e.draft(e.intents.store.Intent(), append([]Change{asTrial}, changes...))
	if err != nil {
		return Preview{}, err
	}
	settings := e.files.current().planning
	in := plan.Inputs{Observed: now.observed, Intent: e.Intent(), Settings: settings, Groups: now.groups, Last: now.plan, Installed: now.installed}
	before, err := plan.Make(in)
	if err != nil {
		return Preview{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	in.Intent, in.Last = d.inForce(&d.Intent), before
	if d.refusal == nil {
		in.Intent = d.hold.apply(in.Intent)
	}
	if engine != "" {
		in.Settings = new(*settings)
		in.Settings.Routing.Engine, in.Settings.Afresh = engine, true
	}
	after, err := plan.Make(in)
	if err == nil {
		err = after.Forwarding().Err
	}
	if err != nil {
		return Preview{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}

	f, tables := after.Forwarding(), now.snapshot.Tables
	p := Preview{
		Generation: now.snapshot.Generation, Refusal: d.refusal,
		Routing: routingOf(f), Verdict: f.Result.Verdict, RoutesMoved: fabric.RoutesMoved(tables, f.Result.Tables),
		Before: routing.Measure(before.Drains.InService.Graph(settings.Classes), tables), After: routing.Measure(f.Graph, f.Result.Tables),
	}
	if err := rejectionOf(after); err != nil && p.Refusal == nil {
		p.Refusal = fmt.Errorf("%w: no tables would be written: %w", ErrRefused, err)
	}
	if d.receipt != nil {
		d.receipt.trial = after
	}
	p.compareHosts([2]*plan.Plan{before, after})
	return p, nil
}

func asTrial(d *draft) error {
	d.trial = true
	return nil
}

// A keyClass is the hosts that have the same keys, before and after. One with no route has none.
type keyClass struct {
	keys [2]fabric.PKeyTable
	size int
}

// compareHosts counts pairs class by class, since ten thousand hosts make fifty million.
func (p *Preview) compareHosts(plans [2]*plan.Plan) {
	var classes []*keyClass
	byKeys := map[string]*keyClass{}
	for e := range plans[0].Observed.Topology.Endpoints() {
		if e.Node.Type == fabric.Switch || e.Node.IsAggregationNode() {
			continue
		}
		keys := [2]fabric.PKeyTable{plans[0].KeysOf(e.ID()), plans[1].KeysOf(e.ID())}
		if !slices.Equal(keys[0], keys[1]) {
			p.PortsRekeyed++
		}
		for when := range keys {
			if port := plans[when].Drains.InService.Port(e.ID()); port == nil || port.Peer.IsZero() {
				keys[when] = nil
			}
		}
		if keys[0] != nil && keys[1] == nil {
			p.HostsCutOff = append(p.HostsCutOff, e)
		}
		name := fmt.Sprint(keys)
		if byKeys[name] == nil {
			byKeys[name] = &keyClass{keys: keys}
			classes = append(classes, byKeys[name])
		}
		byKeys[name].size++
	}
	for i, a := range classes {
		p.comparePairs(a, a, a.size*(a.size-1)/2)
		for _, b := range classes[:i] {
			p.comparePairs(a, b, a.size*b.size)
		}
	}
}

func (p *Preview) comparePairs(a, b *keyClass, pairs int) {
	switch could, can := a.keys[0].Admits(b.keys[0]), a.keys[1].Admits(b.keys[1]); {
	case could && !can:
		p.PairsCutOff += pairs
	case can && !could:
		p.PairsConnected += pairs
	}
}
