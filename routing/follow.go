package routing

import (
	"cmp"
	"slices"
)

// replanFloor is the fewest new end ports that can be a reason to route afresh.
const replanFloor = 16

// follow routes n, which is what old's network has become.
func follow(old *Result, n *network, q request) (*Result, error) {
	d := compare(old.net, n)
	// Ranks and balance that were worked out for under half of the hosts, as when
	// the manager starts before them, are not worth keeping.
	afresh := old.engine != q.engine || !slices.Equal(old.roots, q.roots) || len(n.ends) > 2*old.planned+replanFloor
	if !afresh {
		from, since := old, d
		if d.grew && old.home != nil {
			from, since = old.home, compare(old.home.net, n)
		}
		if !since.grew {
			if r := repair(from, since); r != nil {
				return r.repaired(from, since), nil
			}
		}
	}
	p, err := newPlan(n, q)
	if err != nil {
		return nil, err
	}
	tables := carryOver(old.tables, d.switchTo, len(n.nodes))
	if afresh || p.completes(d) {
		return p.result(p.fromNothing(tables)), nil
	}
	r := p.adopt(tables, old.MulticastSound)
	if d.grew {
		busy, _ := n.lidsByWeight()
		r.share(busy, d.gained)
	}
	result := p.result(r)
	if result.planned = max(result.planned, old.planned); !d.grew {
		result.home = cmp.Or(old.home, old)
	}
	return result, nil
}

// completes reports whether d makes a tree whole, other than by adding leaves.
// Only routing afresh then frees every shift of contention.
func (p *plan) completes(d *change) bool {
	if p.engine != FatTree || !p.tree.whole() {
		return false
	}
	for c, gained := range d.gained {
		if ch := p.net.channels[c]; gained && p.tree.level[ch.from] < p.tree.level[ch.to] {
			if _, known := d.old.index[p.net.nodes[ch.from].guid]; known || p.tree.level[ch.from] > 0 {
				return true
			}
		}
	}
	return false
}
