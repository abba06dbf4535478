package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// Generated nodes pass for Switch-IB switches and ConnectX-5 HCAs.
const (
	mellanox  = 0x02c9
	switchIB  = 0xcb20
	connectX5 = 0x1017
	firstGUID = 0x0002_c903_0010_0000
)

// A builder links the nodes of a shape. Each link takes the next free port at either end.
type builder struct {
	chassis [][]*fabric.Node // the chips of each share a system image GUID
	random  *rand.Rand
	nodes   []*fabric.Node
	hosts   []*fabric.Node
	links   [][2]*fabric.Node
}

func (b *builder) fatTree(n []int) {
	radix, half := n[0], n[0]/2
	leaves := slices.Collect(slices.Chunk(b.switches("leaf", radix*half, half), half))
	spines := slices.Collect(slices.Chunk(b.switches("spine", radix*half, 0), half))
	planes := slices.Collect(slices.Chunk(b.switches("core", half*half, 0), half))
	for pod := range radix {
		b.mesh(leaves[pod], spines[pod], 1)
		for plane, cores := range planes {
			b.mesh(spines[pod][plane:plane+1], cores, 1)
		}
	}
}

func (b *builder) leafSpine(n []int) {
	leaves, spines, hosts, parallel := n[0], n[1], n[2], n[3]
	b.mesh(b.switches("leaf", leaves, hosts), b.switches("spine", spines, 0), parallel)
}

func (b *builder) torus(n []int) {
	all := b.switches("sw", n[0]*n[1]*n[2], n[3])
	step := 1 // between neighbours along this axis
	for _, length := range n[:3] {
		span := step * length
		for i := 0; i < len(all) && length > 1; i++ {
			b.link(all[i], all[i-i%span+(i+step)%span])
		}
		step = span
	}
}

// dragonfly meshes each group, and joins every two groups by one link.
func (b *builder) dragonfly(n []int) {
	members, global, hosts := n[0], n[1], n[2]
	groups := slices.Collect(slices.Chunk(b.switches("sw", members*(members*global+1), hosts), members))
	for g, group := range groups {
		for i := 1; i < members; i++ {
			b.mesh(group[i-1:i], group[i:], 1)
		}
		for i, later := range groups[g+1:] {
			b.link(group[(g+i)/global], later[g/global])
		}
	}
}

// dragonflyPlus makes each group a two-level tree, and joins every two groups spine to spine.
func (b *builder) dragonflyPlus(n []int) {
	groups, width, hosts := n[0], n[1], n[2]
	leaves := slices.Collect(slices.Chunk(b.switches("leaf", groups*width, hosts), width))
	spines := slices.Collect(slices.Chunk(b.switches("spine", groups*width, 0), width))
	for g, own := range spines {
		b.mesh(leaves[g], own, 1)
		for _, later := range spines[g+1:] {
			for i, spine := range own {
				b.link(spine, later[i])
			}
		}
	}
}

// directors meshes the line cards of each chassis with its spines. A leaf's bundles
// of cables go to each chassis in turn, and there to any card that has the fewest.
func (b *builder) directors(n []int) {
	chassis, slots, hosts, bundles := n[0], n[1], n[3], n[4]
	leaves := b.switches("leaf", n[2], hosts)
	cards := slices.Collect(slices.Chunk(b.switches("card", chassis*slots, 0), slots))
	perChassis := max(1, len(b.hosts)/(chassis*slots))
	for c, spines := range slices.Collect(slices.Chunk(b.switches("spine", chassis*perChassis, 0), perChassis)) {
		b.mesh(cards[c], spines, 1)
		b.chassis = append(b.chassis, slices.Concat(spines, cards[c]))
	}
	plugged := map[*fabric.Node]int{}
	for l := range leaves {
		for bundle := range bundles {
			var emptiest []*fabric.Node
			for _, slot := range b.random.Perm(slots) {
				if card := cards[bundle%chassis][slot : slot+1]; emptiest == nil || plugged[card[0]] < plugged[emptiest[0]] {
					emptiest = card
				}
			}
			plugged[emptiest[0]]++
			b.mesh(leaves[l:l+1], emptiest, max(1, hosts/bundles))
		}
	}
}

// randomRings threads each ring through all the switches, in an order of its own.
func (b *builder) randomRings(n []int) {
	ring := b.switches("sw", n[0], n[2])
	for range n[1] {
		b.random.Shuffle(len(ring), func(i, j int) { ring[i], ring[j] = ring[j], ring[i] })
		for i, s := range ring {
			b.link(s, ring[(i+1)%len(ring)])
		}
	}
}

// switches adds count switches, each with hosts on its first ports.
func (b *builder) switches(role string, count, hosts int) (added []*fabric.Node) {
	for i := range count {
		s := b.add(fabric.Switch, switchIB, fmt.Sprintf("%s%04d", role, i))
		for range hosts {
			host := b.add(fabric.Adapter, connectX5, fmt.Sprintf("node%05d mlx5_0", len(b.hosts)))
			b.hosts = append(b.hosts, host)
			b.link(s, host)
		}
		added = append(added, s)
	}
	return added
}

func (b *builder) add(kind fabric.NodeType, device uint16, description string) *fabric.Node {
	n := &fabric.Node{Type: kind, Description: description, VendorID: mellanox, DeviceID: device, Ports: make([]fabric.Port, 1)}
	b.nodes = append(b.nodes, n)
	return n
}

func (b *builder) link(x, y *fabric.Node) { b.links = append(b.links, [2]*fabric.Node{x, y}) }

func (b *builder) mesh(lower, upper []*fabric.Node, parallel int) {
	for _, x := range lower {
		for i := range len(upper) * parallel {
			b.link(x, upper[i/parallel])
		}
	}
}

// topology scatters the GUIDs, so that as on hardware they say nothing about the layout.
func (b *builder) topology() (*fabric.Topology, error) {
	for i, serial := range b.random.Perm(len(b.nodes)) {
		n := b.nodes[i]
		n.GUID = firstGUID + fabric.GUID(serial)*16
		n.System = n.GUID
		if n.Type == fabric.Switch {
			n.Ports[0] = fabric.Port{GUID: n.GUID, State: fabric.Active}
		}
	}
	for _, chips := range b.chassis {
		for _, chip := range chips {
			chip.System = chips[0].GUID
		}
	}
	for _, ends := range b.links {
		x, y := newLinkedPort(ends[0]), newLinkedPort(ends[1])
		ends[0].Ports[x.Number].Peer, ends[1].Ports[y.Number].Peer = y, x
	}
	return fabric.NewTopology(b.hosts[0].PortID(1), b.nodes)
}

func newLinkedPort(n *fabric.Node) fabric.PortID {
	p := fabric.Port{State: fabric.Active, Speed: fabric.EDR, Width: 4}
	if n.Type != fabric.Switch {
		p.GUID = n.GUID + fabric.GUID(len(n.Ports))
	}
	n.Ports = append(n.Ports, p)
	return n.PortID(uint8(len(n.Ports) - 1))
}
