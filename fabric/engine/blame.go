package engine

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// maxStrikes is how many passes of one sweep a node may spoil without refusing outright.
const maxStrikes = 3

// wrote ends a stage that sent Sets. If any failed, the pass starts over with
// the culprits in doubt or left out, so that they hold nobody else up.
func (s *sweep) wrote(err error) (outcome, error) {
	failures := s.writer.Failures
	if s.writer.Failures = nil; err != nil || len(failures) == 0 {
		return proceed, err
	}
	blamed := map[*subnet.Port]bool{}
	for _, f := range failures {
		silent := errors.Is(f.Err, smp.ErrTimeout)
		if silent {
			f.Port = f.Port.Management()
		}
		if blamed[f.Port] {
			continue
		}
		if blamed[f.Port] = true; errors.Is(f.Err, program.ErrRecabled) {
			s.explorer.Probe(f.Port)
		}
		// Silence, a lost link or one odd reply may well be another node's doing.
		if s.strikes[f.Port]++; s.strikes[f.Port] < maxStrikes {
			s.explorer.Doubt(f.Port)
		} else if err := s.leaveOut(f); err != nil {
			return halt, err
		}
	}
	return again, nil
}

func (s *sweep) leaveOut(f program.Failure) error {
	kind, complaint := discovery.Complaint(f.Err)
	switch p := f.Port; {
	case p == s.subnet.Local:
		return fmt.Errorf("%w: %w", discovery.ErrLocalPort, f.Err)
	case p.Number == 0:
		s.subnet.Expel(p, kind, "%s %s", p.Node.Name(), complaint)
	default:
		s.subnet.Shun(p, kind, "%s %s", p.Name(), complaint)
	}
	return nil
}
