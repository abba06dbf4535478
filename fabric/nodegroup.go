package fabric

import (
	"regexp"
	"slices"
)

// A NodeGroup chooses nodes by rule, and so follows the fabric as it changes. It has those
// that match any of its fields but Without. It is immutable, and never contains itself.
type NodeGroup struct {
	GUIDs        Ranges           // of a node, or of one of its ports
	Descriptions []*regexp.Regexp // of what a node calls itself
	Types        []NodeType
	With         []*NodeGroup
	Without      *NodeGroup
}

// Has reports whether n is in the group. The nil group is empty.
func (g *NodeGroup) Has(n *Node) bool {
	if g == nil || g.Without.Has(n) {
		return false
	}
	return slices.Contains(g.Types, n.Type) || g.GUIDs.Has(uint64(n.GUID)) ||
		slices.ContainsFunc(n.Ports, func(p Port) bool { return p.GUID != 0 && g.GUIDs.Has(uint64(p.GUID)) }) ||
		slices.ContainsFunc(g.Descriptions, func(pattern *regexp.Regexp) bool { return pattern.MatchString(n.OwnDescription()) }) ||
		slices.ContainsFunc(g.With, func(other *NodeGroup) bool { return other.Has(n) })
}
