package engine

import (
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/election"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// The stages that only read.

func (w *worker) newSweep() *sweep {
	s := &sweep{worker: w, strikes: map[*subnet.Port]int{}, restarted: map[fabric.PortID]bool{}, meter: newMeter(w.board, w.client.Mux)}
	s.writer.Subnet = w.subnet
	s.equip()
	return s
}

// equip gives the stages a client that can write only if the manager is master.
func (s *sweep) equip() {
	client := s.client
	if client.Progress = &s.meter.progress; s.master {
		client.Term = s.term
	}
	s.explorer.Client, s.writer.Client = client, client
}

func (s *sweep) discover() (outcome, error) { return proceed, s.explorer.Run(s.term) }

// elect settles mastership with the managers that discovery found, before any of
// what it found is written to.
func (s *sweep) elect() (_ outcome, err error) {
	local := s.subnet.Local
	survey := election.Survey{
		Name: local.Node.Name(), LID: fabric.LID(local.Info().LID()),
		Connected: local.Node.Switch != nil || local.Peer != nil || s.master && local.Trouble != nil && local.Trouble.Kind != fabric.SilentNode,
	}
	for _, p := range s.subnet.Managers() {
		if p != local {
			to := s.subnet.Target(p)
			to.Key = nil
			survey.Contacts = append(survey.Contacts, election.Contact{
				GUID: p.GUID, Name: p.Node.Name(), Port: p.ID(), LID: fabric.LID(p.Info().LID()), To: to,
			})
		}
	}
	if s.master, err = s.elector.Meet(s.term, survey); err != nil {
		return halt, err
	}
	s.equip()
	s.agenda.setLending(s.master)
	if s.elector.Role() != fabric.Discovering {
		return proceed, nil
	}
	for _, c := range survey.Contacts {
		s.explorer.Describe(s.subnet.ByPortGUID(c.GUID)) // next time, in case the manager has exited
	}
	return halt, nil
}

// readTables learns what the switches hold: to adopt it, to audit it, or, beside
// another master, to answer for it.
func (s *sweep) readTables() (outcome, error) {
	switches := s.audited
	switch {
	case s.tablesRead:
		switches = nil
	case s.full || !s.adopted:
		switches = s.subnet.Switches()
	}
	differing, err := s.writer.ReadTables(s.term, s.withUnknownTables(switches))
	if s.tablesRead, s.adopted = true, true; !s.master {
		s.writer.Failures = nil
		return halt, err
	}
	for _, n := range differing {
		s.notes.add(fabric.TablesTampered, n.Ports[0].ID(), "something else changed the forwarding table of %s; it has been written again", n.Name())
	}
	if err == nil && len(switches) > 0 {
		err = s.auditKeysAndTrees(switches)
	}
	return s.wrote(err)
}

// withUnknownTables adds the switches that forward by entries which a master has not
// seen, after a read or a write that failed. Writing round a guess could close a loop.
func (s *sweep) withUnknownTables(switches []*subnet.Node) []*subnet.Node {
	all := slices.Clip(switches)
	for _, n := range s.subnet.Switches() {
		if unknown := n.Switch.Table == nil || len(n.Switch.Unknown) > 0; unknown && s.master && !slices.Contains(switches, n) {
			all = append(all, n)
		}
	}
	return all
}

// auditKeysAndTrees reads the switches' other tables back. The stages that write them do the repair.
func (s *sweep) auditKeysAndTrees(switches []*subnet.Node) error {
	if policy := s.enforcement.policy; policy != nil && !policy.IsOpen() {
		ports, err := s.writer.AuditPKeys(s.term, switches)
		if err != nil {
			return err
		}
		for _, p := range ports {
			s.notes.add(fabric.TablesTampered, p.ID(), "something else changed the P_Keys of %s; they have been written again", p.Name())
		}
	}
	differing, err := s.writer.AuditMulticast(s.term, switches)
	for _, n := range differing {
		s.groups.written = false
		s.notes.add(fabric.TablesTampered, n.Ports[0].ID(), "something else changed the multicast table of %s; it has been written again", n.Name())
	}
	return err
}
