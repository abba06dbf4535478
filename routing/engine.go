package routing

import (
	"fmt"
	"strings"

	"github.com/heddle-sm/heddle/routing/internal/engine/registry"
)

// An Engine is a way of choosing routes.
type Engine string

const (
	// Auto is FatTree on a whole tree. Elsewhere it is FatTree or General, whichever measures better.
	Auto Engine = "auto"
	// FatTree is sound, and frees every shift of contention on a whole tree.
	FatTree Engine = "fattree"
	// General is sound and balanced on any graph.
	General Engine = "general"
	// MinHop takes shortest paths between hosts, which may make a credit loop.
	MinHop Engine = "minhop"
	// UpDown is sound on any graph: no route turns from down to up.
	UpDown Engine = "updown"
	// DOR takes the shortest path by the lowest port: dimension order on a mesh.
	DOR Engine = "dor"
	// File keeps every entry of Options.File, and fills in the missing ones.
	File Engine = "file"
)

// Engines lists every engine, the default first.
func Engines() []Engine {
	engines := []Engine{Auto}
	for e := range registry.All() {
		engines = append(engines, Engine(e.Name))
	}
	return engines
}

// ParseEngine finds an engine by name, in any letter case. It knows OpenSM's
// names too, and takes the empty name for Auto.
func ParseEngine(name string) (Engine, error) {
	folded := strings.ToLower(strings.TrimSpace(name))
	if folded == "" || folded == registry.Auto {
		return Auto, nil
	}
	if e, known := registry.Lookup(folded); known {
		return Engine(e.Name), nil
	}
	return "", fmt.Errorf("unknown routing engine %q: choose one of %v", name, Engines())
}
