package registry

import "github.com/heddle-sm/heddle/routing/internal/rank"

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
	entry, _ := Lookup(name)
	return Choice{Entry: entry, Reason: reason}
}

// Rival returns the engine that Auto measures its choice against, where the shape
// leaves a doubt. UpDown is never one, because general tries its routes too.
func Rival(name string, found *rank.Ranking) (_ Entry, ok bool) {
	switch {
	case name != Auto, found.Flaw != "", !found.HasSpines(), found.Net.IsLarge():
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
