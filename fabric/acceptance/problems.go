package acceptance

import (
	"cmp"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	reseat      = "Clean and reseat both ends, and replace the cable if that does not help."
	ifRemoved   = " If it was taken out on purpose, `heddle forget` it."
	clearErrors = " Then clear the counters (`ibqueryerrors -k`, and `heddle forget PORT`), run traffic, and check again with `--since` that time."
)

// A treatment says where a kind of problem is listed, and how.
type treatment struct{ subject, noun, message, advice string }

var treatments = map[fabric.ProblemKind]treatment{
	fabric.CutOff:          {"losses", "", "Most of the fabric is out of reach", "Start with the lost switch that is nearest to the manager."},
	fabric.SwitchLost:      {"losses", "outage", "of switches", "Check the switch's power and its uplinks." + ifRemoved},
	fabric.LinkLost:        {"losses", "link", "lost between switches", reseat + ifRemoved},
	fabric.HostAbsent:      {"losses", "", "Hosts that were seen are absent", "Power the host on, and check its cable." + ifRemoved},
	fabric.MostHostsAbsent: {"losses", "", "Most hosts are absent", "Power them on, and check again."},

	fabric.DegradedCable: {"speed", "link", "running below the expected rate", reseat},
	fabric.FlappingCable: {"errors", "link", "going up and down", reseat},
	fabric.LinkErrors:    {"errors", "link", "with errors over the threshold in the last hour", reseat + clearErrors},

	fabric.RoutingFailed:   {"routing", "", "The fabric could not be routed", "Try another engine with `heddle routing --dry-run ENGINE`, and keep a `heddle support-bundle`."},
	fabric.CreditLoop:      {"routing", "", "The tables have a credit loop", "Route with an engine that has none, and take away `--allow-credit-loops`."},
	fabric.TablesTampered:  {"routing", "", "Another program wrote to the fabric", "Find and stop it, or protect the fabric with an M_Key."},
	fabric.AdaptiveRouting: {"routing", "", "Another manager left adaptive routing on", "Turn it off with that manager, or restart the switches."},

	fabric.NoMaster:        {"managers", "", "The fabric has no master", "Start a subnet manager."},
	fabric.ManagerConflict: {"managers", "", "Managers do not agree on a master", "Stop the one that should not run, or give all of them the same SM_Key."},
	fabric.IntentNotShared: {"managers", "", "A failover would lose partitions or drains", "Give the managers one etcd, or one partitions file."},

	fabric.LoopTestFailed: {"loop_test", "link", "failed", reseat + " Then run `heddle looptest run` again."},

	fabric.SilentNode:        {"status", "node", "not answering", "Restart it, and check that no other M_Key protects it."},
	fabric.FaultyNode:        {"status", "node", "faulty", "Restart it, and update its firmware if it stays so."},
	fabric.SettingRefused:    {"status", "setting", "refused", "Update the node's firmware, or change the setting."},
	fabric.TooFar:            {"status", "node", "beyond 63 hops", "Cable it nearer to the manager."},
	fabric.DuplicateGUID:     {"status", "GUID", "in use twice", "Give one of the two its own GUID again, with the vendor's firmware tool."},
	fabric.TrapStorm:         {"status", "node", "flooding the manager with traps", "Look for a loose cable on it."},
	fabric.FalseIdentity:     {"status", "node", "claiming to be other than its switch reports", "Find the machine on that port, and see who has changed it."},
	fabric.OutOfLIDs:         {"status", "", "There are too few LIDs", "Lower `--lmc`, or replace the switch whose LFT is too small."},
	fabric.LocalPortDown:     {"status", "", "The manager's own link is down", reseat},
	fabric.DeviceLost:        {"status", "", "The manager's own HCA is gone", "Load its driver again."},
	fabric.PartitionFailed:   {"status", "", "The partitions are not all in force", "Correct the file, or put the port in fewer partitions."},
	fabric.IntentUnconfirmed: {"status", "", "The partitions await an operator", "Run `heddle partitions adopt` or `heddle partitions replace`."},
	fabric.DrainSuspended:    {"status", "drain", "not in force", "Mend the other ways to those hosts."},
	fabric.StorageFailed:     {"status", "", "The manager cannot write its databases", "Free some space in its data folder, or mend etcd."},
	fabric.ReloadFailed:      {"status", "", "A file could not be read again", "Correct it, and send SIGHUP."},
	fabric.CannotJoin:        {"status", "", "Ports cannot join a multicast group", "Mend their links, or lower the group's MTU or rate."},
	fabric.OutOfMLIDs:        {"status", "", "There are too many multicast groups", "Have the hosts use fewer."},
}

// causeOf makes every problem a fault. An absent host, which status only lists, cannot be handed over.
func causeOf(kind fabric.ProblemKind) (_ cause, subject string) {
	t := cmp.Or(treatments[kind], treatment{"status", "", "Status reports " + string(kind), "See the manual's page on problems."})
	return cause{string(kind), max(kind.Severity(), fabric.Warning), t.noun, t.message, t.advice}, t.subject
}

// addProblems takes those of status's problems that belong to the subject.
func (e *examination) addProblems() {
	for _, p := range e.Status.Problems {
		c, subject := causeOf(p.Kind)
		switch {
		case subject != e.subject.Name:
		case p.Peer.IsZero():
			e.add(c, p.Port, "%s", p.Message)
		default:
			e.addItem(c, e.item(p.Port, p.Peer, p.Message))
		}
	}
}

var drained = cause{"drained", fabric.Info, "drain", "in force", "Routing was checked without what is drained. `heddle undrain` it once it is repaired."}

func checkStatus(e *examination) {
	e.scope("The problems that `heddle status` lists, apart from those under another subject.")
	if e.snapshot.Intent == nil {
		return
	}
	for _, d := range e.snapshot.Intent.Drains {
		e.add(drained, d.Port, "%s is drained", d.Name)
	}
}

func checkLosses(e *examination) {
	e.scope("Every switch, link and host that this manager has seen and not forgotten. Only a cabling plan can show what it has never seen.")
}
