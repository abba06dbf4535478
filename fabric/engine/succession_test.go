package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestADrainStaysWithItsPlaceWhenTheSwitchIsReplaced(t *testing.T) {
	for _, target := range []string{"spine0001/0", "spine0001/2"} {
		for _, restart := range []bool{false, true} {
			inLab(t, "leafspine:3,2,2,1", func(l *lab) {
				m, port := l.up(), l.port(target)
				if _, err := m.Apply(l.Context(), AddDrain(fabric.Drain{Port: port, Reason: "worn"})); err != nil {
					l.Fatal(err)
				}
				l.PowerOff(port.Node)
				l.await(m.whole)
				l.pass(tick)
				if restart {
					m.stop()
				}
				const spare = 0x5151
				drained := l.port("leaf0001/4") // which leads to port 2 of the spine
				l.OnSet(func() {
					for lid, exit := range l.Snapshot().Tables[drained.Node].Entries() {
						if exit == drained.Number {
							l.Errorf("%s: LID %d is routed over the drained link", target, lid)
						}
					}
				})
				l.SetGUID(port.Node, spare)
				l.PowerOn(port.Node)
				if restart {
					m = l.start(on(m.disk))
				}
				l.await(func() error {
					if drains := m.disk.Intent().Drains; !slices.ContainsFunc(drains, covering(fabric.PortID{Node: spare, Number: port.Number})) || drains[0].Reason != "worn" {
						return fmt.Errorf("the stored drains are %v", drains)
					}
					return nil
				})
				l.pass(tick)
				l.OnSet(nil)
				if status := m.Status(); !status.Up || len(status.Problems) > 0 || len(m.disk.logged(fabric.IntentChanged)) != 2 {
					l.Errorf("%v; %v", status.Problems, m.disk.logged(fabric.IntentChanged))
				}
			})
		}
	}
}
