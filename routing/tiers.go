package routing

import "github.com/heddle-sm/heddle/routing/internal/rank"

// Tiers gives each switch its level in the ranking that Route would use with these
// roots: 1 for a leaf, 2 for the switches above, and so on. Where the fabric is no
// tree, every switch with hosts is on tier 1.
func Tiers(g *Graph, roots []GUID) (map[GUID]int, error) {
	n, err := g.network()
	if err != nil {
		return nil, err
	}
	tiers := make(map[GUID]int, len(n.Switches))
	for s, tier := range rank.Find(n, sortedRoots(roots)).Tiers() {
		tiers[GUID(n.Switches[s].GUID)] = tier
	}
	return tiers, nil
}
