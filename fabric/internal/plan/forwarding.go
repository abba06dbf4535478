package plan

import (
	"maps"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// Forwarding is what the switches should forward by. It is immutable, and later plans
// share it for as long as the links, the LIDs, the groups and the loop test stay the same.
type Forwarding struct {
	// Err is why there is none, and leaves the other fields empty.
	Err error

	Graph  *routing.Graph
	Result *routing.Result
	// LFTs has a table for every switch: the Result's, with any loop test's entries above
	// it. A drained switch has only its own LID.
	LFTs      routing.Tables
	Multicast Multicast
	// MovedForMulticast says that adopted routes had to move, to leave room for the trees.
	MovedForMulticast bool

	routes *routes
}

// Forwarding routes the plan, if that has not been done. Any goroutine may call it.
func (p *Plan) Forwarding() *Forwarding { return p.forwarding() }

func (p *Plan) planForwarding(last *Plan, installed *Forwarding) {
	p.routes = p.planRoutes(last, installed)
	if last != nil && last.routes == p.routes && last.groups == p.groups &&
		last.Loops.Request == p.Loops.Request && (last.Loops.Withdrawn == nil) == (p.Loops.Withdrawn == nil) {
		p.forwarding = last.forwarding
		return
	}
	p.forwarding = sync.OnceValue(func() *Forwarding {
		f, err := Safely(func() (*Forwarding, error) { return p.makeForwarding(installed) })
		if err != nil {
			return &Forwarding{Err: err}
		}
		return f
	})
}

func (p *Plan) makeForwarding(installed *Forwarding) (*Forwarding, error) {
	f := &Forwarding{Graph: p.routes.graph, routes: p.routes}
	var err error
	if installed != nil && installed.routes == p.routes {
		f.Result = installed.Result // which may have been moved for multicast
	} else {
		f.Result, err = p.routes.solve()
	}
	if err != nil {
		return nil, err
	}
	p.planMulticast(f, installed)

	f.LFTs = f.Result.Tables
	if loops := p.Loops.Entries(); len(loops)+len(p.routes.drained) > 0 {
		f.LFTs = maps.Clone(f.LFTs)
		for guid, routed := range f.Result.Tables {
			if loops[guid] != nil {
				f.LFTs[guid] = withLoops(routed, loops[guid])
			}
		}
		for guid, lid := range p.routes.drained {
			f.LFTs[guid] = idleTable(lid, p.Observed.LFTs[guid])
		}
	}
	return f, nil
}

// idleTable returns a table in which a switch forwards nothing: held itself, if it is one.
func idleTable(own fabric.LID, held *routing.Table) *routing.Table {
	e := (*routing.Table)(nil).Edit()
	e.Set(own, 0)
	if e.Table().Equal(held) {
		return held
	}
	return e.Table()
}
