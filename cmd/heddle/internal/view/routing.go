package view

import (
	"cmp"
	"fmt"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/routing"
)

// RoutingReport shows the verdict, the balance, and then the faults.
func (p *Page) RoutingReport(r *pb.RoutingReport) {
	if r.GetSound() {
		p.field("Verdict", "sound: every route arrives, with no credit loop")
	} else {
		p.field("Verdict", "not sound: %s", r.GetReason())
	}
	if r.GetRoutingEngine() != "" {
		p.field("Engine", "%s", withReason(r.GetRoutingEngine(), r.GetRoutingReason()))
	}
	p.field("Size", "%d switches, %d end ports", r.GetSwitches(), r.GetEndPorts())
	if r.GetMaxLinkLoad() > 0 {
		p.field("Link load", "at most %d routes (%s), mean %.1f", r.GetMaxLinkLoad(), r.GetBusiestLink().GetName(), r.GetMeanLinkLoad())
		p.field("Hops", "at most %d between switches, mean %.2f", r.GetMaxHops(), r.GetMeanHops())
	}
	if r.GetShiftCongestion() > 0 {
		p.field("Shift congestion", "%d", r.GetShiftCongestion())
		p.field("Random bandwidth", "%.3f of a link", r.GetRandomBandwidth())
	}
	switch fresh := r.GetFresh(); {
	case fresh == nil:
	case fresh.GetRoutesMoved() == 0:
		p.field("Fresh tables", "would move no entry")
	default:
		p.field("Fresh tables", "would move %d entries, for a link load of %d and a bandwidth of %.3f: see `heddle reroute`",
			fresh.GetRoutesMoved(), fresh.GetAfter().GetMaxLinkLoad(), fresh.GetAfter().GetRandomBandwidth())
	}
	if len(r.GetBrokenRoutes()) > 0 {
		p.row()
		p.row("BROKEN FROM", "TO LID", "AT", "CAUSE")
	}
	for _, b := range r.GetBrokenRoutes() {
		p.row(b.GetSwitchName(), b.GetLid(), strings.TrimSuffix(b.GetFault().GetName(), "/0"), b.GetCause())
	}
	if len(r.GetCreditLoop()) > 0 {
		p.row()
		p.row("CREDIT LOOP: each link waits for the next, and the last for the first")
	}
	for _, l := range r.GetCreditLoop() {
		p.row(l.GetName(), l.GetNodeGuid())
	}
}

// SwitchRouting shows a switch's path counts, and then its hop counts.
func (p *Page) SwitchRouting(r *pb.SwitchRouting) {
	p.row(withReason(r.GetSwitchName(), r.GetSwitchGuid()))
	p.row("PORT", "PATHS", "PEER")
	for _, c := range r.GetPathCounts() {
		p.row(c.GetPort(), c.GetPaths(), c.GetPeer().GetName())
	}
	p.row()
	p.row("TO SWITCH", "LID", "HOPS", "PORT:HOPS")
	for _, h := range r.GetHopCounts() {
		var byPort []string
		for port, hops := range h.GetHopsByPort() {
			if hops != uint32(routing.Unreachable) {
				byPort = append(byPort, fmt.Sprintf("%d:%d", port, hops))
			}
		}
		least := ""
		if h.GetHops() != uint32(routing.Unreachable) {
			least = fmt.Sprint(h.GetHops())
		}
		p.row(h.GetSwitchName(), h.GetLid(), least, strings.Join(byPort, " "))
	}
}

// Hostfile lists each host once, in order, as mpirun and srun read them.
func (p *Page) Hostfile(order *pb.HostOrder) {
	listed := map[string]bool{"": true} // the empty slots
	for _, slot := range order.GetSlots() {
		host := cmp.Or(files.SchedulerHost(slot.GetDescription()), slot.GetPortGuid())
		if !listed[host] {
			listed[host] = true
			p.row(host)
		}
	}
}

// HostSlots lists every slot, the empty ones too, as OpenSM's ftree engine does.
func (p *Page) HostSlots(order *pb.HostOrder) {
	for _, slot := range order.GetSlots() {
		if slot.GetPortGuid() == "" {
			fmt.Fprintln(p.out, "0xFFFF\tDUMMY")
		} else {
			fmt.Fprintf(p.out, "0x%04x\t%s\n", slot.GetLid(), fabric.Printable(slot.GetDescription()))
		}
	}
}

// Reroute shows what a reroute did, or would do.
func (p *Page) Reroute(r *pb.RerouteResponse) {
	if !r.GetApplied() {
		p.Preview(r.GetPreview())
		return
	}
	p.field("Rerouted", "the switches hold the new tables in generation %d", r.GetPreview().GetGeneration())
	p.routeChanges(r.GetPreview())
}
