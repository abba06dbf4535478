package engine

import (
	"context"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/discovery"
	"github.com/heddle-sm/heddle/fabric/internal/election"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// An observer keeps one term's model in line with the fabric, and learns from it who is master.
type observer struct {
	subnet    *subnet.Subnet
	explorer  *discovery.Explorer
	elector   *election.Elector
	schedule  schedule
	sightings sightings

	master    bool // as of the last election
	stalled   bool // the last discovery
	surveyed  bool
	knowsLFTs bool // they have all been read once
}

// A scope says whose tables one sweep reads.
type scope struct {
	heavy   bool           // it reads everything
	audited []*subnet.Node // if not
	done    bool
}

func newObserver(model *subnet.Subnet, elector *election.Elector, settings *Settings) *observer {
	return &observer{
		subnet: model, explorer: discovery.New(model, wire.Client{}), elector: elector, sightings: sightings{},
		schedule: newSchedule(settings),
	}
}

func (o *observer) discover(term context.Context, client wire.Client) error {
	o.explorer.Client = client
	o.allowSets(term)
	before := client.Conn.Counts().Timeouts
	err := o.explorer.Run(term)
	o.stalled = client.Conn.Counts().Timeouts > before
	return err
}

// allowSets lets the explorer's client write only if the manager is master.
func (o *observer) allowSets(term context.Context) {
	o.explorer.Client.Term = nil
	if o.master {
		o.explorer.Client.Term = term
	}
}

// isLinked reports whether the manager's own port leads anywhere.
func (o *observer) isLinked() bool {
	return o.subnet.Local.Node.Switch != nil || o.subnet.Local.Peer != nil
}

// elect settles mastership with the managers that discovery found, before any of
// what it found is written to.
func (o *observer) elect(term context.Context) (decided bool, err error) {
	local := o.subnet.Local
	survey := election.Survey{
		Name: local.Node.Name(), LID: local.Info().Settings.LID,
		Connected: o.isLinked() || o.master && local.Trouble != nil && local.Trouble.Kind != fabric.SilentNode,
		Foreign:   o.elector.Role() == fabric.Discovering && o.followsAnother(),
		First:     !o.surveyed, Stalled: o.stalled, Hidden: o.subnet.CountHidden(), MayHide: o.mayHide,
	}
	mayShare := o.elector.Role() == fabric.Observer // which claims no port, so an SM on its own is another
	for _, p := range o.subnet.Managers() {
		if (p != local || mayShare) && o.subnet.Answers(p) {
			survey.Contacts = append(survey.Contacts, o.contact(p))
		}
	}
	o.surveyed = true
	o.master, err = o.elector.Meet(term, survey)
	o.master = o.master && err == nil
	o.allowSets(term)
	if err != nil || o.elector.Role() != fabric.Discovering {
		return err == nil, err
	}
	for _, c := range survey.Contacts {
		o.explorer.Describe(o.subnet.ByPortGUID(c.GUID)) // next time, in case the manager has exited
	}
	return false, nil
}

// followsAnother reports whether any port was last configured by another SM.
func (o *observer) followsAnother() bool {
	own := o.subnet.Local.Info().Settings.LID
	for p := range o.subnet.Addressable() {
		if sm := p.Info().Settings.SMLID; sm.IsUnicast() && sm != own {
			return true
		}
	}
	return false
}

func (o *observer) contact(p *subnet.Port) election.Contact {
	c := election.Contact{GUID: p.GUID, Name: p.Node.Name(), Port: p.ID(), LID: p.Info().Settings.LID, To: o.subnet.Target(p)}
	c.To.Key, c.To.Pace = nil, nil // they are the sweep's
	if p.Peer != nil {
		c.Peer = p.Peer.ID()
	}
	return c
}

// mayHide is false where the fabric shows that a manager is gone: its port answers without IsSM, or its link is not Active.
func (o *observer) mayHide(c election.Contact) bool {
	if p := o.subnet.ByPortGUID(c.GUID); p != nil && o.subnet.Reachable(p) {
		return !o.subnet.Answers(p)
	}
	silentAndActive := func(p *subnet.Port) bool {
		return p.State() == fabric.Active && p.Trouble != nil && p.Trouble.Kind == fabric.SilentNode
	}
	if facing := o.subnet.Port(c.Peer); facing != nil {
		return silentAndActive(facing)
	}
	return slices.ContainsFunc(o.subnet.Troubled(), func(p *subnet.Port) bool { return p.Peer == nil && silentAndActive(p) })
}

// readTables learns what the switches hold: to adopt it, to audit it, or, beside
// another master, to answer for it.
func (o *observer) readTables(term context.Context, scope *scope) ([]subnet.Failure, error) {
	switches := scope.audited
	switch {
	case scope.done:
		switches = nil
	case scope.heavy || !o.knowsLFTs:
		switches = o.subnet.Switches()
	}
	switches = o.subnet.Answering(switches)
	scope.done, o.knowsLFTs = true, true
	var reading discovery.Reading
	if !o.master {
		return nil, o.explorer.ReadLFTs(term, switches, &reading)
	}
	due := o.subnet.Answering(o.withUnknownLFTs(switches))
	if err := o.explorer.ReadLFTs(term, due, &reading); err != nil {
		return nil, err
	}
	if err := o.explorer.ReadAdaptiveRouting(term, due); err != nil {
		return nil, err
	}
	if err := o.explorer.AuditPKeys(term, switches, &reading); err != nil {
		return nil, err
	}
	if err := o.explorer.AuditMFTs(term, switches, &reading); err != nil {
		return nil, err
	}
	for _, item := range reading.Altered {
		o.noteTampering(item)
	}
	return reading.Failures, o.explorer.ReadMFTs(term)
}

// withUnknownLFTs adds the switches that forward by entries which a master has not
// seen, after a read or a write that failed. Writing round a guess could close a loop.
func (o *observer) withUnknownLFTs(switches []*subnet.Node) []*subnet.Node {
	all := slices.Clip(switches)
	if len(all) == len(o.subnet.Switches()) && slices.Equal(all, o.subnet.Switches()) {
		return all
	}
	for _, n := range o.subnet.Switches() {
		if unknown := n.Switch.LFT() == nil || len(n.Switch.UnknownBlocks()) > 0; unknown && !slices.Contains(switches, n) {
			all = append(all, n)
		}
	}
	return all
}

func (o *observer) noteTampering(item fabric.Item) {
	switch p := o.subnet.Port(item.Port); item.Kind {
	case fabric.ItemPKeys:
		o.sightings.add(fabric.TablesTampered, item.Port, "something else changed the P_Keys of %s; they have been written again", p.Name())
	case fabric.ItemMFT:
		o.sightings.add(fabric.TablesTampered, item.Port, "something else changed the multicast table of %s; it has been written again", p.Node.Name())
	default:
		o.sightings.add(fabric.TablesTampered, item.Port, "something else changed the forwarding table of %s; it has been written again", p.Node.Name())
	}
}
