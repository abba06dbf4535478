package sa

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	namedPorts    = 8
	maxTurnedAway = 64 // remembered for each group
	maxProblems   = 64
)

type problemKey struct {
	kind fabric.ProblemKind
	mgid fabric.GID
}

func (gs *groups) turnAway(g *group, port fabric.GUID) {
	if g.turnedAway == nil {
		g.turnedAway = map[fabric.GUID]bool{}
	}
	if !g.turnedAway[port] && len(g.turnedAway) < maxTurnedAway {
		g.turnedAway[port], gs.diagnosed = true, false
	}
}

func (gs *groups) problems(v *View) []fabric.Problem {
	if v != nil && !gs.diagnosed {
		gs.diagnose(v)
	}
	return slices.Clone(gs.diagnosis)
}

func (gs *groups) diagnose(v *View) {
	since := gs.since
	gs.diagnosis, gs.diagnosed, gs.since = nil, true, map[problemKey]time.Time{}
	report := func(key problemKey, port fabric.PortID, message string) {
		if len(gs.diagnosis) < maxProblems {
			gs.since[key] = cmp.Or(since[key], time.Now())
			gs.diagnosis = append(gs.diagnosis, fabric.Problem{Kind: key.kind, Port: port, Message: message, Since: gs.since[key]})
		}
	}
	if mgid, short := gs.withoutMLID(v); short {
		report(problemKey{kind: fabric.OutOfMLIDs}, fabric.PortID{},
			fmt.Sprintf("multicast group %v has no LID that every switch can forward: the smallest table has %d entries", mgid, v.mlids()))
	}
	unfit := gs.unfitPorts(v)
	for _, g := range slices.SortedFunc(maps.Keys(unfit), func(x, y *group) int { return compareGroups(&x.MulticastGroup, &y.MulticastGroup) }) {
		ports := unfit[g]
		slices.SortFunc(ports, func(x, y fabric.Endpoint) int { return x.ID().Compare(y.ID()) })
		report(problemKey{fabric.CannotJoin, g.MGID}, ports[0].ID(), g.refusalOf(ports))
	}
}

func (g *group) refusalOf(ports []fabric.Endpoint) string {
	return fmt.Sprintf("multicast group %v of partition %v needs MTU %d and %g Gb/s, so these cannot join: %s", g.MGID, g.PKey, g.MTU, g.Rate, listLimits(ports))
}

// CannotJoin says, for each group that is yet to be made, which of these members' hosts it would turn away.
func CannotJoin(planned []fabric.MulticastGroup, members []fabric.Endpoint) (refusals []string) {
	for _, spec := range planned {
		g := &group{MulticastGroup: spec}
		unfit := slices.DeleteFunc(slices.Clone(members), func(e fabric.Endpoint) bool { return !isHost(e) || g.suits(e.Port()) })
		if len(unfit) > 0 && len(refusals) < maxProblems {
			refusals = append(refusals, g.refusalOf(unfit))
		}
	}
	return refusals
}

func (gs *groups) withoutMLID(v *View) (_ fabric.GID, found bool) {
	if len(gs.unplaced) > 0 {
		return gs.unplaced[0], true
	}
	for key, mlid := range gs.shared {
		if int(mlid-fabric.FirstMLID) >= v.mlids() { // a smaller switch came later
			return key, true
		}
	}
	return gs.exhaustedBy, gs.exhaustedBy != fabric.GID{}
}

// unfitPorts finds the hosts that a broadcast group would turn away, and those that another group has.
func (gs *groups) unfitPorts(v *View) map[*group][]fabric.Endpoint {
	unfit, broadcasts := map[*group][]fabric.Endpoint{}, map[fabric.PKey]*group{}
	for _, g := range gs.byMGID {
		if g.Static && g.MGID == fabric.BroadcastGID(g.PKey, g.Scope) && (broadcasts[g.PKey] == nil || g.MLID < broadcasts[g.PKey].MLID) {
			broadcasts[g.PKey] = g
		}
	}
	for _, g := range gs.byMGID {
		for port := range g.turnedAway {
			if e, ok := v.byGUID(port); !ok || g.suits(e.Port()) || !v.isMember(e, g.PKey) {
				delete(g.turnedAway, port)
			} else if broadcasts[g.PKey] != g || !isHost(e) {
				unfit[g] = append(unfit[g], e)
			}
		}
	}
	for e := range v.Topology.Endpoints() {
		for _, key := range e.Port().PKeys {
			if g := broadcasts[key.Partition()]; g != nil && !g.suits(e.Port()) && isHost(e) {
				unfit[g] = append(unfit[g], e)
			}
		}
	}
	return unfit
}

func isHost(e fabric.Endpoint) bool {
	return e.LID != 0 && e.Node.Type == fabric.Adapter && !e.Node.IsAggregationNode()
}

func listLimits(ports []fabric.Endpoint) string {
	var names []string
	for _, e := range ports[:min(len(ports), namedPorts)] {
		mtu, rate := limits(e.Port())
		names = append(names, fmt.Sprintf("%v (MTU %d, %g Gb/s)", e, mtu, rate))
	}
	if more := len(ports) - namedPorts; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
