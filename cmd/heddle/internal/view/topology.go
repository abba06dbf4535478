package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// Nodes shows a line for each node, switches first and then by description.
func (p *Page) Nodes(list *pb.ListNodesResponse) {
	p.row("GUID", "TYPE", "TIER", "LID", "ACTIVE", "DESCRIPTION")
	for _, n := range slices.SortedStableFunc(slices.Values(list.GetNodes()), func(a, b *pb.Node) int {
		return cmp.Or(cmp.Compare(b.GetType(), a.GetType()), cmp.Compare(a.GetDescription(), b.GetDescription()))
	}) {
		var lids []string
		active, ports := 0, 0
		for _, port := range n.GetPorts() {
			if port.GetLid() != 0 {
				lids = append(lids, fmt.Sprint(port.GetLid()))
			}
			if port.GetNumber() == 0 {
				continue
			}
			ports++
			if port.GetState() == pb.PortState_PORT_STATE_ACTIVE {
				active++
			}
		}
		state := fmt.Sprintf("%d/%d", active, ports)
		if n.GetLost() != nil {
			state = "lost"
		}
		p.row(n.GetGuid(), word(n.GetType(), "NODE_TYPE_"), known(n.GetTier(), ""), strings.Join(lids, ","), state, cmp.Or(n.GetName(), n.GetDescription()))
	}
}

// Host shows each adapter of a host.
func (p *Page) Host(list *pb.ListNodesResponse) {
	for i, n := range list.GetNodes() {
		if i > 0 {
			p.row()
		}
		p.Node(n)
	}
}

// Node shows one node, and its ports.
func (p *Page) Node(n *pb.Node) {
	p.field("Description", "%s", n.GetDescription())
	p.field("Type", "%s", word(n.GetType(), "NODE_TYPE_"))
	p.field("GUID", "%s", n.GetGuid())
	if n.GetLost() != nil {
		p.lostNode(n)
		return
	}
	if n.GetTier() != 0 {
		p.field("Tier", "%d", n.GetTier())
	}
	p.field("System", "%s", n.GetSystemGuid())
	p.field("Model", "vendor 0x%06x, device %d", n.GetVendorId(), n.GetDeviceId())
	p.row()
	p.row("PORT", "STATE", "LID", "GUID", "LINK", "MTU", "VLS", "PEER")
	for _, port := range n.GetPorts() {
		peer := port.GetPeer().GetName()
		if last := port.GetLastPeer(); last != nil {
			peer = "(lost: " + last.GetName() + ")"
		}
		p.row(port.GetNumber(), word(port.GetState(), "PORT_STATE_"), known(port.GetLid(), ""), port.GetGuid(),
			signalling(port), known(port.GetMtu(), ""), known(port.GetVirtualLanes(), ""), peer)
	}
}

func (p *Page) lostNode(n *pb.Node) {
	p.field("Lost", "%s", span(n.GetLost()))
	p.row()
	p.row("PORT", "GUID", "LAST SEEN ON")
	for _, port := range n.GetPorts() {
		if last := port.GetLastPeer(); last != nil {
			p.row(port.GetNumber(), port.GetGuid(), last.GetName())
		}
	}
}

func span(l *pb.Loss) string {
	return fmt.Sprintf("last seen %s, missed %s", clock(l.GetLastSeenTime()), clock(l.GetMissedTime()))
}

// Forgotten shows what is no longer expected.
func (p *Page) Forgotten(f *pb.ForgetResponse) {
	p.field("Forgotten", "%s, %s, %s", english.Plural(int(f.GetNodeCount()), "node", ""),
		english.Plural(int(f.GetLinkCount()), "link", ""), english.Plural(int(f.GetFindingCount()), "finding", ""))
}

// Links shows a line for each link.
func (p *Page) Links(list *pb.ListLinksResponse) {
	p.row("PORT", "PEER", "STATE", "LINK", "RATE", "MTU", "VLS")
	for _, l := range list.GetLinks() {
		if l.GetLost() != nil {
			p.row(l.GetA().GetName(), l.GetB().GetName(), "down", "-", "-", "-", "- ("+span(l.GetLost())+")")
			continue
		}
		p.row(l.GetA().GetName(), l.GetB().GetName(), word(l.GetState(), "PORT_STATE_"), signalling(l),
			known(l.GetRate(), " Gb/s"), known(l.GetMtu(), ""), known(l.GetVirtualLanes(), ""))
	}
}

type link interface {
	GetWidth() uint32
	GetSpeed() string
}

func signalling(l link) string { return known(l.GetWidth(), "x ") + l.GetSpeed() }

// Table shows a switch's forwarding table, with the port that holds each LID.
func (p *Page) Table(t *fabric.Topology, sw *fabric.Node, table *routing.Table) {
	p.row(fmt.Sprintf("%s (%v), LIDs up to %d", sw.Name(), sw.GUID, table.Top()))
	p.row("LID", "PORT", "DESTINATION")
	for lid, port := range table.Entries() {
		destination := ""
		if e, ok := t.ByLID(lid); ok {
			destination = e.String()
		}
		p.row(lid, port, destination)
	}
	p.row()
}

// Trace shows a path hop by hop, and whether it arrives.
func (p *Page) Trace(t *pb.TraceResponse) {
	p.row("HOP", "NODE", "GUID", "IN", "OUT", "RATE", "MTU")
	for hop, r := range t.GetRecords() {
		p.row(hop, r.GetNodeName(), r.GetNodeGuid(), known(r.GetEntryPort(), ""), known(r.GetExitPort(), ""), known(r.GetRate(), " Gb/s"), known(r.GetMtu(), ""))
	}
	p.row()
	ends := fmt.Sprintf("%s (LID %d) to %s (LID %d)", t.GetSource().GetName(), t.GetSourceLid(), t.GetDestination().GetName(), t.GetDestinationLid())
	switch {
	case !t.GetReachable():
		p.field("Unreachable", "%s: %s", ends, t.GetReason())
	case t.GetMtu() == 0:
		p.field("Reachable", "%s", ends)
	default:
		p.field("Reachable", "%s, MTU %d, %v Gb/s", ends, t.GetMtu(), t.GetRate())
	}
	for _, rail := range t.GetOtherRails() {
		p.row()
		p.Trace(rail)
	}
}
