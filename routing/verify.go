package routing

import (
	"errors"
	"fmt"
	"strings"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/verify"
)

// Verify judges any manager's tables. It follows them from every switch to
// every LID in use, and then looks for a cycle among the turns that they take.
func Verify(g *Graph, t Tables) Verdict { return VerifyMulticast(g, t) }

// A Verdict says whether a set of tables is fit to be written. A route is a
// pair of a switch and a LID in use; a host is any end port.
type Verdict struct {
	// Malformed is the fault in the graph, if it could not be judged at all.
	Malformed error
	// BrokenHostRoutes counts the routes from a switch with hosts to a host
	// that do not arrive, and BrokenSwitchRoutes all the others.
	BrokenHostRoutes, BrokenSwitchRoutes int
	// Broken lists the first few, host routes first.
	Broken []BrokenRoute
	// CreditLoop is a cycle of links, each waiting for the next, if the routes
	// that arrive make one on a single VL.
	CreditLoop []Link
	// HostCreditLoop reports that host routes alone make one. CreditLoop is
	// then of that kind.
	HostCreditLoop bool
}

// A Link is one direction of a link, named by the port that it leaves.
type Link struct {
	Switch GUID
	Port   uint8
}

func (l Link) String() string { return fmt.Sprintf("%v/%d", l.Switch, l.Port) }

// A BrokenRoute is one that does not arrive.
type BrokenRoute struct {
	Switch GUID // where it starts
	LID    LID
	At     Link // the entry at fault
	Cause  Cause
}

func (b BrokenRoute) String() string {
	route := fmt.Sprintf("LID %d from switch %v", b.LID, b.Switch)
	if b.Cause == NoEntry {
		return fmt.Sprintf("%s: %v at %v", route, b.Cause, b.At.Switch)
	}
	return fmt.Sprintf("%s: %v at %v", route, b.Cause, b.At)
}

// A Cause says why a route does not arrive.
type Cause string

// The causes of a broken route.
const (
	NoEntry        Cause = "no entry"
	DeadPort       Cause = "no cable"
	WrongPort      Cause = "delivered to the wrong port"
	ForwardingLoop Cause = "forwarding loop"
)

// Delivers reports whether every LID can be reached from every switch.
func (v Verdict) Delivers() bool {
	return v.Malformed == nil && v.BrokenHostRoutes == 0 && v.BrokenSwitchRoutes == 0
}

// Sound reports whether the tables deliver, and have no credit loop.
func (v Verdict) Sound() bool { return v.Delivers() && len(v.CreditLoop) == 0 }

// Err says in one sentence why the tables are not sound, or is nil.
func (v Verdict) Err() error {
	if v.Sound() || v.Malformed != nil {
		return v.Malformed
	}
	var faults []string
	if !v.Delivers() {
		fault := fmt.Sprintf("%d host routes and %d switch routes do not arrive", v.BrokenHostRoutes, v.BrokenSwitchRoutes)
		if len(v.Broken) > 0 {
			fault += fmt.Sprintf(" (first, %v)", v.Broken[0])
		}
		faults = append(faults, fault)
	}
	if len(v.CreditLoop) > 0 {
		faults = append(faults, fmt.Sprintf("a credit loop of %d links passes through %v", len(v.CreditLoop), v.CreditLoop[0]))
	}
	return errors.New(strings.Join(faults, ", and "))
}

var causes = [...]Cause{
	verify.NoEntry: NoEntry, verify.DeadPort: DeadPort, verify.WrongPort: WrongPort, verify.ForwardingLoop: ForwardingLoop,
}

func newVerdict(v verify.Verdict) Verdict {
	return Verdict{
		BrokenHostRoutes: v.BrokenHostRoutes, BrokenSwitchRoutes: v.BrokenSwitchRoutes,
		Broken: convert(v.Broken, func(b verify.BrokenRoute) BrokenRoute {
			return BrokenRoute{Switch: GUID(b.Switch), LID: LID(b.LID), At: newLink(b.At), Cause: causes[b.Cause]}
		}),
		CreditLoop: convert(v.CreditLoop, newLink), HostCreditLoop: v.HostCreditLoop,
	}
}

func newLink(l graph.Link) Link { return Link{Switch: GUID(l.Switch), Port: l.Port} }
