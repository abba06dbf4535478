package election

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// ErrTermEnded is the cause of a term's end.
var ErrTermEnded = errors.New("the manager's role changed")

// Config is what an Elector is made from.
type Config struct {
	Client wire.Client
	Self   fabric.Manager // with the role Discovering, or Observer to stay outside
	SMKey  uint64
	MKey   uint64
	// Timeout is how long a manager may be silent, where the fabric does not show that it is gone.
	Timeout time.Duration

	// None of these may block, or call the Elector.
	Report  func(Standing)    // gets each new standing
	Recheck func(fabric.GUID) // gets a port whose IsSM bit should be read again
	Busy    func() bool       // puts a handover to a standby off until the next poll
}

// A Standing is the election as status shows it.
type Standing struct {
	Self     fabric.Manager
	Reason   string
	Others   []fabric.Manager
	Problems []fabric.Problem
}

// A Contact is a port that says IsSM, and the way to it.
type Contact struct {
	GUID fabric.GUID
	Name string
	Port fabric.PortID
	Peer fabric.PortID // the far end of its link; zero on a switch
	LID  fabric.LID
	To   wire.Target // with no Key, which the sweep owns
}

// A Survey is what a sweep found out that bears on the election.
type Survey struct {
	Name      string // of our own node
	LID       fabric.LID
	Connected bool // our port leads somewhere
	Contacts  []Contact
	// First marks a survey on a new model: whatever came before it may have taken any time.
	First bool
	// Foreign says that some port has another's LID as its SM's. It counts only while Discovering.
	Foreign bool
	// Stalled says that a request timed out. The master may then have been alive, beyond the stall, for part of the survey.
	Stalled bool
	// Hidden counts the switches that are known only as they last answered, since the way to them has stalled.
	Hidden int
	// MayHide reports whether a contact that is missing may be running behind a node that does not answer.
	MayHide func(Contact) bool
}

// An acquaintance is a contact, and what polling it has shown.
type acquaintance struct {
	Contact
	peer
	lastHeard time.Time
	hidden    bool // it cannot be asked
	refused   bool // its port says IsSM, but no manager is behind it
}

// An Elector takes part in the election for one port. It never waits for a sweep.
type Elector struct {
	config Config
	base   context.Context // terms end with it
	owed   chan message    // for Run to send
	lease  wire.Lease

	mu       sync.Mutex
	state    state
	lid      fabric.LID
	known    map[fabric.GUID]*acquaintance
	term     context.Context
	endTerm  context.CancelCauseFunc
	surveyed bool // in this term

	// What is known, in this term, of writes that its survey may have missed.
	succeeding  bool // the master fell silent before the survey began
	waited      bool // for a manager that did not answer
	hidden      int  // as of this term's last survey
	hiddenSince time.Time
}

// New returns an elector whose terms all end with ctx.
func New(ctx context.Context, config Config) *Elector {
	e := &Elector{config: config, base: ctx, owed: make(chan message, 8), known: map[fabric.GUID]*acquaintance{}}
	e.state = state{Manager: config.Self, reason: "it has just started"}
	if config.Self.Role == fabric.Observer {
		e.state.reason = "it is read-only"
	}
	e.term, e.endTerm = context.WithCancelCause(ctx)
	e.lease.Renew(config.Timeout / 2)
	e.report()
	return e
}

// Term returns a context that ends when what has been learnt of the fabric can
// no longer be trusted, because the right to write it has changed hands.
func (e *Elector) Term() context.Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.term
}

// Role returns this manager's role.
func (e *Elector) Role() fabric.Role {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.state.Role
}

