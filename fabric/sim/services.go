package sim

import (
	"errors"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A Service is the requests that a guest answers, as it would tell the kernel.
type Service struct {
	Class, Version uint8
	Methods        [2]uint64 // a bit for each
}

func (s Service) takes(m *mad.MAD) bool {
	method := m.Method()
	return s.Class == uint8(m.Class()) && s.Version == m.ClassVersion() && s.Methods[method/64%2]>>(method%64)&1 != 0
}

func (s Service) overlaps(other Service) bool {
	return s.Class == other.Class && s.Version == other.Version && s.Methods[0]&other.Methods[0]|s.Methods[1]&other.Methods[1] != 0
}

// Serve has the guest get those requests, unless another program on the port has any of them.
func (g *Guest) Serve(s Service) (err error) {
	c, a := g.client, g.client.agent
	c.fabric.locked(func() {
		taken := slices.ContainsFunc(a.guests, func(other *client) bool { return other.service.overlaps(s) })
		answersAsSM := s.Methods[0]&(1<<mad.Get|1<<mad.Set) != 0 && isManagers(mad.Class(s.Class))
		if taken || answersAsSM && a.sm != nil && !a.sm.onlyShowsSM {
			err = errors.New("another program on the port serves those methods")
			return
		}
		c.service = s
	})
	return err
}

// ShowSM is Claim for a program whose other guests take the requests.
func (g *Guest) ShowSM() error {
	g.client.fabric.locked(func() { g.client.onlyShowsSM = true })
	return g.Claim()
}

func isManagers(class mad.Class) bool { return class.IsSMP() || class == mad.ClassSubnAdm }

// server returns the program on the port that a request is for, or nil.
func (a *agent) server(m *mad.MAD) *client {
	if a.sm == nil && m.Class().IsSMP() { // the driver does not pass it on
		return nil
	}
	for _, c := range a.guests {
		if c.service.takes(m) {
			return c
		}
	}
	if a.sm == nil || a.sm.onlyShowsSM || !isManagers(m.Class()) || !a.port.speaks(m) {
		return nil
	}
	return a.sm
}
