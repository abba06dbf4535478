package engine

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// A forecast is a master's first routing, computed while the ports are brought up,
// on the guess that every trunk will come up. A wrong guess is thrown away.
type forecast struct {
	graph *routing.Graph
	found routing.Tables

	computing sync.WaitGroup
	result    *routing.Result
	err       error
}

// cameTrue reports whether the forecast was made from these inputs, and if so waits for it.
func (f *forecast) cameTrue(graph *routing.Graph, options routing.Options) bool {
	if options.Previous != nil || !maps.Equal(f.found, options.Found) || !reflect.DeepEqual(f.graph, graph) {
		return false
	}
	f.computing.Wait()
	return true
}

// routeAhead starts the forecast. A repair has none: it sends too few packets to hide one behind.
func (s *sweep) routeAhead() (outcome, error) {
	if s.plan.topology != nil || s.forecast.graph != nil {
		return proceed, nil
	}
	topology, err := s.subnet.Topology()
	if err == nil {
		topology, err = withEveryTrunkActive(topology)
	}
	if err != nil {
		return halt, err
	}
	inService, _ := topology.InService(s.intent.Drains)
	f, options := &s.forecast, s.config.RoutingOptions()
	f.graph, f.found = inService.Graph(s.config.Classes), s.subnet.Tables()
	options.Found = f.found
	f.computing.Go(func() { f.result, f.err = s.routeSafely(f.graph, options) })
	return proceed, nil
}

func withEveryTrunkActive(t *fabric.Topology) (*fabric.Topology, error) {
	var switches []*fabric.Node
	for n := range t.Switches() {
		active := *n
		active.Ports = slices.Clone(n.Ports)
		for i := range active.Ports {
			if !active.Ports[i].Peer.IsZero() {
				active.Ports[i].State = fabric.Active
			}
		}
		switches = append(switches, &active)
	}
	return t.With(switches...)
}
