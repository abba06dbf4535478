// Package minhop balances routes over all shortest paths, which may make a credit loop.
package minhop

import (
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Engine is the minhop engine.
type Engine struct{}

// Traits implements engine.Engine.
func (Engine) Traits() engine.Traits {
	newRule := func(n *graph.Network) router.HopRule { return engine.NewShortestPaths(n) }
	return engine.Traits{Policy: router.Policy{NewHopRule: newRule}}
}

// Orient serves only multicast and the host order.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	return engine.OrientAny(found), nil
}

// Route implements engine.Engine.
func (Engine) Route(job *engine.Job) (*router.Router, error) { return job.RouteByCost(), nil }
