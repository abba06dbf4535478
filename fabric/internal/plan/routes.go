package plan

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// routes is one graph to route, and its tables once they are asked for.
type routes struct {
	roots   []fabric.GUID
	graph   *routing.Graph
	drained map[fabric.GUID]fabric.LID // the switches that are not in it
	reroute *Reroute                   // that it was made for, or nil

	solve func() (*routing.Result, error)
	// solveWithRoom also moves the adopted routes that leave multicast no tree.
	solveWithRoom func() (*routing.Result, error)
}

// planRoutes is the one place where routing's inputs are put together.
func (p *Plan) planRoutes(last *Plan, installed *Forwarding) *routes {
	sameRequest := last != nil && last.Settings == p.Settings &&
		(last.routes.reroute == p.reroute || p.reroute == nil && installed != nil && installed.routes == last.routes)
	if sameRequest && last.Drains.InService == p.Drains.InService {
		return last.routes
	}
	r := &routes{drained: p.drainedSwitches(), reroute: p.reroute}
	if last != nil && last.Settings == p.Settings {
		r.graph = p.Drains.InService.GraphAfter(p.Settings.Classes, last.Drains.InService, last.routes.graph)
	} else {
		r.graph = p.Drains.InService.Graph(p.Settings.Classes)
	}
	r.roots = p.Settings.Classes.Roots(p.Drains.InService, p.Settings.Routing.Roots)
	if sameRequest && sameGraph(r.graph, last.routes.graph) && slices.Equal(r.roots, last.routes.roots) && maps.Equal(r.drained, last.routes.drained) {
		return last.routes
	}
	settings, options := p.Settings, p.Settings.Routing
	options.Roots = r.roots
	switch {
	case settings.Afresh, p.reroute != nil:
	case installed != nil:
		options.Previous = installed.Result
	default:
		options.Found = p.Observed.LFTs
	}
	r.solve = sync.OnceValues(func() (*routing.Result, error) { return settings.route(r.graph, options) })
	r.solveWithRoom = sync.OnceValues(func() (*routing.Result, error) {
		adopted, err := r.solve()
		if err != nil {
			return nil, err
		}
		withRoom := settings.Routing
		withRoom.Roots, withRoom.Found, withRoom.RoomForMulticast = r.roots, adopted.Tables, true
		return settings.route(r.graph, withRoom)
	})
	return r
}

func (s *Settings) route(g *routing.Graph, options routing.Options) (*routing.Result, error) {
	route := s.Route
	if route == nil {
		route = routing.Route
	}
	return Safely(func() (*routing.Result, error) { return route(g, options) })
}

func (p *Plan) drainedSwitches() map[fabric.GUID]fabric.LID {
	if p.Drains.InService == p.Topology {
		return nil
	}
	drained := map[fabric.GUID]fabric.LID{}
	for n := range p.Topology.Switches() {
		if p.Drains.InService.Node(n.GUID) == nil {
			drained[n.GUID] = n.Ports[0].LID
		}
	}
	return drained
}

func sameGraph(a, b *routing.Graph) bool {
	sameSwitch := func(s, t routing.Switch) bool {
		return s.GUID == t.GUID && s.System == t.System && s.LID == t.LID && slices.Equal(s.Trunks, t.Trunks)
	}
	return slices.EqualFunc(a.Switches, b.Switches, sameSwitch) && slices.Equal(a.EndPorts, b.EndPorts)
}

// A Crash is a panic in the routing library.
type Crash struct {
	Value any
	Stack []byte
}

func (c *Crash) Error() string {
	cause, _, _ := strings.Cut(fmt.Sprint(c.Value), "\n") // a worker's stack may follow
	return "the routing engine crashed: " + cause
}

// Safely keeps a fault in the routing library from taking the manager with it, by returning it as a *Crash.
func Safely[T any](compute func() (T, error)) (_ T, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Crash{value, debug.Stack()}
		}
	}()
	return compute()
}
