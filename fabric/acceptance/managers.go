package acceptance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	severalMasters = cause{"several_masters", fabric.Critical, "manager", "acting as master", "Stop all but one, or give all of them the same SM_Key."}
	idleManager    = cause{"idle_manager", fabric.Info, "manager", "neither master nor standby", "It may not take over if the master fails. Restart it, or stop it."}
)

// checkManagers holds nothing against one master and any number of standbys, whoever made them.
func checkManagers(e *examination) {
	var masters []fabric.Manager
	var all []string
	describe := func(m fabric.Manager) string { return fmt.Sprintf("%s (%v, priority %d)", m.Name, m.Role, m.Priority) }
	portOf := func(m fabric.Manager) (id fabric.PortID) {
		if end, found := e.topology.ByPortGUID(m.GUID); found {
			id = end.Node.PortID(0)
		}
		return id
	}
	for _, m := range append([]fabric.Manager{e.Status.Self}, e.Status.Others...) {
		switch m.Role {
		case fabric.Observer:
			continue
		case fabric.Master:
			masters = append(masters, m)
		case fabric.NotActive, fabric.Discovering:
			e.add(idleManager, portOf(m), "%s", describe(m))
		case fabric.Standby:
		}
		all = append(all, describe(m))
	}
	e.scope("Found: %s.", cmp.Or(fabric.List(all, 2*shownNames), "none"))
	reported := func(kind fabric.ProblemKind) bool {
		return slices.ContainsFunc(e.groups, func(g *group) bool { return g.kind == string(kind) })
	}
	switch {
	case len(masters) == 0 && !reported(fabric.NoMaster):
		c, _ := causeOf(fabric.NoMaster)
		e.add(c, fabric.PortID{}, "no manager is master of this fabric")
	case len(masters) > 1 && !reported(fabric.ManagerConflict):
		for _, m := range masters {
			e.add(severalMasters, portOf(m), "%s", describe(m))
		}
	}
}
