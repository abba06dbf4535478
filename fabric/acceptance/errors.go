package acceptance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// plottedPorts is how many of the worst ports have a bar.
const plottedPorts = 8

var (
	errorsRose  = cause{"errors_rose", fabric.Warning, "link", "with errors that rose", reseat + clearErrors}
	errorsShown = cause{
		"errors_shown", fabric.Warning, "link", "with errors of unknown age, at or over the threshold",
		"They may date from installation. Clear the counters (`ibqueryerrors -k`, and `heddle forget PORT`), run traffic, and check again. Replace a cable whose errors return.",
	}
)

// portErrors is the evidence on one end of a link.
type portErrors struct{ rose, shown fabric.Counts }

func checkErrors(e *examination) {
	ports, watched := e.errorsByPort()
	all, unread := e.topology.CabledPorts(), unknowns{}
	for _, id := range all {
		unread[e.name(id)] = "it was not read in time"
	}
	for i := range e.Counters {
		switch c := &e.Counters[i]; {
		case c.Failure != "":
			unread[e.name(c.Port)] = c.Failure
		case !c.Read.Before(e.Time):
			delete(unread, e.name(c.Port))
		}
	}
	e.scope("%s: what each shows now, and what rose in the time asked for, of which this manager watched %s.", count(len(all), "port"), watched.Round(time.Second))
	e.reportUnknowns(unread, len(all), "port", "could not be read")
	if e.Thresholds == (fabric.Counts{}) {
		e.skip("Every error threshold is turned off.")
	}
	e.judgeLinks(ports)
	e.plotErrors(ports)
}

// errorsByPort leaves out the ports that have none.
func (e *examination) errorsByPort() (_ map[fabric.PortID]portErrors, watched time.Duration) {
	ports := map[fabric.PortID]portErrors{}
	for i := range e.Counters {
		if shown := e.Counters[i].Uncleared().Errors(); shown != (fabric.Counts{}) {
			ports[e.Counters[i].Port] = portErrors{shown: shown}
		}
	}
	for _, sample := range e.Rises {
		watched = max(watched, sample.Watched)
		if sample.Errors != nil {
			ports[sample.Port] = portErrors{rose: sample.Errors.Counts, shown: ports[sample.Port].shown}
		}
	}
	return ports, min(watched, e.Time.Sub(e.Since))
}

func (e *examination) judgeLinks(ports map[fabric.PortID]portErrors) {
	// Status's own problem gives no counts, so it stays only for a link that has no other finding.
	var problems []*group
	e.groups = slices.DeleteFunc(e.groups, func(g *group) bool {
		if g.kind == string(fabric.LinkErrors) {
			problems = append(problems, g)
		}
		return g.kind == string(fabric.LinkErrors)
	})
	for a, b := range e.topology.Cables() {
		if ports[a] != (portErrors{}) || ports[b] != (portErrors{}) {
			e.judgeLink([2]fabric.PortID{a, b}, ports)
		}
	}
	named := e.named()
	for _, g := range problems {
		for _, item := range g.items {
			if !named[item.Port] {
				e.addItem(g.cause, item)
			}
		}
	}
}

// judgeLink takes any rise in a counter that blames the cable for a fault. If the link
// went down in that time it goes by the thresholds, since training makes errors on the best of links.
func (e *examination) judgeLink(ends [2]fabric.PortID, ports map[fabric.PortID]portErrors) {
	isISL := e.topology.Node(ends[0].Node).Type == fabric.Switch && e.topology.Node(ends[1].Node).Type == fabric.Switch
	trained := ports[ends[0]].rose[fabric.LinkDowned]+ports[ends[1]].rose[fabric.LinkDowned] > 0
	var rose, shown []string
	var roseAt, shownAt fabric.PortID
	for _, id := range ends {
		for c := fabric.SymbolErrors; c.IsError(); c++ {
			threshold, p := e.Thresholds[c], ports[id]
			if threshold == 0 || c == fabric.LinkDowned && !isISL { // each reboot of a host takes its link down
				continue
			}
			if p.rose[c] >= threshold || p.rose[c] > 0 && c.BlamesCable() && !trained {
				rose, roseAt = append(rose, fmt.Sprintf("%v rose by %d at %s", c, p.rose[c], e.name(id))), cmp.Or(roseAt, id)
			}
			if p.shown[c] >= threshold {
				shown, shownAt = append(shown, fmt.Sprintf("%v is %d at %s", c, p.shown[c], e.name(id))), cmp.Or(shownAt, id)
			}
		}
	}
	switch {
	case len(rose) > 0:
		e.add(errorsRose, roseAt, "%s: %s", e.link(roseAt), strings.Join(rose, ", "))
	case len(shown) > 0:
		e.add(errorsShown, shownAt, "%s: %s", e.link(shownAt), strings.Join(shown, ", "))
	}
}

func (e *examination) plotErrors(ports map[fabric.PortID]portErrors) {
	var bars []Bar
	for id, p := range ports {
		var most uint64 // one fault shows in several counters, so they are not summed
		for c := fabric.SymbolErrors; c.IsError(); c++ {
			if c.BlamesCable() && c != fabric.LinkDowned {
				most = max(most, p.rose[c], p.shown[c])
			}
		}
		if most > 0 {
			bars = append(bars, Bar{Label: e.name(id), Count: most})
		}
	}
	slices.SortFunc(bars, func(a, b Bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), CompareNames(a.Label, b.Label)) })
	if len(bars) > 0 {
		e.report.Plots = append(e.report.Plots, Plot{Title: "Ports with the most errors", Unit: "errors", Bars: bars[:min(len(bars), plottedPorts)]})
	}
}