// Meet takes in a survey made during term, asks the managers that are new, and
// reports whether this manager may write. The term may end as a result.
func (e *Elector) Meet(term context.Context, survey Survey) (mayWrite bool, err error) {
	if err := e.poll(term, e.introduce(survey)); err != nil {
		return false, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.noteHidden(term, survey.Hidden)
	if term.Err() == nil {
		e.surveyed = true
		if survey.Connected {
			e.decide(e.waited || survey.Foreign && (survey.Stalled || !e.succeeding))
		} else {
			e.enter(e.state.isolate(), false)
			e.succeeding = false
		}
	}
	return e.state.mayWrite(), context.Cause(term)
}

// introduce replaces the contacts, and returns those that must be asked before a decision.
func (e *Elector) introduce(survey Survey) (ask []Contact) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state.Name, e.lid = survey.Name, survey.LID
	known := make(map[fabric.GUID]*acquaintance, len(survey.Contacts))
	for _, c := range survey.Contacts {
		a := e.known[c.GUID]
		if a == nil || a.hidden || survey.First || !e.surveyed || e.state.Role == fabric.Discovering {
			ask = append(ask, c)
		}
		if a == nil {
			a = &acquaintance{lastHeard: time.Now()}
		}
		a.Contact, a.peer.GUID, a.peer.Name, a.hidden = c, c.GUID, c.Name, false
		known[c.GUID] = a
	}
	for guid, a := range e.known {
		if known[guid] == nil && isMaster(a.peer) && time.Since(a.lastHeard) < e.config.Timeout && survey.MayHide(a.Contact) {
			a.hidden, a.misses, known[guid] = true, missedPolls, a
		}
	}
	e.known = known
	return ask
}

// acquaintances returns the known managers in GUID order.
func (e *Elector) acquaintances() (list []*acquaintance) {
	for _, guid := range slices.Sorted(maps.Keys(e.known)) {
		if a := e.known[guid]; !a.refused {
			list = append(list, a)
		}
	}
	return list
}

func (e *Elector) peers() (peers []peer) {
	for _, a := range e.acquaintances() {
		a.overdue = time.Since(a.lastHeard) >= e.config.Timeout
		peers = append(peers, a.peer)
	}
	return peers
}

// decide has a new master start a new term if another may have written since the survey read the ports. No trap has told of that.
func (e *Elector) decide(mayBeOutdated bool) {
	was, next := e.state.Role, e.state.next(e.peers())
	if was == fabric.Master && next.Role == fabric.Standby {
		if next.other.Role == fabric.Standby && e.config.Busy() {
			return
		}
		defer e.owe(handover(e.known[next.other.GUID].Contact)) // once the term has ended
	}
	e.enter(next, mayBeOutdated && was == fabric.Discovering && next.Role == fabric.Master)
	e.succeeding = was == fabric.Standby && next.Role == fabric.Discovering
	e.waited = was == fabric.Discovering && next.Role == fabric.Discovering
}

// enter moves to a state. A survey's first decision belongs to the term in which
// the survey was made; any later change of role or of the right to write ends it.
func (e *Elector) enter(next state, endTerm bool) {
	was := e.state
	e.state = next
	if endTerm || was.Role != fabric.Discovering && (was.Role != next.Role || was.mayWrite() != next.mayWrite()) {
		e.endTerm(ErrTermEnded)
		e.term, e.endTerm = context.WithCancelCause(e.base)
		e.surveyed, e.succeeding, e.waited, e.hidden = false, false, false, 0
	}
	e.report()
}

func (e *Elector) report() {
	s := Standing{Self: e.state.Manager, Reason: e.state.reason}
	for _, a := range e.acquaintances() {
		if !a.alive() {
			continue
		}
		s.Others = append(s.Others, a.Manager)
		problem := fabric.Problem{Kind: fabric.ManagerConflict, Port: a.Port}
		switch {
		case e.state.Role == fabric.Observer:
			continue
		case !a.trusted:
			problem.Message = fmt.Sprintf("%s is a %v with another SM_Key, so neither will hand over to the other", describe(a.Manager), a.Role)
		case e.state.Role == fabric.Master && a.Role == fabric.Master:
			problem.Message = fmt.Sprintf("%s is master too; nothing is written until it hands over", describe(a.Manager))
		default:
			continue
		}
		s.Problems = append(s.Problems, problem)
	}
	if e.state.Role == fabric.Observer && e.surveyed && !slices.ContainsFunc(s.Others, func(m fabric.Manager) bool { return m.Role == fabric.Master }) {
		s.Problems = append(s.Problems, fabric.Problem{Kind: fabric.NoMaster, Message: "no manager is master of this fabric, and this one is read-only"})
	}
	e.config.Report(s)
}
