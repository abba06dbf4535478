package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A Guest is a port that is open on behalf of another program. The simulator cannot
// see when that program reads a reply, so a reply frees its node's buffer at once.
type Guest struct {
	transport.Transport
	client *client
}

// LocalPort is what a host's driver knows of its port, as the bytes of the attributes.
type LocalPort struct {
	NodeInfo, PortInfo, PKeys [64]byte
}

// OpenGuest is Open for another program.
func (f *Fabric) OpenGuest(id fabric.PortID) (*Guest, error) {
	opened, err := f.Open(id)
	if err != nil {
		return nil, err
	}
	c := opened.(*client)
	f.locked(func() { c.agent.guests = append(c.agent.guests, c) })
	c.inbox.mu.Lock()
	defer c.inbox.mu.Unlock()
	c.inbox.relayed = true
	return &Guest{c, c}, nil
}

// Local describes the guest's own port. It needs no M_Key, and shows none.
func (g *Guest) Local() (local LocalPort) {
	f, p := g.client.fabric, g.client.agent.port
	f.locked(func() {
		_ = nodeInfo(request{at: p, data: (*mad.Data)(&local.NodeInfo)})
		_ = f.portInfo(request{at: p, modifier: mad.ExtendedSpeeds, data: (*mad.Data)(&local.PortInfo)})
		_ = f.pkeyTable(request{at: p, data: (*mad.Data)(&local.PKeys)})
	})
	(*mad.PortInfo)(&local.PortInfo).SetMKey(0)
	return local
}

// Release undoes Claim.
func (g *Guest) Release() {
	c := g.client
	c.fabric.locked(func() {
		if c.agent.sm == c {
			c.fabric.setSM(c.agent, nil)
		}
	})
}

// Status returns what the host's driver knows of the guest's port.
func (g *Guest) Status() (status PortStatus) {
	g.client.fabric.locked(func() { status = g.client.agent.port.status() })
	return status
}

type statusWatch struct {
	told    PortStatus
	changed chan struct{}
}

// Watch returns a channel that has a value whenever the Status has changed since the last.
func (g *Guest) Watch() <-chan struct{} {
	w := &statusWatch{changed: make(chan struct{}, 1)}
	g.client.fabric.locked(func() { w.told, g.client.watch = g.client.agent.port.status(), w })
	return w.changed
}

func (w *statusWatch) tell(status PortStatus) {
	if status == w.told {
		return
	}
	w.told = status
	select {
	case w.changed <- struct{}{}:
	default:
	}
}
