// Package registry is the table of engines, and the choice among them. It is the
// only package that imports one.
package registry

import (
	"iter"
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/engine"
	"github.com/heddle-sm/heddle/routing/internal/engine/dor"
	"github.com/heddle-sm/heddle/routing/internal/engine/fattree"
	"github.com/heddle-sm/heddle/routing/internal/engine/file"
	"github.com/heddle-sm/heddle/routing/internal/engine/general"
	"github.com/heddle-sm/heddle/routing/internal/engine/minhop"
	"github.com/heddle-sm/heddle/routing/internal/engine/updown"
)

// Auto is the name that leaves the choice of engine to Choose.
const Auto = "auto"

// An Entry is an engine with its names.
type Entry struct {
	Name   string
	OpenSM string // OpenSM's name for it, where that differs
	Engine engine.Engine
}

var table = []Entry{
	{Name: "fattree", OpenSM: "ftree", Engine: fattree.Engine{}},
	{Name: "general", Engine: general.Engine{}},
	{Name: "minhop", Engine: minhop.Engine{}},
	{Name: "updown", OpenSM: "updn", Engine: updown.Engine{}},
	{Name: "dor", Engine: dor.Engine{}},
	{Name: "file", Engine: file.Engine{}},
}

// All yields every engine.
func All() iter.Seq[Entry] { return slices.Values(table) }

// Lookup finds an engine by either of its names. Auto is not one.
func Lookup(name string) (Entry, bool) {
	for _, e := range table {
		if name == e.Name || name != "" && name == e.OpenSM {
			return e, true
		}
	}
	return Entry{}, false
}
