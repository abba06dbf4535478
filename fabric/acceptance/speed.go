package acceptance

import (
	"cmp"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	notActive = cause{"link_not_active", fabric.Warning, "link", "up and not Active", "No master has configured it. See the master's log."}
	slowHost  = cause{"slow_host_link", fabric.Warning, "host link", "slower than most of the same device on the same switch", reseat + " Check that the cable and the card are rated for the higher speed."}
)

func checkSpeed(e *examination) {
	t, rates, unread := e.topology, map[float64]uint64{}, unknowns{}
	for a, b := range t.Cables() {
		near, far := t.Port(a), t.Port(b)
		if near.State != fabric.Active || far.State != fabric.Active {
			e.add(notActive, a, "%s is in state %v", e.link(a), min(near.State, far.State))
		}
		if rate := max(near.Rate(), far.Rate()); rate > 0 {
			rates[rate]++
		} else {
			unread[e.name(a)] = "neither end gives a speed and a width"
		}
	}
	degraded := e.named()
	for n := range t.Switches() {
		e.checkHostRates(n, degraded)
	}
	links := t.Summary().Cables
	e.scope("%s, each against what its ends allow and what its like have.", count(links, "link"))
	e.reportUnknowns(unread, links, "link", "had no rate")
	plot(e, "Links by rate", "links", rates, func(rate float64) string { return fmt.Sprintf("%g Gb/s", rate) })
}

// checkHostRates finds the link that is as fast as its ends enable, when one of them enables too little.
func (e *examination) checkHostRates(n *fabric.Node, named map[fabric.PortID]bool) {
	byDevice, halves := map[uint16][]uint8{}, 0
	isHalf := func(p *fabric.Port) bool { return p.Width == 2 && p.Speed >= fabric.HDR }
	for number := range n.Ports {
		p := &n.Ports[number]
		if far := e.topology.Node(p.Peer.Node); far != nil && far.IsHost() && p.Rate() > 0 {
			byDevice[far.DeviceID] = append(byDevice[far.DeviceID], uint8(number))
		}
		if isHalf(p) {
			halves++
		}
	}
	for _, numbers := range byDevice {
		rates := map[float64]int{}
		for _, number := range numbers {
			rates[n.Ports[number].Rate()]++
		}
		usual, most := commonest(rates, cmp.Compare)
		for _, number := range numbers {
			p, id := &n.Ports[number], n.PortID(number)
			if split := isHalf(p) && halves > 1; 4*most >= 3*len(numbers) && p.Rate() < usual && !split && !named[id] {
				e.add(slowHost, id, "%s runs at %dx %v (%g Gb/s), and %d like it at %g Gb/s", e.link(id), p.Width, p.Speed, p.Rate(), most, usual)
			}
		}
	}
}
