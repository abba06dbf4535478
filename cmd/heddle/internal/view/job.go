package view

import (
	"fmt"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// Job shows the findings, then what to do about each kind, and ends with the verdict.
func (p *Page) Job(r *pb.JobReport) {
	p.field("Time", "%s to %s", clock(r.GetSince()), clock(r.GetUntil()))
	p.field("Hosts", "%d, with %d ports", r.GetHostCount(), r.GetAdapterCount())
	p.field("Links used", "%d", r.GetLinkCount())
	p.row()
	if len(r.GetFindings()) > 0 {
		p.jobFindings(r)
	}
	for _, gap := range r.GetGaps() {
		p.row("Note: " + gap)
	}
	p.row("Verdict: " + r.GetSummary())
}

func (p *Page) jobFindings(r *pb.JobReport) {
	p.row("RANK", "SEVERITY", "KIND", "FINDING")
	for i, f := range r.GetFindings() {
		p.row(i+1, word(f.GetSeverity(), "SEVERITY_"), f.GetKind(), f.GetMessage())
	}
	if more := int(r.GetFindingCount()) - len(r.GetFindings()); more > 0 {
		p.row(fmt.Sprintf("and %d more", more))
	}
	p.row()
	advised := map[string]bool{}
	for _, f := range r.GetFindings() {
		if !advised[f.GetKind()] {
			p.field("For "+f.GetKind(), "%s", f.GetAdvice())
		}
		advised[f.GetKind()] = true
	}
	p.row()
}

// Crossings shows each direction of a link.
func (p *Page) Crossings(c *pb.Crossings) {
	for i, d := range c.GetDirections() {
		if i > 0 {
			p.row()
		}
		p.field("Link", "%s to %s", d.GetPort().GetName(), d.GetPeer().GetName())
		p.field("Routes", "%d", d.GetRouteCount())
		p.field("From", "%s", d.GetSources())
		p.field("To", "%s", d.GetDestinations())
	}
}
