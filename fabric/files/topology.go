package files

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// The limits of a topology file. A subnet that uses every LID has about 300,000 ports.
const (
	maxTopologyLines = 5_000_000
	maxTopologyNodes = 200_000
	maxTopologyPorts = 2_000_000
)

// ReadTopology reads what ibnetdiscover prints, with or without -p, and the
// dialects of ibdiagnet and ibsim. Lines of no such form are passed over. Every
// link must be listed from both ends, which is how a truncated file shows.
// It opens no file, and so refuses ibsim's includes.
func ReadTopology(name string, r io.Reader) (*fabric.Topology, error) {
	return readTopology(name, r, false)
}

// ReadLocalTopology is ReadTopology for a file of this machine, whose includes it follows.
func ReadLocalTopology(path string, r io.Reader) (*fabric.Topology, error) {
	return readTopology(path, r, true)
}

func readTopology(name string, r io.Reader, mayInclude bool) (*fabric.Topology, error) {
	d := &draft{source: source{name: name, maxLines: maxTopologyLines}, byName: map[string]*draftNode{}}
	records := newRecordReader(d, mayInclude)
	if err := d.each(r, records.read); err != nil {
		return nil, err
	}
	return d.finish(records.originNode, records.originPort)
}

// A draft is a topology whose links still lead to names.
type draft struct {
	source
	byName map[string]*draftNode
	nodes  []*draftNode
	ends   []linkEnd
	ports  int
}

type draftNode struct {
	*fabric.Node
	name  string
	line  int
	file  string
	lines map[uint8]int // where each cabled port is listed

	handWritten bool                // its name holds no GUID
	defaults    linkModes           // zero if the file leaves them unknown
	modes       map[uint8]linkModes // of the ports that have others
}

func (n *draftNode) modesOf(number uint8) linkModes {
	if modes, own := n.modes[number]; own {
		return modes
	}
	return n.defaults
}

// A linkEnd is one line's account of a link.
type linkEnd struct {
	file     string
	line     int
	node     *draftNode
	number   uint8
	peer     string
	peerPort uint8
	peerGUID fabric.GUID // of the far port, if the line gives it
}

func (d *draft) addNode(name string, n *fabric.Node) (*draftNode, error) {
	if earlier := d.byName[name]; earlier != nil {
		return nil, fmt.Errorf("node %q is already defined on line %d", name, earlier.line)
	}
	if len(d.nodes) == maxTopologyNodes {
		return nil, fmt.Errorf("the file has more than %d nodes, which is the limit", maxTopologyNodes)
	}
	added := &draftNode{Node: n, name: name, file: d.name, line: d.line, lines: map[uint8]int{}}
	d.byName[name], d.nodes = added, append(d.nodes, added)
	return added, nil
}

// grow gives n all the ports up to last.
func (d *draft) grow(n *draftNode, last uint8) error {
	more := max(0, int(last)+1-len(n.Ports))
	d.ports += more
	if d.ports > maxTopologyPorts {
		return fmt.Errorf("the file has more than %d ports, which is the limit", maxTopologyPorts)
	}
	n.Ports = append(n.Ports, make([]fabric.Port, more)...)
	return nil
}

func (d *draft) addEnd(e linkEnd) error {
	if e.number == 0 {
		return fmt.Errorf("port 0 of %q takes no cable", e.node.name)
	}
	if earlier, listed := e.node.lines[e.number]; listed {
		return fmt.Errorf("port %d of %q is already listed on line %d", e.number, e.node.name, earlier)
	}
	e.file, e.line, e.node.lines[e.number] = d.name, d.line, d.line
	d.ends = append(d.ends, e)
	return nil
}

func (d *draft) finish(originNode, originPort fabric.GUID) (*fabric.Topology, error) {
	if len(d.nodes) == 0 {
		return nil, d.errorAt(0, "no switch or adapter is defined: want the output of ibnetdiscover")
	}
	if len(d.ends) == 0 && !d.nodes[0].handWritten {
		return nil, d.errorAt(d.line, "the file ends without listing a cable: is it truncated?")
	}
	byGUID := make(map[fabric.GUID]*draftNode, len(d.nodes))
	nodes := make([]*fabric.Node, len(d.nodes))
	for i, n := range d.nodes {
		if other := byGUID[n.GUID]; other != nil {
			return nil, errorIn(n.file, n.line, "%q has the same GUID, %v, as %q on line %d", n.name, n.GUID, other.name, other.line)
		}
		byGUID[n.GUID], nodes[i] = n, n.Node
	}
	if err := d.joinLinks(); err != nil {
		return nil, err
	}
	for _, n := range d.nodes {
		n.complete()
	}
	var origin fabric.PortID
	if n := byGUID[originNode]; n != nil {
		origin = n.portWithGUID(originPort)
	}
	t, err := fabric.NewTopology(origin, nodes)
	if err != nil {
		return nil, d.errorAt(0, "%w", err)
	}
	return t, nil
}

