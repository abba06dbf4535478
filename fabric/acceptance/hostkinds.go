package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// maxKinds bounds the search for a host's like. A site has a few kinds of server.
const maxKinds = 64

// A host is a machine with several ports in the fabric.
type host struct {
	name  string
	ports map[string]fabric.PortID // by adapter's name, as its kind has it
}

// A kind is the hosts that have the same adapters, and those that nearly do.
type kind struct {
	adapters []string // in order
	hosts    []*host
	leaves   map[fabric.GUID]bool
}

// adapterName tells a port from the others of its host.
func adapterName(n *fabric.Node, number uint8) string {
	if len(n.Ports) > 2 {
		return fmt.Sprintf("%s/%d", fabric.Printable(n.AdapterName()), number)
	}
	return fabric.Printable(n.AdapterName())
}

// hostsWithSeveralPorts leaves out a name that several machines may share.
func hostsWithSeveralPorts(t *fabric.Topology) (hosts []*host) {
	byName, shared := map[string]*host{}, map[string]bool{}
	for e := range t.Endpoints() {
		name := e.Node.Host()
		if name == "" {
			continue
		}
		if byName[name] == nil {
			byName[name] = &host{name: fabric.Printable(name), ports: map[string]fabric.PortID{}}
		}
		adapter := adapterName(e.Node, e.Number)
		shared[name] = shared[name] || !byName[name].ports[adapter].IsZero()
		byName[name].ports[adapter] = e.ID()
	}
	for _, name := range slices.SortedFunc(maps.Keys(byName), CompareNames) {
		if len(byName[name].ports) > 1 && !shared[name] {
			hosts = append(hosts, byName[name])
		}
	}
	return hosts
}

// sortIntoKinds starts from the commonest sets of adapters, and has rarer ones join them.
func sortIntoKinds(t *fabric.Topology, hosts []*host) (kinds []*kind) {
	var exact []*kind
	byAdapters := map[string]*kind{}
	for _, h := range hosts {
		adapters := slices.SortedFunc(maps.Keys(h.ports), CompareNames)
		key := strings.Join(adapters, "\n")
		if byAdapters[key] == nil {
			byAdapters[key] = &kind{adapters: adapters, leaves: map[fabric.GUID]bool{}}
			exact = append(exact, byAdapters[key])
		}
		k := byAdapters[key]
		k.hosts = append(k.hosts, h)
		for _, id := range h.ports {
			k.leaves[t.Port(id).Peer.Node] = true
		}
	}
	slices.SortStableFunc(exact, func(a, b *kind) int {
		return cmp.Or(cmp.Compare(len(b.hosts), len(a.hosts)), cmp.Compare(len(b.adapters), len(a.adapters)))
	})
	for _, k := range exact {
		at := slices.IndexFunc(kinds[:min(len(kinds), maxKinds)], k.resembles)
		if at < 0 {
			kinds = append(kinds, k)
		} else {
			kinds[at].absorb(k)
		}
	}
	return kinds
}

func (k *kind) includes(other *kind) bool {
	return !slices.ContainsFunc(other.adapters, func(name string) bool { return !slices.Contains(k.adapters, name) })
}

// resembles reports whether k's hosts are those of a commoner kind, with some adapters missing, added or
// under other names. One with half as many, such as a management server, is of a kind of its own.
func (k *kind) resembles(common *kind) bool {
	own, usual, rare := len(k.adapters), len(common.adapters), len(k.hosts) < fewestAlike
	switch {
	case own < usual:
		return 2*own > usual && common.includes(k)
	case own > usual:
		return rare && 2*usual > own && k.includes(common)
	}
	return rare && slices.ContainsFunc(slices.Collect(maps.Keys(k.leaves)), func(leaf fabric.GUID) bool { return common.leaves[leaf] })
}

// absorb matches as many adapters by their order, and more or fewer by their names.
func (k *kind) absorb(other *kind) {
	for _, h := range other.hosts {
		ports := map[string]fabric.PortID{}
		for i, name := range k.adapters {
			own := name
			if len(other.adapters) == len(k.adapters) {
				own = other.adapters[i]
			}
			if id, has := h.ports[own]; has {
				ports[name] = id
			}
		}
		k.hosts = append(k.hosts, &host{name: h.name, ports: ports})
	}
}
