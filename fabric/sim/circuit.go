package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// hopTime is how long a packet takes from one switch to the next.
const hopTime = 150 * time.Nanosecond

// A circuit is a forwarding loop with packets in it. They are not moved one by
// one: what they did is worked out from the time that has passed, whenever a
// counter is read or the loop changes.
type circuit struct {
	lid     uint16
	exits   []*port
	packets int
	settled time.Time
	owed    float64 // the part of a lap that has not been counted yet
	random  *rand.Rand
}

// circulate leaves a packet for lid in the loop that it has just been round, and
// that starts with exit.
func (f *Fabric) circulate(exit *port, lid uint16) {
	exit.settle()
	i := slices.IndexFunc(exit.counters.circuits, func(c *circuit) bool { return c.lid == lid })
	if i < 0 {
		c := &circuit{lid: lid, settled: time.Now(), random: f.random}
		i = len(exit.counters.circuits)
		for p := exit; len(c.exits) == 0 || p != exit; p = p.peer.node.lftPort(lid) {
			c.exits, p.counters.circuits = append(c.exits, p), append(p.counters.circuits, c)
		}
	}
	c := exit.counters.circuits[i]
	c.packets++
	for _, p := range c.exits {
		f.counts.MostOnLink = max(f.counts.MostOnLink, p.circulating())
	}
}

// circulating counts the packets in all the loops that leave by p.
func (p *port) circulating() (packets int) {
	for _, c := range p.counters.circuits {
		packets += c.packets
	}
	return packets
}

// Circulating returns how many packets are going round forwarding loops.
func (f *Fabric) Circulating() (packets int) {
	f.locked(func() {
		for _, n := range f.nodes {
			for i := range n.ports {
				p := &n.ports[i]
				p.settle()
				for _, c := range p.counters.circuits {
					if c.exits[0] == p {
						packets += c.packets
					}
				}
			}
		}
	})
	return packets
}

// settle brings the port's counters up to date.
func (p *port) settle() {
	for _, end := range [...]*port{p, p.peer} {
		if end != nil {
			for _, c := range end.counters.circuits {
				c.settle()
			}
		}
	}
}

func (c *circuit) settle() {
	now := time.Now()
	left := now.Sub(c.settled).Seconds()
	c.settled = now
	for c.packets > 0 && left > 0 {
		rate := c.lapsPerSecond()
		laps, fatal := c.lapsUntilLoss()
		if laps >= left*rate {
			whole, part := math.Modf(c.owed + left*rate)
			c.owed = part
			c.lap(uint64(whole))
			return
		}
		c.lap(uint64(laps))
		c.lose(fatal)
		left -= laps / rate
	}
}

// lapsPerSecond is for all the packets together. Loops share a link equally.
func (c *circuit) lapsPerSecond() float64 {
	rate := float64(c.packets) / float64(len(c.exits)) / hopTime.Seconds()
	for _, p := range c.exits {
		line := p.active.speed.LaneRate() * float64(p.active.width) * 1e9 / (packetWords * fabric.WordBytes * 8)
		rate = min(rate, line/float64(len(p.counters.circuits)))
	}
	return rate
}

// lapsUntilLoss draws how long it is until a packet is destroyed, and at which hop.
func (c *circuit) lapsUntilLoss() (laps float64, hop int) {
	laps = math.Inf(1)
	for i, p := range c.exits {
		if chance := p.peer.counters.corruption; chance > 0 {
			drawn := c.random.ExpFloat64() / -math.Log1p(-chance)
			if drawn < laps {
				laps, hop = drawn, i
			}
		}
	}
	return laps, hop
}

func (c *circuit) lap(laps uint64) {
	for _, p := range c.exits {
		p.pass(laps)
	}
}

// lose destroys a packet. A switch has begun to pass it on before it knows, so it
// marks the end as bad, and the next switch counts that.
func (c *circuit) lose(hop int) {
	c.packets--
	c.exits[hop].destroy()
	if next := (hop + 1) % len(c.exits); next != hop {
		c.exits[next].peer.counters.add(fabric.RcvRemotePhysicalErrors, 1)
	}
}

// end discards the packets at p, which counts them as c.
func (c *circuit) end(p *port, as fabric.Counter) {
	c.settle()
	p.counters.add(as, uint64(c.packets))
	for _, exit := range c.exits {
		exit.counters.circuits = slices.DeleteFunc(exit.counters.circuits, func(other *circuit) bool { return other == c })
	}
}

// linkGoesDown is called while p still has its peer.
func (p *port) linkGoesDown() {
	for _, end := range [...]*port{p, p.peer} {
		for len(end.counters.circuits) > 0 {
			end.counters.circuits[0].end(end, fabric.XmitDiscards)
		}
		end.counters.add(fabric.LinkDowned, 1)
	}
}

// lftChanged ends the loops that the switch no longer forwards along.
func (n *node) lftChanged() {
	for i := range n.ports {
		p := &n.ports[i]
		for _, c := range slices.Backward(p.counters.circuits) {
			if n.lftPort(c.lid) != p {
				before := slices.Index(c.exits, p) + len(c.exits) - 1
				c.end(c.exits[before%len(c.exits)].peer, fabric.RcvSwitchRelayErrors)
			}
		}
	}
}
