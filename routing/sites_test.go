package routing

import (
	"fmt"
	"slices"
	"testing"
)

// A site is a fabric whose builder knows the tier of each switch.
type site struct {
	*fabric
	tiers []int
	cards [][]int32 // by chassis
}

func (s *site) add(tier, count, hosts int) []int32 {
	s.tiers = append(s.tiers, slices.Repeat([]int{tier}, count)...)
	return s.addSwitches(count, hosts)
}

// chassisSite has directors of six line cards and six spines. Each leaf has three
// cables to one card of each, and the cards fill evenly in a random order.
func chassisSite(seed, chassis, leaves int, systems bool) *site {
	s := &site{fabric: newFabric(seed)}
	edge := s.add(1, leaves, 3*chassis)
	for c := range chassis {
		cards, spines := s.add(2, 6, 0), s.add(3, 6, 0)
		s.cableAll(cards, spines, 1)
		for i, leaf := range s.random.Perm(leaves) {
			s.cableAll(edge[leaf:leaf+1], cards[i%6:][:1], 3)
		}
		for _, chip := range slices.Concat(cards, spines) {
			if systems {
				s.Switches[chip].System = GUID(1 + c)
			}
		}
		s.cards = append(s.cards, cards)
	}
	return s
}

func treeSite(seed int) *site {
	return &site{fabric: fatTree(seed, 8), tiers: slices.Concat(slices.Repeat([]int{1}, 32), slices.Repeat([]int{2}, 32), slices.Repeat([]int{3}, 16))}
}

// dragonflyPlus has groups of leaves and spines, and a cable between like spines of every two.
func dragonflyPlus(seed, groups, width int) *site {
	s := &site{fabric: newFabric(seed)}
	var earlier [][]int32
	for range groups {
		leaves, spines := s.add(1, width, width), s.add(2, width, 0)
		s.cableAll(leaves, spines, 1)
		for _, others := range earlier {
			for i := range spines {
				s.cable(others[i], spines[i])
			}
		}
		earlier = append(earlier, spines)
	}
	return s
}

func (s *site) withHosts(count int, switches ...int32) *site {
	for _, at := range switches {
		for range count {
			s.addHost(at, Compute)
		}
	}
	return s
}

func (s *site) withSpareLeaves(spare ...int32) *site {
	s.fabric = s.withoutHosts(func(e EndPort) bool { return slices.Contains(spare, e.Switch) })
	return s
}

func (s *site) withLeafUnder(hosts int, parents ...int32) *site {
	s.cableAll(s.add(1, 1, hosts), parents, 1)
	return s
}

func realSites(seed int, systems bool) map[string]*site {
	directors := func(chassis int) *site { return chassisSite(seed, chassis, 12, systems) }
	storageOnCards, mostlyOnCards, aggregating, damaged := directors(2), chassisSite(seed, 1, 2, systems), directors(3), directors(2)
	storageOnCards.withHosts(4, storageOnCards.cards[0][0], storageOnCards.cards[1][2])
	mostlyOnCards.withHosts(6, mostlyOnCards.cards[0][2:]...)
	for _, card := range mostlyOnCards.cards[0][2:] {
		mostlyOnCards.tiers[card] = 1 // it has hosts, and no switch below it
	}
	aggregating.withAdapterOnEverySwitch(Compute)
	damaged.fabric = damaged.withCut(outlet{0, 7}, outlet{12, 1}, outlet{13, 2}, outlet{26, 3})
	// Each rail is a leaf in every unit, and the rails meet only at the spines.
	rails := &site{fabric: newFabric(seed)}
	rails.cableAll(rails.add(1, 16, 8), rails.add(2, 4, 0), 2)
	for i := range rails.EndPorts {
		rails.EndPorts[i].Name = fmt.Sprintf("gpu%02d mlx5_%d", i/64*8+i%8, i/8%8)
	}
	backToBack := &site{fabric: newFabric(seed)}
	near, far := backToBack.add(1, 6, 4), backToBack.add(1, 6, 4)
	backToBack.cableAll(near, backToBack.add(2, 4, 0), 1)
	backToBack.cableAll(far, backToBack.add(2, 4, 0), 1)
	for i := range near {
		backToBack.cable(near[i], far[i])
	}
	return map[string]*site{
		"directors back to back":       backToBack,
		"one director":                 directors(1),
		"two directors":                directors(2),
		"damaged directors":            damaged,
		"spare leaves under directors": directors(2).withSpareLeaves(0, 5),
		"a spare leaf under one":       directors(1).withSpareLeaves(3),
		"storage on line cards":        storageOnCards,
		"most hosts on line cards":     mostlyOnCards,
		"aggregation nodes":            aggregating,
		"a storage leaf on the cores":  treeSite(seed).withLeafUnder(4, 64, 68, 72, 76),
		"a thin leaf on the cores":     treeSite(seed).withLeafUnder(1, 64, 68),
		"hosts on a core":              treeSite(seed).withHosts(4, 70),
		"hosts on a spine":             treeSite(seed).withHosts(4, 40),
		"a spare pod":                  treeSite(seed).withSpareLeaves(0, 1, 2, 3),
		"rails":                        rails.withSpareLeaves(15),
		"dragonfly+":                   dragonflyPlus(seed, 5, 4),
	}
}

func TestTiersOfRealSites(t *testing.T) {
	t.Parallel()
	for seed := range 8 {
		for name, s := range realSites(seed, seed%2 == 0) {
			tiers, err := Tiers(&s.rewired().number(0).shuffled().Graph, nil)
			if err != nil {
				t.Fatal(err)
			}
			for i, sw := range s.Switches {
				if tiers[sw.GUID] != s.tiers[i] {
					t.Errorf("%s, seed %d: switch %d is on tier %d, want %d", name, seed, i, tiers[sw.GUID], s.tiers[i])
					break
				}
			}
		}
	}
}

// loadAt counts the routes between hosts, to the LID at one offset, on the busiest link.
func (f *fabric) loadAt(tables Tables, offset LID) (most int) {
	loads := map[outlet]int{}
	for _, from := range f.EndPorts {
		for _, to := range f.EndPorts {
			path, _ := f.walk(tables, from.Switch, to.LID+offset, outlet{to.Switch, to.Port})
			for _, o := range path {
				loads[o]++
				most = max(most, loads[o])
			}
		}
	}
	return most
}

func TestDirectorsAndDragonflyPlusReachTheirBound(t *testing.T) {
	t.Parallel()
	// With an uplink for each host, some uplink carries a host's routes to all other leaves.
	for bound, s := range map[int]*site{72 - 6: chassisSite(1, 2, 12, false), 80 - 4: dragonflyPlus(1, 5, 4)} {
		r := s.number(0).routeSoundly(t, Options{})
		s.agree(t, r.Tables, r.Verdict)
		if load := s.loadAt(r.Tables, 0); 10*load > 11*bound {
			t.Errorf("load %d, bound %d; %s, because %s", load, bound, r.Engine, r.Reason)
		}
	}
}
