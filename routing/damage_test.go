package routing

import "slices"

func (f *fabric) clone() *fabric {
	c := &fabric{Graph{slices.Clone(f.Switches), slices.Clone(f.EndPorts)}, f.random}
	for s := range c.Switches {
		c.Switches[s].Trunks = slices.Clone(c.Switches[s].Trunks)
	}
	return c
}

// An outlet is a switch's index and port.
type outlet struct {
	s    int32
	port uint8
}

func (f *fabric) links() (all []outlet) {
	for s, sw := range f.Switches {
		for port, t := range sw.Trunks {
			if t.Cabled() {
				all = append(all, outlet{int32(s), uint8(port)})
			}
		}
	}
	return all
}

func (f *fabric) trunk(o outlet) *Trunk { return &f.Switches[o.s].Trunks[o.port] }

func (f *fabric) setRate(o outlet, rate float32) {
	t := f.trunk(o)
	t.Rate, f.trunk(outlet{t.Peer, t.PeerPort}).Rate = rate, rate
}

func (f *fabric) withCut(cuts ...outlet) *fabric {
	c := f.clone()
	for _, o := range cuts {
		if t := *c.trunk(o); t.Cabled() {
			*c.trunk(o), *c.trunk(outlet{t.Peer, t.PeerPort}) = Trunk{}, Trunk{}
		}
	}
	return c
}

// withAnyCut cuts a random cable, unless that would split the fabric.
func (f *fabric) withAnyCut() *fabric {
	if links := f.links(); len(links) > 0 {
		if c := f.withCut(links[f.random.IntN(len(links))]); c.connected() {
			return c
		}
	}
	return f
}

func (f *fabric) withoutSwitch(lost int32) *fabric {
	c := f.withCut(slices.DeleteFunc(f.links(), func(o outlet) bool { return o.s != lost })...)
	c.Switches = slices.Delete(c.Switches, int(lost), int(lost)+1)
	c.EndPorts = slices.DeleteFunc(c.EndPorts, func(e EndPort) bool { return e.Switch == lost })
	c.reindex(func(s int32) int32 {
		if s > lost {
			return s - 1
		}
		return s
	})
	return c
}

func (f *fabric) withoutHosts(gone func(EndPort) bool) *fabric {
	c := f.clone()
	c.EndPorts = slices.DeleteFunc(c.EndPorts, gone)
	return c
}

// shuffled is the same fabric, listed in another order.
func (f *fabric) shuffled() *fabric {
	c, place := f.clone(), f.random.Perm(len(f.Switches))
	for s, sw := range slices.Clone(c.Switches) {
		c.Switches[place[s]] = sw
	}
	c.reindex(func(s int32) int32 { return int32(place[s]) })
	f.random.Shuffle(len(c.EndPorts), func(i, j int) { c.EndPorts[i], c.EndPorts[j] = c.EndPorts[j], c.EndPorts[i] })
	return c
}

func (f *fabric) reindex(to func(int32) int32) {
	for _, o := range f.links() {
		f.trunk(o).Peer = to(f.trunk(o).Peer)
	}
	for i := range f.EndPorts {
		f.EndPorts[i].Switch = to(f.EndPorts[i].Switch)
	}
}

func (f *fabric) distancesFrom(start int32) map[int32]int {
	hops := map[int32]int{start: 0}
	for queue := []int32{start}; len(queue) > 0; queue = queue[1:] {
		for _, t := range f.Switches[queue[0]].Trunks {
			if _, seen := hops[t.Peer]; t.Cabled() && !seen {
				hops[t.Peer], queue = hops[queue[0]]+1, append(queue, t.Peer)
			}
		}
	}
	return hops
}

func (f *fabric) connected() bool { return len(f.distancesFrom(0)) == len(f.Switches) }
