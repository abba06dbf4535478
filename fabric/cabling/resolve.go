package cabling

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// A suggestion costs a pass over every name, and the plan may be another fabric's.
const maxSuggestions = 20

// A resolver finds the plan's ends in the fabric.
type resolver struct {
	t            *fabric.Topology
	byName       map[string][]*fabric.Node
	byHost       map[string][]*fabric.Node
	byShortHost  map[string][]*fabric.Node    // without the domain
	claimed      map[*fabric.Node]bool        // the plan has its GUID, so it replaces no other
	replacements map[fabric.GUID]*fabric.Node // by the GUID that is gone
	refusals     map[string]error
}

func newResolver(plan Plan, t *fabric.Topology) *resolver {
	r := &resolver{
		t: t, byName: map[string][]*fabric.Node{}, byHost: map[string][]*fabric.Node{}, byShortHost: map[string][]*fabric.Node{},
		claimed: map[*fabric.Node]bool{}, replacements: map[fabric.GUID]*fabric.Node{}, refusals: map[string]error{},
	}
	for _, n := range t.Nodes() {
		name, host := key(n.Name()), key(n.HostName())
		r.byName[name], r.byHost[host] = append(r.byName[name], n), append(r.byHost[host], n)
		if short, _, qualified := strings.Cut(host, "."); qualified {
			r.byShortHost[short] = append(r.byShortHost[short], n)
		}
	}
	for _, c := range plan.Cables {
		r.claimed[r.byGUID(c.A.GUID)], r.claimed[r.byGUID(c.B.GUID)] = true, true
	}
	for found := -1; found != len(r.replacements); { // a new switch leads on to its new hosts
		found = len(r.replacements)
		for _, c := range plan.Cables {
			r.findReplacement(c.A, c.B)
			r.findReplacement(c.B, c.A)
		}
	}
	return r
}

func (r *resolver) byGUID(guid fabric.GUID) *fabric.Node {
	if n := r.t.Node(guid); n != nil {
		return n
	}
	if e, ok := r.t.ByPortGUID(guid); ok {
		return e.Node
	}
	return r.replacements[guid]
}

// findReplacement accepts, for a node that is gone, a new one of the same name in the same place.
func (r *resolver) findReplacement(gone, far End) {
	if gone.GUID == 0 || r.byGUID(gone.GUID) != nil {
		return
	}
	id, err := r.port(far)
	if err != nil {
		return
	}
	n := r.t.Node(r.t.Port(id).Peer.Node)
	if !r.claimed[n] && n != nil && (key(n.Name()) == key(gone.Name) || gone.Name != "" && key(n.HostName()) == key(gone.Name)) {
		r.replacements[gone.GUID], r.claimed[n] = n, true
	}
}

// errAbsent means that the plan makes sense, and the fabric lacks the node.
var errAbsent = errors.New("is not in the fabric")

func (r *resolver) node(e End) (*fabric.Node, error) {
	if n := r.byGUID(e.GUID); n != nil {
		return n, nil
	}
	named := r.candidates(e)
	switch {
	case len(named) == 1 && (e.GUID == 0 || !r.claimed[named[0]]):
		return named[0], nil
	case e.GUID != 0 && e.Name == "":
		return nil, fmt.Errorf("%v %w", e.GUID, errAbsent)
	case e.GUID != 0:
		return nil, fmt.Errorf("%s (%v) %w", fabric.Printable(e.Name), e.GUID, errAbsent)
	}
	name := e.node()
	if r.refusals[name] == nil {
		r.refusals[name] = r.refuse(name, named)
	}
	return nil, r.refusals[name]
}

// candidates returns the nodes that an end's name and part could mean.
func (r *resolver) candidates(e End) []*fabric.Node {
	if e.Part == "" {
		host, part, hasPart := strings.Cut(e.Name, "/") // as in ibdiagnet's node7/mlx5_0
		if named := r.called(e.Name); named != nil || !hasPart {
			return named
		}
		e.Name, e.Part = host, part
	}
	if described := r.byName[key(e.node())]; described != nil {
		return described
	}
	if described := r.byName[key(e.Part)]; described != nil && strings.Contains(e.Part, " ") {
		return described
	}
	return withPart(r.called(e.Name), e.Part)
}

func (r *resolver) called(name string) []*fabric.Node {
	name = key(name)
	switch short, _, _ := strings.Cut(name, "."); {
	case name == "":
		return nil
	case r.byName[name] != nil:
		return r.byName[name]
	case r.byHost[name] != nil:
		return r.byHost[name]
	case short != name && !strings.ContainsAny(name, " /"):
		return r.byHost[short]
	}
	return r.byShortHost[name]
}

func (r *resolver) refuse(name string, named []*fabric.Node) error {
	var hint error
	if len(r.refusals) < maxSuggestions {
		_, hint = r.t.Find(name)
	}
	switch {
	case len(named) > 1 && errors.Is(hint, fabric.ErrAmbiguousName):
		return fmt.Errorf("%w: give its whole description or its GUID", hint)
	case len(named) > 1:
		return fmt.Errorf("%w: %d nodes are called %q: give its whole description or its GUID", fabric.ErrAmbiguousName, len(named), name)
	case errors.Is(hint, fabric.ErrUnknownName):
		return fmt.Errorf("%s %w (%w)", fabric.Printable(name), errAbsent, hint)
	}
	return fmt.Errorf("%s %w", fabric.Printable(name), errAbsent)
}

func (r *resolver) port(e End) (fabric.PortID, error) {
	n, err := r.node(e)
	switch {
	case err != nil:
		return fabric.PortID{}, err
	case e.numberOn(n) >= len(n.Ports):
		return fabric.PortID{}, fmt.Errorf("%s has no port %d: its ports are 1 to %d", n.Name(), e.numberOn(n), len(n.Ports)-1)
	case e.Port != 0:
		return n.PortID(uint8(e.numberOn(n))), nil
	}
	cabled := slices.Collect(n.Endpoints())
	if at, ok := r.t.ByPortGUID(e.GUID); ok {
		cabled = []fabric.Endpoint{at}
	}
	if n.Type == fabric.Switch || len(cabled) != 1 {
		return fabric.PortID{}, fmt.Errorf("%s needs a port number", n.Name())
	}
	return cabled[0].ID(), nil
}
