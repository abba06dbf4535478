package repair

import (
	"slices"

	"github.com/heddle-sm/heddle/routing/internal/graph"
	"github.com/heddle-sm/heddle/routing/internal/lft"
)

// moveLIDs blanks the LIDs that have gone or moved, and lists those that are new.
// A port that has only changed its LID is given the routes that it had. The other
// busy end ports are marked in newHosts.
func moveLIDs(draft *lft.Draft, d *graph.Change) (arrivals []graph.LID, newHosts []bool) {
	n := d.New
	for _, lid := range d.Old.LIDs() {
		if n.Target(lid).Switch == graph.None {
			draft.Vacate(lid)
		}
	}
	busy, light := n.LIDsByWeight()
	arrivals = slices.DeleteFunc(slices.Concat(busy, light), d.Stays)
	if len(arrivals) == 0 {
		return nil, nil
	}
	former := formerLIDs(d)
	newHosts = make([]bool, len(n.EndPorts))
	for _, lid := range arrivals {
		ports, to := draft.Fresh(lid), n.Targets[lid]
		if was, known := former[locate(n, lid)]; known {
			for s, t := range draft.Base() {
				ports[s] = t.Port(was)
			}
		} else if to.Busy {
			newHosts[to.End] = true
		}
	}
	return arrivals, newHosts
}

// A location names a LID by where it is delivered, and not by its number.
type location struct {
	link   graph.Link
	offset graph.LID // from the port's first LID
}

func locate(n *graph.Network, lid graph.LID) location {
	to := n.Targets[lid]
	l := location{link: graph.Link{Switch: n.Switches[to.Switch].GUID, Port: to.Port}}
	if to.End != graph.None {
		l.offset = lid - n.EndPorts[to.End].LID
	}
	return l
}

func formerLIDs(d *graph.Change) map[location]graph.LID {
	former := map[location]graph.LID{}
	for _, lid := range d.Old.LIDs() {
		if !d.Stays(lid) {
			former[locate(d.Old, lid)] = lid
		}
	}
	return former
}
