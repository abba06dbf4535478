package browser

import "testing"

func TestADrainedCableIsShownWithItsReason(t *testing.T) {
	p := simulate(t, "sim")
	p.heddle.Run(t, "drain", "leaf0001/7", "--reason", "ticket 4711", "--for", "2h")
	p.see("#drains", "leaf0001/7 to spine0000/3: ticket 4711, until")
	p.see("#map .cable.drained", "leaf0001/7")
	p.count("#map .ring.idle, #map .callout", 0) // its switches are in service
	p.find("spine0000")
	p.see("#ports tr:nth-child(3)", "Drained: ticket 4711")
	p.count("#ports .drained", 1)
	p.press("#drains button", "ticket 4711")
	p.see("#cable", "ticket 4711")

	// A cable that is down on purpose is no problem, until its drain ends.
	p.press("#cable button", "Unplug")
	p.see("#drains", "Drained and down")
	p.heddle.Run(t, "disable", "leaf0004/12", "--reason", "symbol errors")
	p.see("#drains", "Disabled")
	p.count("#map .cable.drained.broken", 2)
	p.see("#findings", "None.")
	p.see("#summary", "2 drains")

	p.heddle.Run(t, "undrain", "leaf0001/7")
	p.see("#findings", "Link lost")
	p.heddle.Run(t, "enable", "leaf0004/12")
	p.count("#drains[hidden]", 1)
	p.count("#map .drained", 0)
}

func TestADrainedSwitchIsShownWithItsReason(t *testing.T) {
	p := simulate(t, "sim:leafspine:2,3,4,1")
	p.heddle.Run(t, "drain", "spine0002", "--reason", "new firmware")
	p.see("#map .callout", "spine0002 (drained)")
	p.count("#map .cable.drained", 2)
	p.press("#drains button", "spine0002: new firmware")
	p.see("#node-facts", "Switch drained: new firmware")
	p.find("leaf0001")
	p.see("#ports tr:has(.drained)", "spine0002")
	p.see("#ports .drained", "Switch drained: new firmware")
	p.count("#ports .drained", 1)
	p.photograph("drained")

	p.heddle.Run(t, "sim", "unplug", "spine0002/1")
	p.count("#map .cable.drained.broken", 1)
	p.heddle.Run(t, "sim", "unplug", "spine0002/2")
	p.see("#drains", "Switch drained and gone")
	p.count("#map .cable.drained.broken", 2)
	p.see("#findings", "None.")
}
