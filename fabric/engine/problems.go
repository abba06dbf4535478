package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// noteLife is how long something that happened once stays a problem.
const noteLife = time.Minute

// notes holds the problems that the model does not show.
type notes struct {
	passing map[problemKey]note

	strayPorts int // see countStrayPorts
}

type note struct {
	message string
	until   time.Time
}

func (n *notes) add(kind fabric.ProblemKind, port fabric.PortID, format string, args ...any) {
	if n.passing == nil {
		n.passing = map[problemKey]note{}
	}
	n.passing[problemKey{kind, port}] = note{fmt.Sprintf(format, args...), time.Now().Add(noteLife)}
}

// problems lists what is wrong with the fabric. It is worked out afresh from the
// model, which is how each clears by itself.
func (s *sweep) problems() []fabric.Problem {
	problems := slices.Concat(s.refusal, s.plan.problems, s.groups.problems, s.intentProblems(), s.subnet.Troubles(), s.administrator.Problems())
	if local := s.subnet.Local; local.Node.Switch == nil && local.State() == fabric.Down {
		problems = append(problems, fabric.Problem{
			Kind: fabric.LocalPortDown, Port: local.ID(),
			Message: fmt.Sprintf("the manager's own port, %s, has no link", local.Name()),
		})
	}
	for key, n := range s.notes.passing {
		if time.Now().After(n.until) {
			delete(s.notes.passing, key)
		} else {
			problems = append(problems, fabric.Problem{Kind: key.kind, Port: key.port, Message: n.message})
		}
	}
	return append(problems, s.subnet.DegradedCables()...)
}
