package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// maxPort is the highest port number: the next one means no route.
	maxPort = 254
	// maxLMC is the most that PortInfo's three bits can say.
	maxLMC = 7
)

// A Peer is the far end of a switch's port: a switch by its index in the input,
// and its port, which is zero unless the link is an ISL.
type Peer struct {
	Peer     int32
	PeerPort uint8
	Rate     float32
}

// PeerLike lets a caller pass its own type of Peer, without a copy of every port.
type PeerLike interface {
	~struct {
		Peer     int32
		PeerPort uint8
		Rate     float32
	}
}

// A SwitchInput describes a switch to New.
type SwitchInput[P PeerLike] struct {
	GUID, System GUID
	LID          LID
	Peers        []P // by port, from 0
}

// New checks a fabric, and names the first fault in it. The Network shares no
// memory with the arguments.
func New[P PeerLike](switches []SwitchInput[P], ends []EndPort) (*Network, error) {
	if len(switches) == 0 { // HCAs linked back to back need no tables
		ends = nil
	}
	b := builder[P]{switches: switches, given: ends, net: new(Network)}
	for _, step := range []func() error{b.addSwitches, b.addISLs, b.addEndPorts, b.net.addTargets} {
		err := step()
		if err != nil {
			return nil, fmt.Errorf("malformed graph: %w", err)
		}
	}
	return b.net, nil
}

type builder[P PeerLike] struct {
	switches []SwitchInput[P]
	given    []EndPort
	net      *Network
}

func (b *builder[P]) addSwitches() error {
	n := b.net
	if len(b.switches)+len(b.given) > int(MaxUnicastLID) {
		return fmt.Errorf("%d switches and %d end ports need more than the %d unicast LIDs",
			len(b.switches), len(b.given), MaxUnicastLID)
	}
	sorted := slices.SortedFunc(slices.Values(b.switches), func(x, y SwitchInput[P]) int { return cmp.Compare(x.GUID, y.GUID) })
	n.Switches, n.First = make([]Switch, len(sorted)), make([]int32, len(sorted)+1)
	n.Index = make(map[GUID]int32, len(sorted))
	for s, sw := range sorted {
		if s > 0 && sorted[s-1].GUID == sw.GUID {
			return fmt.Errorf("two switches have the GUID %v", sw.GUID)
		}
		if len(sw.Peers) > maxPort+1 {
			return fmt.Errorf("switch %v has %d ports, and the limit is %d", sw.GUID, len(sw.Peers)-1, maxPort)
		}
		width := max(1, len(sw.Peers))
		n.Switches[s] = Switch{GUID: sw.GUID, System: cmp.Or(sw.System, sw.GUID), LID: sw.LID}
		n.Index[sw.GUID], n.First[s+1], n.Radix = int32(s), n.First[s]+int32(width), max(n.Radix, width)
	}
	return nil
}

func (b *builder[P]) addISLs() error {
	n := b.net
	place := make([]int32, len(b.switches))
	for i, sw := range b.switches {
		place[i] = n.Index[sw.GUID]
	}
	n.Channels = make([]Channel, n.First[len(n.Switches)])
	n.Far = Filled(len(n.Channels), DeadEnd)
	isls := make([]int32, 0, len(n.Channels))
	for i, sw := range b.switches {
		s, start := place[i], len(isls)
		for c := n.First[s]; c < n.First[s+1]; c++ {
			n.Channels[c] = Channel{From: s, To: None, Back: None}
		}
		for port, peer := range sw.Peers {
			t := Peer(peer)
			if t.PeerPort == 0 {
				continue
			}
			if err := b.checkISL(int32(i), uint8(port)); err != nil {
				return fmt.Errorf("switch %v port %d %w", sw.GUID, port, err)
			}
			c, far := n.First[s]+int32(port), place[t.Peer]
			n.Channels[c] = Channel{From: s, To: far, Back: n.First[far] + int32(t.PeerPort), Rate: t.Rate}
			n.Far[c] = uint16(far)
			if far != s {
				isls = append(isls, c)
			}
		}
		n.Switches[s].ISLs = isls[start:len(isls):len(isls)]
	}
	return nil
}

