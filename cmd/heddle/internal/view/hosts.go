package view

import (
	"cmp"
	"fmt"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// PathRecord draws what a host would be told.
func (p *Page) PathRecord(r *pb.PathRecord) {
	p.field("Source", "%s, LID %d", r.GetSourceGid(), r.GetSourceLid())
	p.field("Destination", "%s, LID %d", r.GetDestinationGid(), r.GetDestinationLid())
	p.field("P_Key", "%s", r.GetPkey())
	p.field("Service level", "%d", r.GetServiceLevel())
	p.field("MTU", "%d bytes", r.GetMtu())
	p.field("Rate", "%v Gb/s", r.GetRate())
	p.field("Reversible", "%s", yesNo(r.GetReversible()))
	if r.GetQosLevel() != "" {
		p.field("QoS level", "%s", r.GetQosLevel())
		p.field("QoS rule", "%s", cmp.Or(r.GetQosRule(), "none matches, so the default level holds"))
	}
	for _, rail := range r.GetOtherRails() {
		p.row()
		p.PathRecord(rail)
	}
}

func mlid(lid uint32) string { return fmt.Sprintf("%#04x", lid) }

// Groups draws the multicast groups, and the members of those that list them.
func (p *Page) Groups(list *pb.ListMulticastGroupsResponse) {
	p.row("MLID", "MGID", "P_KEY", "MTU", "RATE", "SL", "MEMBERS")
	for _, g := range list.GetGroups() {
		p.row(mlid(g.GetMlid()), g.GetMgid(), g.GetPkey(), g.GetMtu(), known(g.GetRate(), " Gb/s"), g.GetServiceLevel(), g.GetMemberCount())
		if len(g.GetMembers()) > 0 {
			p.row()
			p.row("MEMBER", "JOINED AS")
		}
		for _, m := range g.GetMembers() {
			p.row(m.GetPort().GetName(), m.GetJoinState())
		}
	}
}

// Mft draws a multicast forwarding table.
func (p *Page) Mft(table *pb.Mft) {
	p.row("MLID", "PORTS")
	for _, e := range table.GetEntries() {
		p.row(mlid(e.GetMlid()), strings.Trim(fmt.Sprint(e.GetPorts()), "[]"))
	}
}
