package subnet

import (
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A troubled link is tried again after a delay that doubles with each failure.
const (
	firstRetry = time.Second
	maxRetry   = 32 * time.Second
)

// A Trouble keeps a link out of use, or marks its far end as unwell, until a
// later look finds all well. Ports with one cause share one Trouble.
type Trouble struct {
	Kind    fabric.ProblemKind
	Message string
	// Item is the essential item whose failure is the cause. It is zero for any other cause.
	Item    fabric.ItemOutcome
	RetryAt time.Time
}

// Troublef returns a new trouble.
func Troublef(kind fabric.ProblemKind, format string, args ...any) *Trouble {
	return &Trouble{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// A Fault is a Trouble as it stood, at the first of the ports that share it.
type Fault struct {
	Port    fabric.PortID
	Kind    fabric.ProblemKind
	Message string
	Item    fabric.ItemOutcome
	// LeftOut says that it keeps ports out of the topology. Far is the nearest, or zero if that never said who it is.
	LeftOut bool
	Far     Neighbour
}

// A Neighbour is who was last at the far end of a link.
type Neighbour struct {
	Node, PortGUID fabric.GUID
	Type           fabric.NodeType
	HostName       string
}

// Flag marks the far end of the port's link as unwell, and leaves the link as it is.
func (p *Port) Flag(t *Trouble) {
	delay := firstRetry << p.failures
	if delay < maxRetry {
		p.failures++
	}
	t.RetryAt = time.Now().Add(delay)
	p.Share(t)
}

// Share gives the port a trouble as it stands.
func (p *Port) Share(t *Trouble) { p.Trouble, p.Node.subnet.troubled[p] = t, true }

// ExcludeLink takes the link at a port out of use.
func (s *Subnet) ExcludeLink(p *Port, t *Trouble) {
	for _, end := range []*Port{p, p.Peer} {
		if end != nil && s.CanProbe(end) {
			end.Flag(t)
		}
	}
	s.Unlink(p)
}

// Exclude takes an addressable port out of the fabric: an end port alone, or a
// switch with all its links.
func (s *Subnet) Exclude(p *Port, t *Trouble) {
	if p.Node.Switch == nil {
		s.ExcludeLink(p, t)
		return
	}
	for i := range p.Node.Ports {
		if peer := p.Node.Ports[i].Peer; peer != nil {
			peer.Flag(t)
			s.Unlink(peer)
		}
	}
}

func (s *Subnet) faults() (faults []Fault) {
	listed := map[*Trouble]bool{}
	for _, p := range s.Troubled() {
		if t := p.Trouble; !listed[t] {
			listed[t] = true
			f := Fault{Port: p.ID(), Kind: t.Kind, Message: t.Message, Item: t.Item}
			f.Far, f.LeftOut = p.leftOut()
			faults = append(faults, f)
		}
	}
	return faults
}

// leftOut returns what was last at the far end of a troubled port, unless that is in the subnet.
func (p *Port) leftOut() (far Neighbour, is bool) {
	n := p.lastPeer
	switch {
	case p.Peer != nil || n != nil && n.Switch != nil && p.Node.subnet.Node(n.GUID) != nil:
		return far, false
	case n == nil:
		return far, true
	}
	return Neighbour{Node: n.GUID, PortGUID: p.lastPeerGUID, Type: n.Type, HostName: fabric.HostName(n.description)}, true
}

// A Failure is a request about an essential item that came to nothing. One that
// concerns a whole switch names port 0.
type Failure struct {
	Port *Port
	Item fabric.ItemKind
	Err  error
}
