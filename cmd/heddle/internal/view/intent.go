package view

import (
	"fmt"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// some joins the first few of a list.
func some(names []string) string {
	const shown = 4
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func memberName(m *pb.Member) string { return m.GetGuid() + m.GetHost() + m.GetSet() }

func membership(m *pb.Member) string {
	if m.GetFull() {
		return "full"
	}
	return "limited"
}

// Partitions draws one line for each.
func (p *Page) Partitions(list *pb.ListPartitionsResponse) {
	p.row("KEY", "NAME", "FROM FILE", "INDEX 0", "IPOIB", "MEMBERS")
	for _, partition := range list.GetPartitions() {
		var members []string
		for _, m := range partition.GetMembers() {
			members = append(members, strings.TrimSuffix(memberName(m)+"="+membership(m), "=full"))
		}
		p.row(partition.GetPkey(), partition.GetName(), yesNo(partition.GetFromFile()), yesNo(partition.GetIndex0()), yesNo(partition.GetIpoib()), some(members))
	}
}

// Partition draws one, with all its members.
func (p *Page) Partition(partition *pb.Partition) {
	p.Partitions(&pb.ListPartitionsResponse{Partitions: []*pb.Partition{partition}})
	p.row()
	p.row("MEMBER", "MEMBERSHIP")
	for _, m := range partition.GetMembers() {
		p.row(memberName(m), membership(m))
	}
}

// Drains draws one line for each.
func (p *Page) Drains(list *pb.ListDrainsResponse) {
	p.row("DRAINED", "PEER", "DISABLED", "FORCED", "SINCE", "UNTIL", "REASON")
	for _, d := range list.GetDrains() {
		var until string
		if d.GetExpireTime() != nil {
			until = clock(d.GetExpireTime())
		}
		p.row(d.GetPort().GetName(), d.GetPeer().GetName(), yesNo(d.GetDisable()), yesNo(d.GetForce()), clock(d.GetCreateTime()), until, d.GetReason())
	}
}

// ChangeResult says how far a change got, or what it would do.
func (p *Page) ChangeResult(r *pb.ChangeResult) {
	switch {
	case r.GetPreview() != nil:
		p.Preview(r.GetPreview())
	case r.GetApplied():
		p.field("Applied", "revision %d, which the fabric has confirmed in generation %d", r.GetRevision(), r.GetGeneration())
	case len(r.GetMissing()) == 1:
		p.field("Not confirmed", "revision %d is stored, and is not all in force", r.GetRevision())
	case r.GetReason() != "":
		p.field("Not confirmed", "%s", r.GetReason())
	default:
		p.field("Stored", "revision %d", r.GetRevision())
	}
	for _, item := range r.GetMissing() {
		p.field("Missing", "%s", item.GetReason())
	}
	for _, warning := range r.GetWarnings() {
		p.field("Warning", "%s", warning)
	}
}

// Preview draws a dry run.
func (p *Page) Preview(r *pb.Preview) {
	p.field("Dry run", "nothing was changed")
	if r.GetRefusal() != "" {
		p.field("Would be", "%s", r.GetRefusal())
	}
	if !r.GetSound() {
		p.field("Not sound", "%s", r.GetReason())
	}
	var hosts []string
	for _, host := range r.GetHostsCutOff() {
		hosts = append(hosts, host.GetName())
	}
	if len(hosts) > 0 {
		p.field("Hosts cut off", "%s", some(hosts))
	}
	p.field("Pairs cut off", "%d", r.GetPairsCutOff())
	if r.GetPortsRekeyed() > 0 || r.GetPairsConnected() > 0 {
		p.field("Pairs connected", "%d", r.GetPairsConnected())
		p.field("Hosts with other keys", "%d", r.GetPortsRekeyed())
	}
	p.routeChanges(r)
}

func (p *Page) routeChanges(r *pb.Preview) {
	before, after := r.GetBefore(), r.GetAfter()
	p.field("Routes moved", "%d, by %s", r.GetRoutesMoved(), r.GetRoutingEngine())
	p.field("Highest link load", "%d, then %d", before.GetMaxLinkLoad(), after.GetMaxLinkLoad())
	p.field("Shift congestion", "%d, then %d", before.GetShiftCongestion(), after.GetShiftCongestion())
	p.field("Random bandwidth", "%.3f, then %.3f", before.GetRandomBandwidth(), after.GetRandomBandwidth())
}