func (b *builder[P]) checkISL(s int32, port uint8) error {
	t := Peer(b.switches[s].Peers[port])
	switch {
	case port == 0, t.Peer == s && t.PeerPort == port:
		return fmt.Errorf("cannot have a cable to port %d", t.PeerPort)
	case t.Peer < 0 || int(t.Peer) >= len(b.switches):
		return fmt.Errorf("leads to switch index %d, and there are %d switches", t.Peer, len(b.switches))
	case !(t.Rate >= 0) || math.IsInf(float64(t.Rate), 0):
		return fmt.Errorf("has the rate %v", t.Rate)
	}
	far := &b.switches[t.Peer]
	if int(t.PeerPort) >= len(far.Peers) || Peer(far.Peers[t.PeerPort]).Peer != s || Peer(far.Peers[t.PeerPort]).PeerPort != port {
		return fmt.Errorf("leads to switch %v port %d, which does not lead back", far.GUID, t.PeerPort)
	}
	return nil
}

func (b *builder[P]) addEndPorts() error {
	n := b.net
	plugged := Filled(len(n.Channels), None)
	for i, e := range b.given {
		if e.Switch < 0 || int(e.Switch) >= len(b.switches) {
			return fmt.Errorf("end port %v is on switch index %d, and there are %d switches", e.GUID, e.Switch, len(b.switches))
		}
		sw := &b.switches[e.Switch]
		c := n.First[n.Index[sw.GUID]] + int32(e.Port)
		switch {
		case e.Port == 0 || int(e.Port) >= len(sw.Peers):
			return fmt.Errorf("end port %v is on port %d, which switch %v does not have", e.GUID, e.Port, sw.GUID)
		case Peer(sw.Peers[e.Port]).PeerPort != 0 || plugged[c] != None:
			return fmt.Errorf("end port %v is on switch %v port %d, which has another cable", e.GUID, sw.GUID, e.Port)
		case e.LMC > maxLMC:
			return fmt.Errorf("end port %v has LMC %d, and the limit is %d", e.GUID, e.LMC, maxLMC)
		case e.Class > Other:
			return fmt.Errorf("end port %v has the unknown class %d", e.GUID, e.Class)
		}
		plugged[c] = int32(i)
	}
	n.EndPorts = make([]EndPort, 0, len(b.given))
	for s := range n.Switches {
		start := len(n.EndPorts)
		for _, i := range plugged[n.First[s]:n.First[s+1]] {
			if i != None {
				n.EndPorts = append(n.EndPorts, b.given[i])
				n.EndPorts[len(n.EndPorts)-1].Switch = int32(s)
			}
		}
		n.Switches[s].EndPorts = n.EndPorts[start:]
	}
	return nil
}

func (n *Network) addTargets() error {
	vacant := Target{Switch: None, End: None}
	n.Targets = append(make([]Target, 0, 1+len(n.Switches)+len(n.EndPorts)), vacant)
	claim := func(base LID, lmc uint8, t Target) error {
		for lid := int(base); lid < int(base)+1<<lmc; lid++ {
			if !LID(lid).IsUnicast() {
				return fmt.Errorf("%s has LID %d, which is not a unicast LID (1 to %d)", n.holder(t), lid, MaxUnicastLID)
			}
			for lid >= len(n.Targets) {
				n.Targets = append(n.Targets, vacant)
			}
			if other := n.Targets[lid]; other != vacant {
				return fmt.Errorf("%s and %s both have LID %d", n.holder(other), n.holder(t), lid)
			}
			n.Targets[lid], t.Busy = t, false
		}
		return nil
	}
	for s := range n.Switches {
		err := claim(n.Switches[s].LID, 0, Target{Switch: int32(s), End: None})
		if err != nil {
			return err
		}
	}
	for i, e := range n.EndPorts {
		err := claim(e.LID, e.LMC, Target{Switch: e.Switch, End: int32(i), Port: e.Port, Busy: e.Class != Other})
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *Network) holder(t Target) string {
	if t.End == None {
		return "switch " + n.Switches[t.Switch].GUID.String()
	}
	return "end port " + n.EndPorts[t.End].GUID.String()
}
