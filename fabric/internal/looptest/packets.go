package looptest

import (
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// slowestHop is far longer than a moving packet takes from one switch to the next.
const slowestHop = 10 * time.Microsecond

// A circuit is a loop that is in the switches. Nothing can count its packets, so
// held is the most there can be: it falls only when the loop is shown to be empty.
type circuit struct {
	lid          fabric.LID
	links        []*link
	wanted, held int
	fed          time.Time // when its last packet had been sent
}

// Fill returns the LIDs to send a packet to, so that each loop has what it should.
// Loops take turns, and none gets a packet that would put a link over its cap.
// Call Sent when they have gone.
func (t *Test) Fill() (packets []fabric.LID) {
	for more := true; more; {
		more = false
		for _, c := range t.circuits {
			if c.held < c.wanted && t.hasRoom(c) {
				c.admit()
				packets, more = append(packets, c.lid), true
			}
		}
	}
	return packets
}

// Inject is Fill for count more packets in each loop through a switch, or with no
// switch in every loop. Those that the cap withholds are not owed.
func (t *Test) Inject(count int, at fabric.GUID) (packets []fabric.LID, result fabric.Injection) {
	chosen := slices.DeleteFunc(slices.Clone(t.circuits), func(c *circuit) bool {
		return at != 0 && !slices.ContainsFunc(c.links, func(l *link) bool { return l.From.Node == at })
	})
	for range count {
		for _, c := range chosen {
			if t.hasRoom(c) {
				c.admit()
				packets, c.wanted = append(packets, c.lid), max(c.wanted, c.held)
			}
		}
	}
	return packets, fabric.Injection{Loops: len(chosen), Sent: len(packets), Withheld: count*len(chosen) - len(packets)}
}

func (t *Test) hasRoom(c *circuit) bool {
	return !slices.ContainsFunc(c.links, func(l *link) bool { return l.packets >= t.settings.LinkPackets })
}

func (c *circuit) admit() {
	c.held++
	for _, l := range c.links {
		l.packets++
	}
}

// Sent notes that packets have left the SM.
func (t *Test) Sent(packets []fabric.LID, now time.Time) {
	t.injected += uint64(len(packets))
	for _, lid := range packets {
		c := t.circuits[lid-t.firstLID]
		c.fed = now
		for _, l := range c.links {
			l.driven = true
		}
	}
}

// writeOffEmptyLoops frees the room of each loop that has lost all its packets.
func (t *Test) writeOffEmptyLoops() {
	for _, c := range t.circuits {
		if slices.ContainsFunc(c.links, c.emptyBy) {
			for _, l := range c.links {
				l.packets -= c.held
			}
			c.held = 0
		}
	}
}

// emptyBy reports whether a link sent less than one live packet would have made it send.
func (c *circuit) emptyBy(l *link) bool {
	from := l.pace.from
	if c.fed.After(from) {
		from = c.fed
	}
	laps := l.pace.to.Sub(from) / (slowestHop * time.Duration(len(c.links)))
	return l.pace.telling && laps > 0 && l.pace.packets < uint64(laps)
}