func (d *draft) joinLinks() error {
	for _, e := range d.ends {
		far := d.byName[e.peer]
		if far == nil {
			return errorIn(e.file, e.line, "port %d is cabled to %q, which is never defined: is the file truncated?", e.number, e.peer)
		}
		if _, listed := far.lines[e.peerPort]; !listed {
			return errorIn(e.file, e.line, "port %d is cabled to port %d of %q, which lists no such cable: is the file truncated?", e.number, e.peerPort, e.peer)
		}
		if far == e.node && e.peerPort == e.number {
			return errorIn(e.file, e.line, "port %d is cabled to itself", e.number)
		}
		e.node.Ports[e.number].Peer = far.PortID(e.peerPort)
	}
	for _, e := range d.ends {
		far := d.byName[e.peer]
		p, q := &e.node.Ports[e.number], &far.Ports[e.peerPort]
		if q.Peer != e.node.PortID(e.number) {
			return errorIn(e.file, e.line, "port %d is cabled to port %d of %q, but line %d cables that elsewhere", e.number, e.peerPort, e.peer, far.lines[e.peerPort])
		}
		negotiate(p, q, e.node.modesOf(e.number), far.modesOf(e.peerPort))
		if far.Type != fabric.Switch {
			q.GUID = cmp.Or(q.GUID, e.peerGUID)
		}
	}
	return nil
}

// complete fills in what files leave unsaid.
func (n *draftNode) complete() {
	for number := range n.Ports {
		p := &n.Ports[number]
		switch isSwitch := n.Type == fabric.Switch; {
		case isSwitch && number == 0, !isSwitch && !p.Peer.IsZero():
			p.State, p.GUID = fabric.Active, cmp.Or(p.GUID, n.GUID+fabric.GUID(number))
		case !p.Peer.IsZero():
			p.State = fabric.Active
		case isSwitch:
			p.State = fabric.Down
		}
	}
}

// portWithGUID falls back on the node's first cabled port.
func (n *draftNode) portWithGUID(guid fabric.GUID) fabric.PortID {
	found := n.PortID(1)
	first := true
	for e := range n.Endpoints() {
		if first || e.Port().GUID == guid {
			found, first = e.ID(), false
		}
	}
	return found
}

func parsePortNumber(what, digits string) (uint8, error) {
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 || number > fabric.MaxPorts {
		return 0, fmt.Errorf("%s is %.20s: want 1 to %d", what, digits, fabric.MaxPorts)
	}
	return uint8(number), nil
}

// parseLID takes anything that is not a unicast LID for none: a port that no
// SM has seen shows 0, 65535 or nothing.
func parseLID(text string) fabric.LID {
	base := 10
	if digits, ok := cutHexPrefix(text); ok {
		text, base = digits, 16
	}
	if lid, err := strconv.ParseUint(text, base, 16); err == nil && fabric.LID(lid).IsUnicast() {
		return fabric.LID(lid)
	}
	return 0
}

func cutHexPrefix(text string) (digits string, ok bool) {
	if len(text) >= 2 && strings.EqualFold(text[:2], "0x") {
		return text[2:], true
	}
	return text, false
}

// hexGUID converts digits that a pattern has already checked. None is zero.
func hexGUID(digits string) fabric.GUID {
	value, _ := strconv.ParseUint(digits, 16, 64)
	return fabric.GUID(value)
}

// setRate reads the two halves of 4xEDR. The tools print question marks for what they do not know.
func setRate(p *fabric.Port, width, speed string) {
	p.Speed, _ = fabric.ParseSpeed(speed)
	switch lanes, _ := strconv.Atoi(width); lanes {
	case 1, 2, 4, 8, 12:
		p.Width = uint8(lanes)
	}
}
