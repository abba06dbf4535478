package fabric

import "fmt"

// Timers are the times and counts that an SM gives every port and switch. A time n stands for 4.096 µs × 2^n.
type Timers struct {
	// SubnetTimeout is the longest that a packet takes to cross the subnet. Path and multicast records give it as their lifetime.
	SubnetTimeout uint8
	// SwitchLifetime is how long a packet may stay in a switch, and HOQLife at the head of a queue. From 20, it may for ever.
	SwitchLifetime, HOQLife uint8
	// VLStallCount is how many packets in a row may outlive HOQLife before their VL counts as stalled.
	VLStallCount uint8
	// These two hold instead on a switch port that faces a CA or a router.
	LeafHOQLife, LeafVLStallCount uint8
	// A port sends a trap when it has had more physical errors, or buffer overruns, than these.
	PhyErrorThreshold, OverrunThreshold uint8
}

// DefaultTimers returns those that InfiniBand sites have long run with. The leaf's
// HOQLife is shorter, so that a stalled host holds up less of the fabric.
func DefaultTimers() Timers {
	return Timers{
		SubnetTimeout: PacketLifetime, SwitchLifetime: 18, HOQLife: 18, VLStallCount: 7,
		LeafHOQLife: 16, LeafVLStallCount: 7, PhyErrorThreshold: 8, OverrunThreshold: 8,
	}
}

// OrDefault returns DefaultTimers in place of the zero value.
func (t Timers) OrDefault() Timers {
	if t == (Timers{}) {
		return DefaultTimers()
	}
	return t
}

// Validate names the first that its field cannot hold, as its flag does.
func (t Timers) Validate() error {
	for _, f := range []struct {
		name        string
		value, most uint8
	}{
		{"subnet-timeout", t.SubnetTimeout, 31},
		{"switch-lifetime", t.SwitchLifetime, 31},
		{"hoq-life", t.HOQLife, 31},
		{"leaf-hoq-life", t.LeafHOQLife, 31},
		{"vl-stall-count", t.VLStallCount, 7},
		{"leaf-vl-stall-count", t.LeafVLStallCount, 7},
		{"phy-error-threshold", t.PhyErrorThreshold, 15},
		{"overrun-threshold", t.OverrunThreshold, 15},
	} {
		if f.value > f.most {
			return fmt.Errorf("%s is %d: want 0 to %d", f.name, f.value, f.most)
		}
	}
	return nil
}
