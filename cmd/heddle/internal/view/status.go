package view

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// Status shows how the SM stands, and then its problems.
func (p *Page) Status(s *pb.Status) {
	p.field("Role", "%s", withReason(word(s.GetRole(), "ROLE_"), s.GetRoleReason()))
	p.field("Manager", "%s", manager(s.GetSelf()))
	for _, m := range s.GetOtherManagers() {
		p.field("Other manager", "%s, %s", manager(m), word(m.GetRole(), "ROLE_"))
	}
	if s.GetRole() == pb.Role_ROLE_MASTER {
		p.field("Fabric", "%s", map[bool]string{true: "up", false: "not up"}[s.GetUp()])
	}
	if f := s.GetSummary(); f != nil {
		p.field("Generation", "%d, made %s", s.GetGeneration(), clock(s.GetSnapshotTime()))
		p.field("Size", "%d switches, %d adapters, %d routers, %d cables", f.GetSwitches(), f.GetAdapters(), f.GetRouters(), f.GetLinks())
		p.field("Smallest", "MTU %d bytes, rate %v Gb/s, %d virtual lanes", f.GetMinMtu(), f.GetMinRate(), f.GetMinVirtualLanes())
		p.field("Routing", "%s", withReason(s.GetRoutingEngine(), s.GetRoutingReason()))
	}
	if last := s.GetLastSweep(); last != nil {
		p.field("Last sweep", "%s, %s: %v, %d packets, %d blocks written",
			clock(last.GetStartTime()), last.GetCause(), elapsed(last.GetDuration()), last.GetPackets().GetSent(), last.GetBlocksWritten())
	}
	if now := s.GetProgress(); now != nil {
		p.field("Sweeping", "%s, %d of %d packets", now.GetPhase(), now.GetDone(), now.GetTotal())
	}
	p.field("Problems", "%s", cmp.Or(known(len(s.GetProblems()), ""), "none"))
	if len(s.GetProblems()) > 0 {
		p.row()
		p.row("SINCE", "SEVERITY", "PROBLEM", "MESSAGE")
	}
	for _, problem := range s.GetProblems() {
		p.row(clock(problem.GetStartTime()), word(problem.GetSeverity(), "SEVERITY_"), problem.GetKind(), problem.GetMessage())
	}
}

func manager(m *pb.Manager) string {
	return fmt.Sprintf("%s, priority %d", withReason(m.GetName(), m.GetGuid()), m.GetPriority())
}

func withReason(what, why string) string {
	if why == "" {
		return what
	}
	return what + " (" + why + ")"
}

// Sweep shows what a sweep cost.
func (p *Page) Sweep(s *pb.Sweep) {
	p.field("Generation", "%d", s.GetGeneration())
	p.field("Duration", "%v", elapsed(s.GetDuration()))
	for _, phase := range s.GetPhases() {
		p.field("  "+phase.GetName(), "%v", elapsed(phase.GetDuration()))
	}
	p.field("Packets", "%d sent, %d timed out", s.GetPackets().GetSent(), s.GetPackets().GetTimeouts())
	p.field("Blocks written", "%d", s.GetBlocksWritten())
}

// Snapshots shows the generations that are kept.
func (p *Page) Snapshots(list *pb.ListSnapshotsResponse) {
	p.row("GENERATION", "TIME", "NODES", "SWITCHES", "CABLES", "PROBLEMS", "SIZE", "CAUSE")
	for _, s := range list.GetSnapshots() {
		p.row(s.GetGeneration(), clock(s.GetCreateTime()), s.GetNodeCount(), s.GetSwitchCount(), s.GetLinkCount(),
			s.GetProblemCount(), humanize.IBytes(s.GetSizeBytes()), s.GetCause())
	}
}

// Events come one at a time when they are followed, so their columns have fixed widths.
const eventColumns = "%-8v  %-19s  %-19s  %s"

// Events shows a heading, and the events under it.
func (p *Page) Events(list *pb.ListEventsResponse) {
	p.row(fmt.Sprintf(eventColumns, "SEQUENCE", "TIME", "KIND", "MESSAGE"))
	for _, e := range list.GetEvents() {
		p.Event(e)
	}
}

// Event shows one more line of Events.
func (p *Page) Event(e *pb.Event) {
	p.row(fmt.Sprintf(eventColumns, e.GetSequence(), clock(e.GetCreateTime()), e.GetKind(), e.GetMessage()))
}
