// Package dor takes the shortest path by the lowest port. On a mesh whose ports are
// cabled by dimension, that is dimension order. Elsewhere it may make a credit loop.
package dor

import (
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Engine is the dor engine.
type Engine struct{}

// Traits implements engine.Engine.
func (Engine) Traits() engine.Traits {
	newRule := func(n *graph.Network) router.HopRule {
		return lowestPort{net: n, shortest: engine.NewShortestPaths(n)}
	}
	return engine.Traits{Policy: router.Policy{NewHopRule: newRule}}
}

// Orient serves only multicast and the host order.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	return engine.OrientAny(found), nil
}

// Route implements engine.Engine.
func (Engine) Route(job *engine.Job) (*router.Router, error) { return job.RouteByCost(), nil }

// lowestPort permits every link to one neighbour: the first, by port, that is nearer.
type lowestPort struct {
	net      *graph.Network
	shortest *engine.ShortestPaths
}

func (r lowestPort) Permits(c, goal int32) bool {
	hops, ch := r.shortest.HopsTo(goal), &r.net.Channels[c]
	if hops[ch.To] >= hops[ch.From] {
		return false
	}
	for _, lowest := range r.net.Switches[ch.From].ISLs {
		if far := r.net.Channels[lowest].To; hops[far] < hops[ch.From] {
			return far == ch.To
		}
	}
	return false
}
