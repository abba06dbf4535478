package fabric

import (
	"cmp"
	"fmt"
	"slices"
)

// DropLane is the VL that a service level is mapped to for its packets to be discarded.
const DropLane = 15

// QoS is the VL tables of the ports. The zero value leaves the ports' own in place.
//
// Routes are verified with all traffic on one VL, so they are sound however the
// SLs are spread over VLs or merged, since all the ports of ISLs have the same tables.
type QoS struct {
	SLToVL    []uint8      // the VL of each of the 16 service levels
	High, Low []LaneWeight // the arbitration tables
	HighLimit uint8        // 4 KiB units of high priority before a low one; 255 is no limit

	// Each of these, if not nil, takes the place of the tables above for one kind of port. A
	// switch's enhanced port 0 is given none but its own.
	CAs, Routers, Port0 *QoS
}

// For returns the tables of one port of a node.
func (q *QoS) For(node NodeType, port uint8) *QoS {
	switch {
	case node == Adapter:
		return cmp.Or(q.CAs, q)
	case node == Router:
		return cmp.Or(q.Routers, q)
	case port == 0:
		return cmp.Or(q.Port0, &noQoS)
	}
	return q
}

var noQoS QoS

// A LaneWeight is a VL's turn in arbitration, in units of 64 bytes.
type LaneWeight struct{ Lane, Weight uint8 }

// Arbitrates reports whether the arbitration tables are to be written.
func (q QoS) Arbitrates() bool { return len(q.High)+len(q.Low) > 0 }

// Validate refuses tables that are malformed, or under which a level in use would carry nothing.
func (q QoS) Validate(levelsInUse ...uint8) error {
	for i, own := range []*QoS{q.CAs, q.Routers, q.Port0} {
		if own == nil {
			continue
		}
		if err := own.Validate(levelsInUse...); err != nil {
			return fmt.Errorf("for %s: %w", [...]string{"CAs", "routers", "port 0"}[i], err)
		}
	}
	const levels, entries = 16, 64
	turns := slices.Concat(q.High, q.Low)
	switch {
	case len(q.SLToVL) != 0 && len(q.SLToVL) != levels:
		return fmt.Errorf("sl-to-vl has %d VLs: want one for each of %d service levels", len(q.SLToVL), levels)
	case slices.ContainsFunc(q.SLToVL, func(vl uint8) bool { return vl > DropLane }):
		return fmt.Errorf("sl-to-vl has a VL above %d", DropLane)
	case len(q.High) > entries || len(q.Low) > entries:
		return fmt.Errorf("an arbitration table has more than %d entries", entries)
	case slices.ContainsFunc(turns, func(t LaneWeight) bool { return t.Lane >= DropLane }):
		return fmt.Errorf("an arbitration table has a VL above %d", DropLane-1)
	case q.Arbitrates() && len(q.SLToVL) == 0:
		return fmt.Errorf("arbitration tables need sl-to-vl, to know which of the %d service levels they would starve", levels)
	}
	for level, vl := range q.SLToVL {
		served := slices.ContainsFunc(turns, func(t LaneWeight) bool { return t.Lane == vl && t.Weight > 0 })
		switch inUse := level == 0 || slices.Contains(levelsInUse, uint8(level)); {
		case inUse && vl == DropLane:
			return fmt.Errorf("sl-to-vl drops service level %d, which is in use", level)
		case inUse && q.Arbitrates() && !served:
			return fmt.Errorf("service level %d is in use, and its VL, %d, has no weight in either arbitration table", level, vl)
		}
	}
	return nil
}
