package sim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

func TestTrapsRepeatUntilRepressed(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.manage()
		r.SetFaults(sim.Faults{LoseTraps: true})
		r.Unplug(at(hostB, 1))
		time.Sleep(2500 * time.Millisecond)
		equal(t, "a lost trap", r.next(), nil)
		r.SetFaults(sim.Faults{})
		time.Sleep(time.Second)
		r.repress(mad.TrapLinkStateChange, 3)
		time.Sleep(time.Minute)
		equal(t, "a trap after its repress", r.next(), nil)

		r.Unplug(at(left, 2)) // right's way to the SM
		r.repress(mad.TrapLinkStateChange, 2)
		equal(t, "a trap from beyond the cut", r.next(), nil)
	})
}

func TestDescribeAndStorm(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.manage()
		r.Describe(hostB, "renamed")
		equal(t, "change flags", r.repress(mad.TrapLocalChange, 4)[21], mad.ChangedDescription)
		equal(t, "description", (*mad.NodeDescription)(r.get(toB, mad.AttrNodeDescription, 0).Data()).Text(), "renamed")
		r.Storm(right, 100)
		for range 100 {
			r.repress(mad.TrapLinkStateChange, 3)
		}
		equal(t, "traps repressed", r.Counts().TrapsRepressed, 102)
	})
}

func TestRecabling(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		truth := func() *fabric.Port { return r.Snapshot().Topology.Port(at(hostB, 1)) }
		r.Unplug(at(right, 1))
		equal(t, "an unplugged host", truth(), nil)
		r.Replug(at(hostB, 1))
		equal(t, "its state and LID", [2]int{int(truth().State), int(truth().LID)}, [2]int{int(fabric.Init), 4})

		r.Retrain(at(right, 1), fabric.QDR, 1)
		equal(t, "a degraded rate", truth().Rate(), 10)
		equal(t, "supported widths", r.portInfo(toB, 1).LinkWidthSupported(), 3)
		r.Plug(at(hostB, 1), at(left, 4))
		equal(t, "the rate of a new cable", truth().Rate(), 100)
		equal(t, "at the old and the new place", [2]bool{r.answers(toB), r.answers("\x01\x04")}, [2]bool{false, true})

		r.PowerOff(right)
		equal(t, "nodes", len(r.Snapshot().Topology.Nodes()), 3)
		r.PowerOn(right)
		equal(t, "LID and top after a reboot", r.portInfo(toRight, 0).LID()+r.switchInfo(toRight).LinearFDBTop(), 0)
	})
}

func TestAClone(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.Add(newNode(9, fabric.Adapter, 1))
		r.SetGUID(9, hostB)
		r.Plug(at(9, 1), at(left, 4))
		info := (*mad.NodeInfo)(r.get("\x01\x04", mad.AttrNodeInfo, 0).Data())
		equal(t, "its GUIDs", [2]uint64{info.NodeGUID(), info.PortGUID()}, [2]uint64{4, 4 << 8})
		equal(t, "the original's place", r.Snapshot().Topology.Port(at(hostB, 1)).Peer, at(right, 1))
		equal(t, "nodes", len(r.Snapshot().Topology.Nodes()), 4)
		r.SetGUID(9, 9)
		equal(t, "nodes once it is mended", len(r.Snapshot().Topology.Nodes()), 5)
	})
}

func TestFaultyNodes(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.bringUp()
		r.Silence(right, true)
		equal(t, "itself, through it, and by its table", [3]bool{r.answers(toRight), r.answers(toB), r.reachesB()}, [3]bool{false, false, true})
		r.Silence(right, false)

		r.Garble(hostB, true)
		equal(t, "a garbled GUID is right", (*mad.NodeInfo)(r.get(toB, mad.AttrNodeInfo, 0).Data()).NodeGUID() == 4, false)

		sets := 0
		r.OnSet(func() { sets += len(r.Snapshot().Tables) / 2 })
		r.Refuse(right, true)
		equal(t, "a refused Set", r.setTop(toRight, 9), mad.StatusInvalidValue)
		equal(t, "the top", r.switchInfo(toRight).LinearFDBTop(), 4)
		r.mustSetTop(toLeft, 9)
		equal(t, "calls of the hook", sets, 1)
	})
}

func TestLosingTheDevice(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		port := attach(t, r.Fabric, at(hostB, 1))
		must(t, port.Claim())
		r.RemoveDevice(at(hostB, 1))
		_, err := r.Open(at(hostB, 1))
		for _, err := range []error{err, port.Receive(new(transport.Packet)), port.Send(routed(1, mad.Get, 0))} {
			equal(t, "ErrDeviceLost", errors.Is(err, transport.ErrDeviceLost), true)
		}
		r.RestoreDevice(at(hostB, 1))
		must(t, attach(t, r.Fabric, at(hostB, 1)).Claim())
		_, err = r.Open(at(hostB, 3))
		equal(t, "an unknown port opens", err == nil, false)
	})
}
