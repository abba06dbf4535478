package page

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/acceptance"
)

// The map's measures, in the units of its viewBox.
const (
	mapWidth, margin = 1000.0, 64.0
	rowGap           = 170.0
	boxHeight        = 14.0
	widestBox        = 96.0
	hostsHeight      = 34.0 // of the leaf that has the most
	letterWidth      = 6.2
	lineHeight       = 12.0
	longestLabel     = 24
	// Past maxLines pairs of switches, only some links are drawn. More would make a solid block, and a heavy page.
	maxLines = 8000
)

// A drawing is the switches by tier, the links between them, and a bar for the hosts of each.
type drawing struct {
	Height                  float64
	Rows                    []text
	Switches, Hosts, Faults []box // Faults is the part of a bar that has findings
	Labels, Counts          []text
	Links                   []string // paths, which are apart so that they darken where they cross
	FaultyLinks, LostLinks  string
	Opacity                 float64
	Thinned                 bool
}

type box struct {
	X, Y, Width, Height float64
	Title               string
	Faulty              bool
}

type text struct {
	X, Y            float64
	Text            string
	Turned, Faulty  bool
	Anchor, Subtext string
}

type point struct{ x, y float64 }

type drawer struct {
	drawing
	report *acceptance.Report
	faulty map[fabric.PortID]bool // port 0 stands for a node
	labels map[fabric.GUID]string
	at     map[fabric.GUID]point // the centre of each switch
}

// draw returns nil for a fabric with no switch.
func draw(r *acceptance.Report) *drawing {
	d := &drawer{report: r, faulty: map[fabric.PortID]bool{}, labels: labelsOf(r.Topology), at: map[fabric.GUID]point{}}
	for _, f := range r.Findings {
		for i := 0; f.Severity > fabric.Info && i < len(f.Items); i++ {
			d.faulty[f.Items[i].Port], d.faulty[f.Items[i].Peer] = true, true
		}
	}
	rows := rowsOf(r.Topology, r.Tiers)
	if len(rows) == 0 {
		return nil
	}
	tiers := slices.Sorted(maps.Keys(rows))
	slices.Reverse(tiers)
	y := rowGap / 2 // room for the arcs of a fabric that is no tree
	if len(tiers) > 1 {
		y = d.labelRoom(rows[tiers[0]]) + boxHeight
	}
	for i, tier := range tiers {
		d.addRow(tier, rows[tier], y, i == len(tiers)-1)
		d.Height, y = y+boxHeight+hostsHeight+d.labelRoom(rows[tier]), y+rowGap
	}
	d.addLinks()
	return &d.drawing
}

func pitchOf(row []*fabric.Node) float64 { return (mapWidth - margin) / float64(len(row)) }

// longest returns the length of a row's longest label.
func (d *drawer) longest(row []*fabric.Node) (length float64) {
	for _, n := range row {
		if n != nil {
			length = max(length, letterWidth*float64(len([]rune(d.labels[n.GUID]))))
		}
	}
	return length
}

// labelRoom returns the height of a row's labels, which are turned if they do not fit side by side.
func (d *drawer) labelRoom(row []*fabric.Node) float64 {
	if length := d.longest(row); length > pitchOf(row) {
		return length + lineHeight/2
	}
	return lineHeight * 1.5
}

// addRow labels the lowest row below its hosts, and the others above. A crowded row names the
// switches that have findings, or if it has none, the first of each pod, or a few that are evenly spread.
func (d *drawer) addRow(tier int, row []*fabric.Node, y float64, lowest bool) {
	pitch, turned := pitchOf(row), d.longest(row) > pitchOf(row)
	width, crowded := min(pitch*0.8, widestBox), pitch < lineHeight
	anyFaulty := slices.ContainsFunc(row, func(n *fabric.Node) bool { return n != nil && d.concerns(n) })
	mostHosts, switches, lastLabel := 1, 0, math.Inf(-1)
	for _, n := range row {
		if n != nil {
			all, _ := d.hostsOn(n)
			mostHosts, switches = max(mostHosts, all), switches+1
		}
	}
	d.Rows = append(d.Rows, text{Y: round(y), Text: fmt.Sprintf("Tier %d", tier), Subtext: fmt.Sprint(switches, " in all")})
	for i, n := range row {
		if n == nil {
			continue
		}
		x := margin + pitch*(float64(i)+0.5)
		d.at[n.GUID] = point{x, y}
		shape := box{X: round(x - width/2), Y: round(y - boxHeight/2), Width: round(width), Height: boxHeight, Title: n.Name(), Faulty: d.faulty[n.PortID(0)]}
		d.Switches = append(d.Switches, shape)
		d.addHosts(n, shape, mostHosts)
		wanted, room := d.concerns(n), lineHeight
		if !anyFaulty {
			wanted, room = len(row) == switches || i == 0 || row[i-1] == nil, 3*lineHeight
		}
		if !crowded || wanted && x-lastLabel >= room {
			lastLabel = x
			d.addLabel(n, point{x, y}, turned, lowest)
		}
	}
}

func (d *drawer) addLabel(n *fabric.Node, at point, turned, below bool) {
	label := text{X: round(at.x), Y: round(at.y - boxHeight/2 - 5), Text: d.labels[n.GUID], Turned: turned, Faulty: d.concerns(n), Anchor: "middle"}
	switch bottom := at.y + boxHeight/2 + hostsHeight; {
	case below && turned:
		label.Y, label.Anchor = round(bottom+7), "end"
	case below:
		label.Y = round(bottom + 4 + lineHeight)
	case turned:
		label.Anchor = "start"
	}
	d.Labels = append(d.Labels, label)
}

// concerns reports whether a finding names the switch, or one of its ports or hosts.
func (d *drawer) concerns(n *fabric.Node) bool {
	for number := range n.Ports {
		if d.faulty[n.PortID(uint8(number))] {
			return true
		}
	}
	_, faulty := d.hostsOn(n)
	return faulty > 0
}

func (d *drawer) hostsOn(n *fabric.Node) (all, faulty int) {
	for i := range n.Ports {
		peer := n.Ports[i].Peer
		if far := d.report.Topology.Node(peer.Node); far == nil || !far.IsHost() {
			continue
		}
		all++
		if d.faulty[peer] || d.faulty[fabric.PortID{Node: peer.Node}] {
			faulty++
		}
	}
	return all, faulty
}

func (d *drawer) addHosts(n *fabric.Node, under box, most int) {
	all, faulty := d.hostsOn(n)
	if all == 0 {
		return
	}
	bar := under
	bar.Y, bar.Height, bar.Title = under.Y+boxHeight+2, round(hostsHeight*float64(all)/float64(most)), fmt.Sprintf("%s: %d host ports, %d with a finding", n.Name(), all, faulty)
	d.Hosts = append(d.Hosts, bar)
	if bar.Width > 3*letterWidth && bar.Height-hostsHeight*float64(faulty)/float64(most) > lineHeight {
		d.Counts = append(d.Counts, text{X: round(bar.X + bar.Width/2), Y: round(bar.Y + bar.Height - 3), Text: fmt.Sprint(all)})
	}
	if faulty > 0 {
		bar.Height = round(max(hostsHeight*float64(faulty)/float64(most), 3))
		d.Faults = append(d.Faults, bar)
	}
}
