package sim

import (
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	// maxEvents is how many events wait for a driver before packets are dropped.
	maxEvents      = 8192
	managementQKey = 0x8001_0000
)

// An Adapter is a simulated port that a real kernel drives. The simulator is its
// wire and its firmware. Transactions, retries and segments are left to the kernel.
type Adapter struct {
	fabric *Fabric
	port   *port
	events chan Event
	// Guarded by the fabric's lock.
	sender client // stands for the kernel in the buffers of other nodes
	told   PortStatus
}

// An Event is a packet for the driver, or a change to its port.
type Event struct {
	Packet *Datagram
	Status *PortStatus
}

// A Datagram is an unreliable datagram, as a driver posts or receives it.
type Datagram struct {
	LID       uint16 // of the other end
	PathBits  uint8  // of this end's LID
	SL        uint8
	PKeyIndex uint16 // in this end's table

	SourceQP, DestinationQP, QKey uint32
	GlobalRoute                   []byte // carried as it is, on queue pairs above 1
	Payload                       []byte
}

// PortStatus is what a driver knows of its port.
type PortStatus struct {
	NodeGUID, GUID           fabric.GUID
	Prefix                   uint64
	LID, ManagerLID          uint16
	LMC, ManagerSL, Physical uint8
	State                    fabric.PortState
	PKeys                    [caPKeys]uint16
	Reregistrations          int // how many times an SM has asked for one
}

// Attach gives a CA's port to a driver, and brings its link back to Init.
// The first event is the port's status.
func (f *Fabric) Attach(id fabric.PortID) (*Adapter, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.nodes[id.Node]
	if f.omniPath {
		return nil, errors.New("no kernel can drive a simulated Omni-Path port")
	}
	if n == nil || n.isSwitch() || n.port(uint32(id.Number)) == nil || f.port(id).agent.adapter != nil {
		return nil, fmt.Errorf("the simulated fabric has no free adapter port %v", id)
	}
	a := &Adapter{fabric: f, port: f.port(id), events: make(chan Event, maxEvents)}
	a.sender.agent = a.port.agent
	f.bounce(a.port)
	a.port.agent.adapter = a
	a.port.tellDriver()
	return a, nil
}

// Events is closed by Detach.
func (a *Adapter) Events() <-chan Event { return a.events }

// Detach takes the port away from its driver.
func (a *Adapter) Detach() {
	a.fabric.locked(func() {
		if agent := a.port.agent; agent.adapter == a {
			agent.adapter = nil
			close(a.events)
			a.port.info.SetCapabilityMask(a.port.info.CapabilityMask() &^ mad.CapIsSM)
		}
	})
}

// SetManager shows whether an SM on the host has claimed the port.
func (a *Adapter) SetManager(claimed bool) {
	a.fabric.locked(func() {
		if claimed != (a.port.info.CapabilityMask()&mad.CapIsSM != 0) {
			a.fabric.showIsSM(a.port.agent, claimed)
		}
	})
}

// Send puts a packet on the wire, and takes ownership of its bytes.
func (a *Adapter) Send(d Datagram) {
	a.fabric.locked(func() {
		switch {
		case d.DestinationQP > 1:
			a.sendData(d)
		case len(d.Payload) != mad.Size || d.DestinationQP == 1 && d.QKey != managementQKey:
			_ = a.fabric.violation(a.port, "a MAD of %d bytes with Q_Key 0x%x", len(d.Payload), d.QKey)
		default:
			to := transport.Address{LID: d.LID, QP: d.DestinationQP, SL: d.SL, PathBits: d.PathBits, PKeyIndex: d.PKeyIndex}
			a.fabric.transmit(&a.sender, &message{MAD: mad.MAD(d.Payload)}, &transport.Packet{Address: to})
		}
	})
}

func (a *Adapter) sendData(d Datagram) {
	h := header{dlid: d.LID, pkey: a.port.pkey(int(d.PKeyIndex)), sl: d.SL}
	source := a.port.sourceLID(d.PathBits)
	a.fabric.spread(a.port, h, func(p *port, pkeyIndex uint16) {
		if receiver := p.agent.adapter; receiver != nil {
			arrived := d
			arrived.LID, arrived.PKeyIndex, arrived.PathBits = source, pkeyIndex, uint8(h.dlid)&(1<<p.info.LMC()-1)
			receiver.post(Event{Packet: &arrived})
		}
	})
}

// Process is the firmware's answer to an SMP that the kernel addresses to its own
// port. It returns nil for one that is not the firmware's to answer.
func (a *Adapter) Process(smp []byte) (reply []byte) {
	if len(smp) != mad.Size {
		return nil
	}
	m := mad.MAD(smp)
	if m.Method() != mad.Get && m.Method() != mad.Set || m.Attribute() == mad.AttrSMInfo {
		return nil
	}
	a.fabric.locked(func() {
		status, allowed := a.fabric.perform(a.port, &m)
		if allowed {
			m.Answer(status)
			reply = m[:]
		}
	})
	return reply
}

// receive hands the kernel a MAD as it is on the last link, before the host's own step along a directed route.
func (a *Adapter) receive(m *message) {
	arrived := m.MAD
	if arrived.Class() == mad.ClassDirectedRoute {
		arrived.SetHopPointer(arrived.HopCount())
		if arrived.Returning() {
			arrived.SetHopPointer(1)
		}
	}
	a.post(Event{Packet: &Datagram{
		LID: m.from.LID, PathBits: m.from.PathBits, SL: m.from.SL, PKeyIndex: m.from.PKeyIndex,
		SourceQP: m.from.QP, DestinationQP: m.from.QP, QKey: managementQKey, Payload: arrived[:],
	}})
}

func (a *Adapter) post(e Event) bool {
	select {
	case a.events <- e:
		return true
	default:
		return false
	}
}

func (p *port) status() PortStatus {
	status := PortStatus{
		NodeGUID: p.node.guid, GUID: p.agent.guid, Prefix: p.info.GIDPrefix(), LID: p.info.LID(), LMC: p.info.LMC(),
		ManagerLID: p.info.MasterSMLID(), ManagerSL: p.info.MasterSMSL(),
		State: p.state(), Physical: p.info.PortPhysicalState(), Reregistrations: p.agent.reregistrations,
	}
	copy(status.PKeys[:], p.keys())
	return status
}

// tellDriver reports the port's status to its driver and its guests, if that is news.
func (p *port) tellDriver() {
	if !p.hasAddress() {
		return
	}
	for _, guest := range p.agent.guests {
		if guest.watch != nil {
			guest.watch.tell(p.status())
		}
	}
	a := p.agent.adapter
	if a == nil {
		return
	}
	status := p.status()
	if status == a.told {
		return
	}
	posted := a.post(Event{Status: new(status)})
	if posted {
		a.told = status
	}
}
