package engine

import "github.com/heddle-sm/heddle/fabric/sim"

// changeFirmware reboots a switch into other habits, which it keeps for later events to meet.
func (s *soak) changeFirmware() {
	optional := sim.MFTTop | sim.SwitchLifetime | sim.HOQLife | sim.OperationalVLs | sim.ClientReregister | sim.EnabledLinkModes
	if s.IsOmniPath() {
		optional &^= sim.MFTTop // without which such a switch forwards no multicast
	}
	coin := func() bool { return s.random.IntN(2) == 0 }
	node := pick(s, s.switches)
	s.PowerOff(node)
	s.SetHabits(node, sim.Habits{
		Refuses: sim.Features(s.random.Uint32()) & optional, Ignores: sim.Features(s.random.Uint32()) & optional,
		AcceptsBlocksAboveTop: coin(), ReregistersPort0: coin(), RoutesAdaptively: coin(), CounterSL: uint8(s.random.IntN(2)),
	})
	s.moment()
	s.PowerOn(node)
	s.Limit(pick(s, trunks(s.plan)), 0, pick(s, []uint8{0, 1}))
}
