// Package file takes the operator's tables in place of routing.
package file

import (
	"errors"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/lft"
	"github.com/heddle-sm/heddle/routing/internal/rank"
	"github.com/heddle-sm/heddle/routing/internal/router"
)

// Engine is the file engine.
type Engine struct{}

// Traits implements engine.Engine.
func (Engine) Traits() engine.Traits { return engine.Traits{Static: true} }

// Orient serves only multicast and the host order.
func (Engine) Orient(found *rank.Ranking) (rank.Orientation, error) {
	return engine.OrientAny(found), nil
}

// Route takes the given tables, less the LIDs that nobody holds. Its router is
// never constrained and grows nothing.
func (Engine) Route(job *engine.Job) (*router.Router, error) {
	if job.Given == nil && len(job.Net.Switches) > 0 {
		return nil, errors.New("the file engine was given no tables")
	}
	if len(job.Given) > 0 && !slices.ContainsFunc(job.Given, func(t *lft.Table) bool { return t != nil }) {
		return nil, errors.New("none of the file engine's tables is for a switch of this fabric")
	}
	r := router.New(job.Net, job.Given, router.Load{})
	r.Draft.VacateAll()
	return r, nil
}
