package fabric

// A Summary counts a topology, and gives what its weakest parts allow.
type Summary struct {
	Switches, Adapters, Routers int
	EndPorts                    int // cabled ports of HCAs and routers
	Cables                      int

	// The least over all cabled ports that report a value; zero if none does.
	MinMTU  uint16  // bytes that a port is capable of
	MinRate float64 // Gb/s
	MinVLs  uint8   // data VLs that a port is capable of
}

// Summary returns the topology's counts and limits.
func (t *Topology) Summary() Summary { return t.summary() }

func summarize(nodes []*Node) (s Summary) {
	for _, n := range nodes {
		switch n.Type {
		case Switch:
			s.Switches++
		case Router:
			s.Routers++
		default:
			s.Adapters++
		}
		for i := range n.Ports {
			p := &n.Ports[i]
			if p.Peer.IsZero() {
				continue
			}
			if n.Type != Switch {
				s.EndPorts++
			}
			if n.PortID(uint8(i)).Less(p.Peer) {
				s.Cables++
			}
			s.MinMTU, s.MinRate, s.MinVLs = leastKnown(s.MinMTU, p.MTUCap), leastKnown(s.MinRate, p.Rate()), leastKnown(s.MinVLs, p.VLCap)
		}
	}
	return s
}

// leastKnown is min, for values that are zero when unknown.
func leastKnown[T uint8 | uint16 | float64](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
