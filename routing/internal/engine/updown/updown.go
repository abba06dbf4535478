// Package updown routes by the up*/down* rule: no route turns from down to up.
package updown

import (
	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Engine is the updown engine.
type Engine struct{}

// Traits gives no search budget, so only the turns of the orientation are legal.
func (Engine) Traits() engine.Traits { return engine.Traits{} }

// Orient implements engine.Engine.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	return engine.OrientAny(found), nil
}

// Route implements engine.Engine.
func (Engine) Route(job *engine.Job) (*router.Router, error) { return job.RouteByCost(), nil }
