package registry

import (
	"fmt"

	"github.com/heddle-sm/heddle/routing/internal/rank"
)

// contestLimit is the largest fabric, in end ports times switch ports, that is worth
// routing twice. That is about 2,000 hosts on three levels.
const contestLimit = 25_000_000

// A Choice is the engine for a fabric, and why, in one sentence.
type Choice struct {
	Entry  Entry
	Reason string
}

// Choose returns the engine with the name, or for Auto the one that suits the
// fabric's shape.
func Choose(name string, found *rank.Ranking) Choice {
	reason := "it was asked for"
	if name == Auto {
		name, reason = byShape(found)
	}
	if unlisted := found.Unlisted; len(unlisted) > 0 {
		reason += fmt.Sprintf("; top switches missing from the roots are used as roots too (%d, first %v)",
			len(unlisted), found.Net.Switches[unlisted[0]].GUID)
	}
	entry, _ := Lookup(name)
	return Choice{Entry: entry, Reason: reason}
}

// Rival returns the engine that Auto measures its choice against, where the shape
// leaves a doubt. UpDown is never one, because general tries its routes too.
func Rival(name string, found *rank.Ranking) (_ Entry, ok bool) {
	n := found.Net
	switch {
	case name != Auto, found.Flaw != "", !found.HasSpines(), len(n.EndPorts)*len(n.Channels) > contestLimit:
		return Entry{}, false
	case !found.IsTree():
		return Lookup("fattree")
	case found.Whole():
		return Entry{}, false
	default:
		return Lookup("general")
	}
}

func byShape(found *rank.Ranking) (name, reason string) {
	switch {
	case found.IsTree():
		return "fattree", found.Describe()
	case found.Flaw != "":
		return "general", "the fabric is not a tree: " + found.Flaw
	case found.HasSpines():
		return "general", "the fabric is not a tree: most leaves have no switch above both"
	default:
		return "general", "the fabric has no spines above leaves with hosts"
	}
}
