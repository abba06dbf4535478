package page

import (
	"fmt"
	"math"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// addLinks draws one line for each pair of switches.
func (d *drawer) addLinks() {
	t := d.report.Topology
	drawn := map[[2]fabric.GUID]bool{}
	var pairs [][2]fabric.GUID
	var faulty, lost strings.Builder
	for a, b := range t.Cables() {
		pair := [2]fabric.GUID{a.Node, b.Node}
		if d.faulty[a] || d.faulty[b] {
			faulty.WriteString(d.line(a.Node, b.Node))
		}
		if t.Node(a.Node).Type == fabric.Switch && t.Node(b.Node).Type == fabric.Switch && !drawn[pair] {
			drawn[pair], pairs = true, append(pairs, pair)
		}
	}
	for _, f := range d.report.Findings {
		for _, item := range f.Items {
			if port := t.Port(item.Port); port != nil && port.Peer != item.Peer {
				lost.WriteString(d.line(item.Port.Node, item.Peer.Node))
			}
		}
	}
	step := 1 + (len(pairs)-1)/maxLines
	for i := 0; i < len(pairs); i += step {
		d.Links = append(d.Links, d.line(pairs[i][0], pairs[i][1]))
	}
	d.Thinned, d.FaultyLinks, d.LostLinks = step > 1, faulty.String(), lost.String()
	d.Opacity = math.Round(100*min(0.7, 5/math.Sqrt(float64(1+len(d.Links))))) / 100
}

// line is an arc within a row, and empty unless both ends are on the map.
func (d *drawer) line(a, b fabric.GUID) string {
	from, hasFrom := d.at[a]
	to, hasTo := d.at[b]
	switch {
	case !hasFrom || !hasTo:
		return ""
	case from.y == to.y:
		rise := lineHeight + (rowGap-3*lineHeight)*math.Sqrt(math.Abs(to.x-from.x)/mapWidth)
		return fmt.Sprintf("M%.1f %.0fQ%.1f %.0f %.1f %.0f", from.x, from.y-boxHeight/2, (from.x+to.x)/2, from.y-boxHeight/2-rise, to.x, to.y-boxHeight/2)
	case from.y > to.y:
		from, to = to, from
	}
	return fmt.Sprintf("M%.1f %.0fL%.1f %.0f", from.x, from.y+boxHeight/2, to.x, to.y-boxHeight/2)
}
