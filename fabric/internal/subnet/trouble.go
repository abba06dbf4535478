package subnet

import (
	"fmt"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A troubled cable is tried again after a delay that doubles with each failure.
const (
	firstRetry = time.Second
	maxRetry   = 32 * time.Second
)

// Flag marks the far end of the port's cable as unwell, and leaves the cable as it is.
func (p *Port) Flag(kind fabric.ProblemKind, format string, args ...any) {
	p.suffer(&Trouble{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

func (p *Port) suffer(t *Trouble) {
	delay := firstRetry << p.failures
	if delay < maxRetry {
		p.failures++
	}
	t.RetryAt = time.Now().Add(delay)
	p.Share(t)
}

// Share gives the port a trouble as it stands.
func (p *Port) Share(t *Trouble) { p.Trouble, p.Node.subnet.troubled[p] = t, true }

// Shun takes the cable at a port out of use.
func (s *Subnet) Shun(p *Port, kind fabric.ProblemKind, format string, args ...any) {
	t := &Trouble{Kind: kind, Message: fmt.Sprintf(format, args...)}
	for _, end := range []*Port{p, p.Peer} {
		if end != nil && s.CanProbe(end) {
			end.suffer(t)
		}
	}
	s.Unlink(p)
}

// Expel takes an addressable port out of the fabric: an end port alone, or a
// switch with all its cables.
func (s *Subnet) Expel(p *Port, kind fabric.ProblemKind, format string, args ...any) {
	if p.Node.Switch == nil {
		s.Shun(p, kind, format, args...)
		return
	}
	t := &Trouble{Kind: kind, Message: fmt.Sprintf(format, args...)}
	for i := range p.Node.Ports {
		if peer := p.Node.Ports[i].Peer; peer != nil {
			peer.suffer(t)
			s.Unlink(peer)
		}
	}
}

// Troubles returns one problem for each trouble.
func (s *Subnet) Troubles() (problems []fabric.Problem) {
	listed := map[*Trouble]bool{}
	for _, p := range s.Troubled() {
		if t := p.Trouble; !listed[t] {
			listed[t], problems = true, append(problems, fabric.Problem{Kind: t.Kind, Port: p.ID(), Message: t.Message})
		}
	}
	return problems
}
