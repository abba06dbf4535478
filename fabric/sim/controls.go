package sim

import (
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

func (f *Fabric) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// externalPort returns a port that can take a cable: any but port 0.
func (f *Fabric) externalPort(id fabric.PortID) *port {
	if id.Number == 0 {
		panic(fmt.Sprintf("sim: %v takes no cable", id))
	}
	return f.port(id)
}

// Unplug pulls the cable out of a port, if it has one.
func (f *Fabric) Unplug(id fabric.PortID) { f.locked(func() { f.cut(f.externalPort(id)) }) }

// Replug puts back the cable that a port last had, if both its ends are free.
func (f *Fabric) Replug(id fabric.PortID) {
	f.locked(func() {
		if p := f.externalPort(id); p.peer == nil && p.formerPeer != nil && p.formerPeer.peer == nil {
			p.formerPeer.cable = p.cable
			f.join(p, p.formerPeer)
		}
	})
}

// Plug joins two ports by a new cable, in place of any that they have.
func (f *Fabric) Plug(a, b fabric.PortID) {
	f.locked(func() {
		x, y := f.externalPort(a), f.externalPort(b)
		if x == y {
			panic(fmt.Sprintf("sim: %v cannot be cabled to itself", a))
		}
		f.cut(x)
		f.cut(y)
		x.cable, y.cable = link{}, link{}
		f.join(x, y)
	})
}

// Retrain bounces a link, which comes back no faster and no wider than this. Zero
// lifts a limit. What the ports support does not change.
func (f *Fabric) Retrain(id fabric.PortID, speed fabric.Speed, width uint8) {
	f.locked(func() {
		if p := f.externalPort(id); p.peer != nil {
			p.cable, p.peer.cable = link{speed, width}, link{speed, width}
			f.bounce(p)
		}
	})
}

// PowerOff takes a node's links down, and its device away from any transport on it.
func (f *Fabric) PowerOff(guid fabric.GUID) {
	f.locked(func() {
		n := f.node(guid)
		n.off = true
		f.evict(func(c *client) bool { return c.agent.port.node == n }, n.spec.Name()+" lost power")
		f.traps = slices.DeleteFunc(f.traps, func(t *trap) bool { return t.agent.port.node == n })
		f.bounceAll(n)
	})
}

// PowerOn starts a node that was off. It has no LID, no tables and no key.
func (f *Fabric) PowerOn(guid fabric.GUID) {
	f.locked(func() {
		if n := f.node(guid); n.off {
			n.off = false
			n.reset()
			f.bounceAll(n)
		}
	})
}

// bounceAll changes every link before any neighbour reacts, so that no trap
// slips through a node that is already off.
func (f *Fabric) bounceAll(n *node) {
	var changed []*port
	for i := 1; i < len(n.ports); i++ {
		p := &n.ports[i]
		bounced := p.retrain()
		if bounced {
			changed = append(changed, p, p.peer)
		}
	}
	for _, p := range changed {
		f.linkChanged(p)
	}
}

// Add powers up a new node with no cables, and takes ownership of spec.
func (f *Fabric) Add(spec *fabric.Node) {
	f.locked(func() {
		if spec.GUID == 0 || f.nodes[spec.GUID] != nil || len(spec.Ports) < 2 || len(spec.Ports) > fabric.MaxPorts+1 {
			panic(fmt.Sprintf("sim: %s needs a GUID of its own, and 1 to %d ports", spec.Name(), fabric.MaxPorts))
		}
		f.nodes[spec.GUID] = newNode(spec, f.omniPath)
	})
}

// SetGUID makes a node answer with another GUID. If that is another node's, it
// takes that node's port GUIDs too, and is its clone. The controls go on naming
// it by its original GUID, which also restores it.
func (f *Fabric) SetGUID(guid, shown fabric.GUID) {
	f.locked(func() {
		n, model := f.node(guid), &fabric.Node{GUID: shown}
		if other := f.nodes[shown]; other != nil {
			model = other.spec
		}
		n.guid = shown
		for i := range n.ports {
			if p := &n.ports[i]; p.hasAddress() {
				p.agent.guid = portGUID(model, i)
			}
		}
	})
}

// Describe changes a node's description, which it announces by trap 144.
func (f *Fabric) Describe(guid fabric.GUID, text string) {
	f.locked(func() {
		n := f.node(guid)
		n.description = text
		f.raiseFromEachPort(n, mad.TrapLocalChange, mad.ChangedDescription)
	})
}

// Storm sends count traps that report no real change: 128 from a switch, and 144
// from each port of another node.
func (f *Fabric) Storm(guid fabric.GUID, count int) {
	f.locked(func() {
		n, number := f.node(guid), uint16(mad.TrapLocalChange)
		if n.isSwitch() {
			number = mad.TrapLinkStateChange
		}
		for range count {
			f.raiseFromEachPort(n, number, 0)
		}
	})
}

func (f *Fabric) raiseFromEachPort(n *node, number, changes uint16) {
	for i := range n.ports {
		if p := &n.ports[i]; p.hasAddress() {
			f.raise(p.agent, number, changes)
		}
	}
}

// Silence hangs a node's management: it answers nothing, sends no trap and passes
// on no directed route. Its links stay up, and it still forwards by its table.
func (f *Fabric) Silence(guid fabric.GUID, on bool) { f.locked(func() { f.node(guid).silent = on }) }

// Garble makes a node answer with a valid header and random data, and apply no Set.
func (f *Fabric) Garble(guid fabric.GUID, on bool) { f.locked(func() { f.node(guid).garbled = on }) }

// Refuse makes a node answer Gets, and refuse every Set.
func (f *Fabric) Refuse(guid fabric.GUID, on bool) { f.locked(func() { f.node(guid).refusing = on }) }

// SetFaults replaces the faults of the whole fabric.
func (f *Fabric) SetFaults(faults Faults) { f.locked(func() { f.faults = faults }) }

// Tamper changes one entry of a switch's table, as another program would.
func (f *Fabric) Tamper(guid fabric.GUID, lid fabric.LID, exit uint8) {
	f.locked(func() {
		n := f.node(guid)
		n.lft.write(int(lid), []uint8{exit})
		n.lftChanged()
	})
}

// TamperPKeys replaces the P_Key table of any port, as another program would.
func (f *Fabric) TamperPKeys(id fabric.PortID, keys ...uint16) {
	f.locked(func() { f.port(id).pkeys = append([]uint16{}, keys...) })
}

// TamperEnforcement stops a switch's port from checking P_Keys.
func (f *Fabric) TamperEnforcement(id fabric.PortID) {
	f.locked(func() {
		f.port(id).info.SetPartitionEnforcementInbound(false)
		f.port(id).info.SetPartitionEnforcementOutbound(false)
	})
}

// TamperMulticast empties a switch's multicast table.
func (f *Fabric) TamperMulticast(guid fabric.GUID) { f.locked(func() { f.node(guid).mft = nil }) }

// TamperMulticastTop turns a switch's multicast table off, and leaves its entries.
func (f *Fabric) TamperMulticastTop(guid fabric.GUID) {
	f.locked(func() { f.node(guid).switchInfo.SetMulticastFDBTop(noMulticast) })
}

// RemoveDevice ends the transports on a port with ErrDeviceLost, and makes Open
// fail there. The port keeps its link and its settings.
func (f *Fabric) RemoveDevice(id fabric.PortID) {
	f.locked(func() {
		a := f.port(id).agent
		a.removed = true
		f.evict(func(c *client) bool { return c.agent == a }, "it was removed from its host")
	})
}

// RestoreDevice lets a port be opened again.
func (f *Fabric) RestoreDevice(id fabric.PortID) {
	f.locked(func() { f.port(id).agent.removed = false })
}

// TamperSMLID points a port at another manager, as that manager would.
func (f *Fabric) TamperSMLID(id fabric.PortID, lid fabric.LID) {
	f.locked(func() { f.port(id).agent.port.info.SetMasterSMLID(uint16(lid)) })
}
