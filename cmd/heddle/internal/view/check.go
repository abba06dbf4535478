package view

import (
	"fmt"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// shownItems is how many places a finding lists.
const shownItems = 20

// Check shows the subjects, the findings and what was not checked, and ends with the verdict.
func (p *Page) Check(c *pb.Check) {
	p.row("SUBJECT", "RESULT", "SCOPE")
	for _, s := range c.GetSubjects() {
		p.row(s.GetName(), word(s.GetOutcome(), "CHECK_OUTCOME_"), s.GetScope())
	}
	p.row()
	for i, f := range c.GetFindings() {
		p.row(fmt.Sprintf("[%d] %s (%s, %s)", i+1, f.GetMessage(), word(f.GetSeverity(), "SEVERITY_"), f.GetKind()))
		items := f.GetItems()[:min(len(f.GetItems()), shownItems)]
		for _, item := range items {
			p.row("      " + item.GetMessage())
		}
		if more := int(f.GetItemCount()) - len(items); more > 0 {
			p.row(fmt.Sprintf("      and %d more, which -o csv lists", more))
		}
		p.row("    What to do: " + f.GetAdvice())
		p.row()
	}
	for _, s := range c.GetSubjects() {
		for _, gap := range s.GetGaps() {
			p.row("Not checked (" + s.GetName() + "): " + gap)
		}
	}
	p.row("Verdict: " + word(c.GetVerdict(), "CHECK_VERDICT_") + ". " + c.GetSummary())
}
