package discovery

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// A link that goes down flapLimit times within flapWindow is left out until it
// has been quiet for as long. A host that reboots takes its link down about three times.
const (
	flapLimit  = 5
	flapWindow = time.Minute
)

// A cut is a link whose link was seen to go down.
type cut struct{ near, far *subnet.Port }

// flaps holds the recent times at which each port lost its link.
type flaps map[fabric.PortID][]time.Time

// countFlaps runs once the switches have been examined, when it is known what each cut cost.
func (x *Explorer) countFlaps() {
	now := time.Now()
	for id, times := range x.flaps {
		x.flaps[id] = slices.DeleteFunc(times, func(t time.Time) bool { return now.Sub(t) > flapWindow })
		if len(x.flaps[id]) == 0 {
			delete(x.flaps, id)
		}
	}
	for _, c := range x.cuts {
		// The only way to a switch is better flapping than absent.
		if c.near == x.subnet.Local || c.far == x.subnet.Local || c.far.Node.Switch != nil && !x.subnet.Reachable(c.far) {
			continue
		}
		id := c.near.ID()
		if c.far.Node.Switch != nil && c.far.ID().Less(id) {
			id = c.far.ID()
		}
		x.flaps[id] = append(x.flaps[id], now)
		if len(x.flaps[id]) >= flapLimit {
			x.quarantine(c, now)
		}
	}
	x.cuts = nil
}

func (x *Explorer) quarantine(c cut, now time.Time) {
	trouble := &subnet.Trouble{
		Kind: fabric.FlappingCable, RetryAt: now.Add(flapWindow),
		Message: fmt.Sprintf("the cable from %s to %s went down %d times in %v, and is out of use until it has been quiet for as long",
			c.near.Name(), c.far.Name(), flapLimit, flapWindow),
	}
	c.near.Share(trouble)
	if c.far.Node.Switch != nil {
		c.far.Share(trouble)
		x.held = append(x.held, c)
	}
}

// isOnlyWay reports whether a quarantined ISL leads to a switch that has since lost every other way in.
func (x *Explorer) isOnlyWay(c cut) bool {
	return quarantined(c.near) && (!x.subnet.Reachable(c.near) || !x.subnet.Reachable(c.far))
}

func (x *Explorer) releaseOnlyWays() {
	for _, c := range x.held {
		if x.isOnlyWay(c) {
			c.near.Trouble, c.far.Trouble = nil, nil
			x.probes.add(c.near)
			x.probes.add(c.far)
		}
	}
}

// quarantined reports whether the port's link is held out for flapping.
func quarantined(p *subnet.Port) bool {
	return p.Trouble != nil && p.Trouble.Kind == fabric.FlappingCable && time.Now().Before(p.Trouble.RetryAt)
}

// prolongQuarantine starts the quiet period again.
func prolongQuarantine(p *subnet.Port) {
	if quarantined(p) {
		p.Trouble.RetryAt = time.Now().Add(flapWindow)
	}
}
