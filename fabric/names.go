package fabric

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The ways in which a name can fail. Errors from Find, FindEndpoint and FindPort wrap one.
var (
	ErrUnknownName   = errors.New("unknown name")
	ErrAmbiguousName = errors.New("ambiguous name")
	ErrInvalidName   = errors.New("invalid name")
)

const (
	maxNameLength   = 256 // a description has 64 bytes
	shownCandidates = 8
)

// Find returns the node that name means: its description, the host name in it,
// HOST:ADAPTER, its GUID or a port's, alone or after @ as Name gives it, a GID, or lid:N.
func (t *Topology) Find(name string) (*Node, error) {
	m, err := t.match(name)
	return m.Node, err
}

// FindEndpoint is Find for the end of a path. It also takes NODE/NUMBER. Of a
// node named as a whole it picks the first active port.
func (t *Topology) FindEndpoint(name string) (Endpoint, error) {
	m, err := t.match(name)
	if errors.Is(err, ErrUnknownName) && hasPortNumber(name) {
		var id PortID
		id, err = t.FindPort(name)
		m = match{Endpoint{Node: t.Node(id.Node), Number: id.Number}, true}
	}
	switch {
	case err != nil:
		return Endpoint{}, err
	case m.Node.Type == Switch:
		m.Number = 0
	case !m.port:
		m.Number = preferredPort(m.Node)
	}
	if m.LID == 0 {
		m.LID = m.Port().LID
	}
	return m.Endpoint, nil
}

func preferredPort(n *Node) uint8 {
	best := uint8(1)
	for e := range n.Endpoints() {
		if e.Port().State > n.Ports[best].State {
			best = e.Number
		}
	}
	return best
}

// FindPort returns the port that NODE/NUMBER means.
func (t *Topology) FindPort(name string) (PortID, error) {
	if !hasPortNumber(name) {
		return PortID{}, fmt.Errorf("%w: %.64q is not a port: want NODE/NUMBER", ErrInvalidName, name)
	}
	slash := strings.LastIndexByte(name, '/')
	n, err := t.Find(name[:slash])
	if err != nil {
		return PortID{}, err
	}
	number, _ := strconv.Atoi(strings.TrimSpace(name[slash+1:]))
	if number >= len(n.Ports) || number == 0 && n.Type != Switch {
		return PortID{}, fmt.Errorf("%w: %s has no port %d: its ports are 1 to %d", ErrUnknownName, n.Name(), number, len(n.Ports)-1)
	}
	return n.PortID(uint8(number)), nil
}

func hasPortNumber(name string) bool {
	slash := strings.LastIndexByte(name, '/')
	_, err := strconv.ParseUint(strings.TrimSpace(name[slash+1:]), 10, 16)
	return slash > 0 && err == nil
}

// A match is a node, or with port set one port of it.
type match struct {
	Endpoint
	port bool
}

func (t *Topology) match(name string) (match, error) {
	key := fold(name)
	if key == "" || len(key) > maxNameLength {
		return match{}, fmt.Errorf("%w: want 1 to %d characters, not %d", ErrInvalidName, maxNameLength, len(key))
	}
	if number, ok := strings.CutPrefix(key, "lid:"); ok {
		return t.matchLID(strings.TrimSpace(number))
	}
	// Any host can describe itself as anything, so an address outranks a description.
	if m, ok := t.matchAddress(key); ok {
		return m, nil
	}
	nodes := t.names().byDescription[key]
	if nodes == nil {
		nodes = t.names().byHostName[key]
	}
	if nodes == nil {
		nodes = t.names().byDescription[strings.Replace(key, ":", " ", 1)]
	}
	switch len(nodes) {
	case 0:
		return match{}, &unknownName{t, name}
	case 1:
		return match{Endpoint: Endpoint{Node: nodes[0]}}, nil
	}
	return match{}, fmt.Errorf("%w: %q could be %s", ErrAmbiguousName, name, listCandidates(nodes))
}

func (t *Topology) matchLID(number string) (match, error) {
	base := 10
	if digits, ok := strings.CutPrefix(number, "0x"); ok {
		number, base = digits, 16
	}
	lid, err := strconv.ParseUint(number, base, 16)
	if err != nil || !LID(lid).IsUnicast() {
		return match{}, fmt.Errorf("%w: %q is not a unicast LID: want lid:1 to lid:49151", ErrInvalidName, number)
	}
	e, ok := t.ByLID(LID(lid))
	if !ok {
		return match{}, fmt.Errorf("%w: no port holds LID %d", ErrUnknownName, lid)
	}
	return match{e, true}, nil
}

func (t *Topology) matchAddress(key string) (_ match, ok bool) {
	if at := strings.LastIndex(key, "@0x"); at >= 0 {
		guid, _ := ParseGUID(key[at+1:])
		return match{Endpoint: Endpoint{Node: t.Node(guid)}}, t.Node(guid) != nil
	}
	if guid, err := ParseGUID(key); err == nil {
		if e, ok := t.ByPortGUID(guid); ok {
			return match{e, true}, true
		}
		if n := t.Node(guid); n != nil {
			return match{Endpoint: Endpoint{Node: n}}, true
		}
	}
	if gid, err := ParseGID(key); err == nil {
		e, ok := t.ByPortGUID(gid.GUID())
		return match{e, true}, ok
	}
	return match{}, false
}

// An unknownName looks for a suggestion only when it is printed, since that takes a pass over every node.
type unknownName struct {
	topology *Topology
	name     string
}

func (*unknownName) Unwrap() error { return ErrUnknownName }

func (e *unknownName) Error() string {
	return fmt.Sprintf("%v: no node is called %q%s", ErrUnknownName, e.name, e.topology.suggest(fold(e.name)))
}

// suggest names the node whose name is nearest to key, if any is near.
func (t *Topology) suggest(key string) string {
	nearest, least := "", len(key)/2+2
	for _, n := range t.nodes {
		for _, name := range []string{n.HostName(), n.Description, HostName(n.Reported), n.Reported} {
			if name == "" || len(name)-len(key) > least || len(key)-len(name) > least {
				continue
			}
			if d := levenshtein.ComputeDistance(key, fold(name)); d < least || d == least && name < nearest {
				nearest, least = name, d
			}
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

func listCandidates(nodes []*Node) string {
	nodes = slices.Clone(nodes)
	slices.SortStableFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Description, b.Description) })
	var names []string
	for _, n := range nodes[:min(len(nodes), shownCandidates)] {
		names = append(names, fmt.Sprintf("%q (%v)", n.Description, n.GUID))
	}
	if more := len(nodes) - shownCandidates; more > 0 {
		names = append(names, fmt.Sprintf("or %d more", more))
	}
	return strings.Join(names, ", ")
}

// List joins the first few names, in order, for a message. It sorts them.
func List(names []string, shown int) string {
	slices.Sort(names)
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
