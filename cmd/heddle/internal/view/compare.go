package view

import (
	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/store"
)

// Diff draws how one generation became another.
func (p *Page) Diff(d *pb.DiffSnapshotsResponse) {
	p.field("From", "generation %d, made %s", d.GetFromGeneration(), clock(d.GetFromCreateTime()))
	p.field("To", "generation %d, made %s", d.GetGeneration(), clock(d.GetCreateTime()))
	p.field("Routes moved", "%d, on %d switches", d.GetRoutesMoved(), d.GetSwitchesRerouted())
	if len(d.GetChanges()) > 0 {
		p.row()
		p.row("KIND", "CHANGE")
	}
	for _, e := range d.GetChanges() {
		p.row(e.GetKind(), e.GetMessage())
	}
}

// Cabling draws the findings of a check.
func (p *Page) Cabling(r *pb.CheckCablingResponse) {
	if len(r.GetFindings()) == 0 {
		p.field("Cabling", "all %d cables are as planned", r.GetPlannedCount())
		return
	}
	p.row("KIND", "LINE", "FINDING")
	for _, f := range r.GetFindings() {
		p.row(f.GetKind(), known(f.GetLine(), ""), f.GetMessage())
	}
}

// Tokens draws their names and roles.
func (p *Page) Tokens(tokens []store.Token) {
	p.row("NAME", "ROLE")
	for _, t := range tokens {
		p.row(t.Name, t.Role)
	}
}
