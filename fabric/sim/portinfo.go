package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

// subject returns the port that the modifier names, or nil. On an end node, 0
// means the one that the request came in by.
func (r request) subject() *port {
	number := r.modifier &^ mad.ExtendedSpeeds
	if number == 0 && !r.at.node.isSwitch() {
		return r.at
	}
	return r.at.node.port(number)
}

func (f *Fabric) portInfo(r request) (status mad.Status) {
	p, reply := r.subject(), (*mad.PortInfo)(r.data)
	if p == nil {
		return mad.StatusInvalidValue
	}
	foreign := p.agent != r.at.agent // another port of the CA, with a key of its own
	switch {
	case r.set && foreign:
		status = f.invalid(p, "a Set that came in by port %d", r.at.number)
	case r.set:
		status = f.setPortInfo(p, reply)
	}
	*reply = p.info
	reply.SetLocalPortNum(r.at.number)
	p.showHabits(reply)
	if foreign {
		reply.SetMKey(0)
	}
	if r.modifier&mad.ExtendedSpeeds == 0 {
		reply.SetLinkSpeedExtActive(0)
		reply.SetLinkSpeedExtActive2(0)
	}
	return status
}

// setPortInfo applies all of a Set, or none of it.
func (f *Fabric) setPortInfo(p *port, asked *mad.PortInfo) mad.Status {
	if field, value := p.invalidField(asked); field != "" {
		return f.invalid(p, "%s %d in a PortInfo Set", field, value)
	}
	state := fabric.PortState(asked.PortState())
	changes := p.changedBy(asked)
	if !p.canEnter(state) || p.node.habits.Refuses.has(changes) {
		return mad.StatusInvalidValue
	}
	if p.isActive() && state != fabric.Down && (changes.has(OperationalVLs) || asked.NeighborMTU() != p.info.NeighborMTU()) {
		_ = f.violation(p, "another MTU or other VLs on an Active link: codes %d and %d, with physical state %d", asked.NeighborMTU(), asked.OperationalVLs(), asked.PortPhysicalState())
	}
	p.dropIgnored(asked)
	if p.hasAddress() {
		p.setAddress(asked)
	}
	if asked.ClientReregister() {
		p.agent.reregistrations++
		f.counts.Reregistrations++
	}
	if p.isBasePort0() {
		return 0
	}
	if state == 0 || !p.node.habits.TakesStateAlone {
		p.setLinkParameters(asked)
		p.setLimits(asked)
	}
	switch physical := asked.PortPhysicalState(); {
	case p.number == 0 && state == fabric.Down:
		p.showUp(p.best)
	case p.number != 0 && (state == fabric.Down || physical != 0):
		if physical != 0 {
			p.disabled = physical == mad.PhysDisabled
		}
		changed := p.retrain()
		if changed { // a switch does not report what its SM asked for
			f.linkChanged(p.peer)
		}
	case state != 0:
		p.info.SetPortState(uint8(state))
	}
	return 0
}

// invalidField names a field that holds what the port could never accept.
func (p *port) invalidField(asked *mad.PortInfo) (name string, value int) {
	state, lid := fabric.PortState(asked.PortState()), asked.LID()
	switch {
	case state == fabric.Init || state > fabric.Active || state != 0 && p.isBasePort0():
		return "PortState", int(state)
	case asked.PortPhysicalState() > mad.PhysDisabled:
		return "PortPhysicalState", int(asked.PortPhysicalState())
	case p.hasAddress() && (fabric.LID(lid) > routing.MaxUnicastLID || lid%(1<<asked.LMC()) != 0):
		return "LID", int(lid)
	case p.hasAddress() && fabric.LID(asked.MasterSMLID()) > routing.MaxUnicastLID:
		return "MasterSMLID", int(asked.MasterSMLID())
	case asked.ClientReregister() && p.capabilities()&mad.CapClientReregister == 0:
		return "ClientReregister", 1
	case p.isBasePort0() && asked.LMC() != 0:
		return "LMC", int(asked.LMC())
	case p.isBasePort0():
	case asked.NeighborMTU() == 0 || asked.NeighborMTU() > p.info.MTUCap():
		return "NeighborMTU", int(asked.NeighborMTU())
	case asked.OperationalVLs() > p.info.VLCap():
		return "OperationalVLs", int(asked.OperationalVLs())
	}
	return "", 0
}

func (p *port) canEnter(state fabric.PortState) bool {
	switch state {
	case fabric.Down:
		return p.state() != fabric.Down
	case fabric.Armed:
		return p.state() == fabric.Init
	case fabric.Active:
		return p.state() == fabric.Armed && (p.number == 0 || p.peer.state() >= fabric.Armed)
	}
	return true
}

func (p *port) setAddress(asked *mad.PortInfo) {
	p.info.SetMKey(asked.MKey())
	p.info.SetMKeyLeasePeriod(asked.MKeyLeasePeriod())
	p.info.SetMKeyProtectBits(asked.MKeyProtectBits())
	p.info.SetMKeyViolations(asked.MKeyViolations())
	p.info.SetPKeyViolations(asked.PKeyViolations())
	p.info.SetGIDPrefix(asked.GIDPrefix())
	p.info.SetLID(asked.LID())
	p.info.SetLMC(asked.LMC())
	p.info.SetMasterSMLID(asked.MasterSMLID())
	p.info.SetMasterSMSL(asked.MasterSMSL())
	p.info.SetSubnetTimeOut(asked.SubnetTimeOut())
}

func (p *port) setLinkParameters(asked *mad.PortInfo) {
	p.info.SetNeighborMTU(asked.NeighborMTU())
	if asked.OperationalVLs() != 0 {
		p.info.SetOperationalVLs(asked.OperationalVLs())
	}
	p.info.SetVLHighLimit(asked.VLHighLimit())
	p.info.SetVLStallCount(asked.VLStallCount())
	p.info.SetHOQLife(asked.HOQLife())
	p.info.SetLocalPhyErrors(asked.LocalPhyErrors())
	p.info.SetOverrunErrors(asked.OverrunErrors())
	if !p.hasAddress() {
		p.info.SetPartitionEnforcementInbound(asked.PartitionEnforcementInbound())
		p.info.SetPartitionEnforcementOutbound(asked.PartitionEnforcementOutbound())
	}
}
