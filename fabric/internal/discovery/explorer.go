// Package discovery brings the working model into line with the fabric. One
// mechanism serves the first sweep, a trap and an audit: say what is in doubt,
// and Run looks at that and at whatever it leads to.
package discovery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A Depth says how closely to look at a switch.
type Depth uint8

const (
	// Glance asks whether any port changed, and reads the ports only if so.
	Glance Depth = 1 + iota
	// Ports reads every port, and probes those with no known neighbour.
	Ports
	// Audit also probes known neighbours, and reads their attributes again.
	Audit
)

// maxSteps is far above the few steps for each of 63 hops that a Run needs.
const maxSteps = 10_000

// An Explorer holds the doubts about one subnet.
type Explorer struct {
	subnet *subnet.Subnet
	// Client sends nothing but Gets until it has a term. From then on the explorer
	// also clears PortStateChange.
	Client wire.Client

	doubtLocal bool
	adopting   bool // see Adopt
	patient    bool // silent nodes get as long to answer as any other
	switches   map[*subnet.Node]Depth
	probes     queue // ports to look through
	describes  queue // addressable ports to read

	// These last for one Run.
	claims  map[*subnet.Port]claim
	strikes map[*subnet.Node]int
	read    map[*subnet.Node]Depth
	cuts    []cut
	resumed map[*subnet.Node]bool

	hiddenMFTs []*subnet.Node // whose MulticastFDBTop somebody has lowered, until AuditMFTs says so

	flaps flaps
	held  []cut // links between switches, in quarantine
}

// New returns an explorer whose first Run discovers the whole subnet.
func New(s *subnet.Subnet, client wire.Client) *Explorer {
	return &Explorer{subnet: s, Client: client, doubtLocal: true, switches: map[*subnet.Node]Depth{}, flaps: flaps{}}
}

// Look asks the next Run to look at a switch.
func (x *Explorer) Look(n *subnet.Node, depth Depth) { x.switches[n] = max(x.switches[n], depth) }

func (x *Explorer) doubts(n *subnet.Node) bool {
	return x.switches[n] != 0 && x.subnet.Answers(&n.Ports[0])
}

// Describe asks the next Run to read an addressable port's attributes again.
func (x *Explorer) Describe(p *subnet.Port) { x.describes.add(p) }

// Probe asks the next Run who is behind a port.
func (x *Explorer) Probe(p *subnet.Port) { x.probes.add(p) }

// Reidentify is Describe, and asks again for the node's NodeInfo too.
func (x *Explorer) Reidentify(p *subnet.Port) {
	x.Describe(p)
	for i := range p.Node.Ports {
		if q := &p.Node.Ports[i]; q.Management() == p && q.Peer != nil {
			x.probes.add(q.Peer)
			return
		}
	}
}

// Doubt asks the next Run to check a port, its link and the way to it.
func (x *Explorer) Doubt(p *subnet.Port) {
	if p.IsAddressable() {
		x.Describe(p)
	}
	for _, end := range []*subnet.Port{p, p.Peer} {
		if end != nil && end.Node.Switch != nil {
			x.Look(end.Node, Ports)
			x.DoubtRoute(end.Node)
		}
	}
	x.doubtLocal = true
}

// DoubtRoute asks the next Run to look for a cut on the way to a switch.
func (x *Explorer) DoubtRoute(n *subnet.Node) {
	x.doubtLocal = true
	for n = n.Switch.Parent(); n != nil && x.subnet.Reachable(&n.Ports[0]); n = n.Switch.Parent() {
		x.Look(n, Glance)
	}
}

// Poll asks the next Run to check the local port, and each trouble whose time has come.
func (x *Explorer) Poll() { x.retry(time.Now()) }

// AuditAll asks the next Run to read everything again.
func (x *Explorer) AuditAll() {
	if x.subnet.Local == nil {
		return
	}
	for _, n := range x.subnet.Switches() {
		x.Look(n, Audit)
	}
	x.patient = true
	x.probes.add(x.subnet.Local)
	x.Describe(x.subnet.Local)
	x.retry(time.Now().Add(time.Hour))
}

func (x *Explorer) retry(due time.Time) {
	x.doubtLocal = true
	if x.subnet.Local == nil {
		return
	}
	for _, p := range x.subnet.Troubled() {
		// A retry is hasty, so all that a slow agent can do is answer it late.
		if answered := p.Peer == nil && facesSilence(p) && p.FarPace.Delay() > 0; answered || !p.Trouble.RetryAt.After(due) {
			x.probes.add(p)
		}
	}
}

// Adopt takes over the switches that have been discovered, once the election has shown
// that no other master has them. It asks the next Run to clear their PortStateChange,
// and to read again what may have changed since. It reports whether any has that bit set.
func (x *Explorer) Adopt() bool {
	for _, n := range x.subnet.Switches() {
		n.Switch.Adopted = true
		if n.Switch.PortStateChange {
			x.Look(n, Glance)
			x.adopting = true
		}
	}
	return x.adopting
}

// Run settles every doubt. A node that fails is left out and named in a trouble;
// an error means that the sweep cannot go on, and spoils the model.
func (x *Explorer) Run(ctx context.Context) (err error) {
	x.claims, x.strikes, x.read = map[*subnet.Port]claim{}, map[*subnet.Node]int{}, map[*subnet.Node]Depth{}
	x.resumed = map[*subnet.Node]bool{}
	defer func() { x.adopting, x.patient = false, false }()
	for range maxSteps {
		// Each step relies on the routes that the ones above it have confirmed.
		switch {
		case x.doubtLocal:
			err = x.examineLocal(ctx)
		case len(x.switches) > 0 && slices.ContainsFunc(x.subnet.Switches(), x.doubts):
			err = x.examineNearest(ctx)
		case len(x.cuts) > 0:
			x.countFlaps()
		case x.describes.anyReachable(x.subnet):
			err = x.describe(ctx)
		case x.probes.anyReachable(x.subnet):
			err = x.probe(ctx)
		case len(x.claims) > 0:
			x.judgeClaims()
		case slices.ContainsFunc(x.held, x.isOnlyWay):
			x.releaseOnlyWays()
		default:
			clear(x.switches)
			x.held = slices.DeleteFunc(x.held, func(c cut) bool { return !quarantined(c.near) })
			x.probes, x.describes = queue{}, queue{}
			x.subnet.Prune()
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the fabric changes faster than it can be read")
}
