package server

import (
	"maps"
	"slices"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// rankedTopologies is how many topologies' tiers are kept.
const rankedTopologies = 8

// A tierCache ranks a topology once, for all its pages and readers. It keeps none alive.
type tierCache struct {
	settings func() (fabric.Classes, routing.Options)
	known    *lru.Cache[weak.Pointer[fabric.Topology], ranked]
}

// ranked holds tiers with the settings that gave them.
type ranked struct {
	classes fabric.Classes
	roots   []fabric.GUID
	tiers   map[fabric.GUID]int
}

func newTierCache(c Config) *tierCache {
	known, _ := lru.New[weak.Pointer[fabric.Topology], ranked](rankedTopologies) // it refuses only a size below 1
	cache := &tierCache{known: known, settings: func() (fabric.Classes, routing.Options) { return c.Classes, c.Routing }}
	if manager, reloads := c.Manager.(reloader); reloads {
		cache.settings = manager.Routing
	}
	return cache
}

func (c *tierCache) of(t *fabric.Topology) map[fabric.GUID]int {
	classes, options := c.settings()
	r, found := c.known.Get(weak.Make(t))
	if !found || !slices.Equal(r.roots, options.Roots) || !maps.Equal(r.classes.Compute, classes.Compute) || !maps.Equal(r.classes.IO, classes.IO) {
		r = ranked{classes: classes, roots: options.Roots, tiers: t.Tiers(classes, options.Roots)}
		c.known.Add(weak.Make(t), r)
	}
	return r.tiers
}
