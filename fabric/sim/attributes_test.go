package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

func TestPortStates(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		for i, step := range []struct {
			path  mad.Path
			port  uint32
			state fabric.PortState
			want  mad.Status
		}{
			{toLeft, 2, fabric.Active, mad.StatusInvalidValue}, // from Init
			{toLeft, 2, fabric.Armed, 0},
			{toLeft, 2, fabric.Armed, mad.StatusInvalidValue},  // again
			{toLeft, 2, fabric.Active, mad.StatusInvalidValue}, // the peer is in Init
			{toRight, 2, fabric.Armed, 0},
			{toLeft, 2, fabric.Active, 0},
			{toLeft, 4, fabric.Armed, mad.StatusInvalidValue}, // no cable
		} {
			if got := r.edit(step.path, step.port, enter(step.state)); got != step.want {
				t.Errorf("step %d: got status %#x, want %#x", i, uint16(got), uint16(step.want))
			}
		}
		equal(t, "violations", r.Counts().Violations, 0)

		r.mustSetTop(toLeft, 0)
		r.mustSetTop(toRight, 0)
		r.mustEdit(toLeft, 2, enter(fabric.Down))
		equal(t, "the peer's state", fabric.PortState(r.portInfo(toRight, 2).PortState()), fabric.Init)
		equal(t, "PortStateChange here and there", [2]bool{r.switchInfo(toLeft).PortStateChange(), r.switchInfo(toRight).PortStateChange()}, [2]bool{false, true})
		r.ask(directed(toRight, mad.Set, mad.AttrSwitchInfo, 0, mad.Data{}))
		equal(t, "PortStateChange after writing 0", r.switchInfo(toRight).PortStateChange(), true)

		r.mustEdit(toLeft, 2, func(p *mad.PortInfo) { p.SetPortPhysicalState(mad.PhysDisabled) })
		equal(t, "through a disabled port", r.answers(toRight), false)
		r.mustEdit(toLeft, 2, func(p *mad.PortInfo) { p.SetPortPhysicalState(mad.PhysPolling) })
		equal(t, "through it once enabled", r.answers(toRight), true)
	})
}

func TestLimits(t *testing.T) {
	edit := func(path mad.Path, port uint32, change func(*mad.PortInfo)) func(rig) mad.Status {
		return func(r rig) mad.Status { return r.edit(path, port, change) }
	}
	for name, exceed := range map[string]func(rig) mad.Status{
		"LinkUp":            edit(toB, 1, func(p *mad.PortInfo) { p.SetLID(9); p.SetPortPhysicalState(mad.PhysLinkUp) }),
		"Init":              edit(toB, 1, enter(fabric.Init)),
		"MTU":               edit(toB, 1, func(p *mad.PortInfo) { p.SetNeighborMTU(5) }),
		"lanes":             edit(toB, 1, func(p *mad.PortInfo) { p.SetOperationalVLs(5) }),
		"multicast LID":     edit(toB, 1, func(p *mad.PortInfo) { p.SetLID(0xC000) }),
		"unaligned LID":     edit(toB, 1, func(p *mad.PortInfo) { p.SetLID(6); p.SetLMC(2) }),
		"the other port":    edit(toB, 2, func(*mad.PortInfo) {}),
		"base port 0 state": edit(toLeft, 0, enter(fabric.Armed)),
		"base port 0 LMC":   edit(toLeft, 0, func(p *mad.PortInfo) { p.SetLMC(1) }),
		"top":               func(r rig) mad.Status { return r.setTop(toLeft, 128) },
		"block":             func(r rig) mad.Status { return r.get(toLeft, mad.AttrLinearTable, 2).Status() },
		"block of P_Keys":   func(r rig) mad.Status { return r.get(toB, mad.AttrPKeyTable, 4).Status() },
	} {
		withRig(t, func(t *testing.T, r rig) {
			before := r.Snapshot().Topology.Nodes()
			equal(t, name, exceed(r), mad.StatusInvalidValue)
			equal(t, name+": violations", r.Counts().Violations, 1)
			equal(t, name+": nothing changed", slices.EqualFunc(before, r.Snapshot().Topology.Nodes(), (*fabric.Node).Equal), true)
		}, func(nodes map[fabric.GUID]*fabric.Node) {
			nodes[left].TableCapacity, nodes[hostB].Ports[1].MTUCap = 128, 2048
		})
	}
}

func TestEnhancedPort0IsAnEndPort(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.mustEdit(toLeft, 0, enter(fabric.Armed))
		r.mustEdit(toLeft, 0, enter(fabric.Active))
		equal(t, "EnhancedPort0", r.switchInfo(toLeft).EnhancedPort0(), true)
	}, func(nodes map[fabric.GUID]*fabric.Node) { nodes[left].EnhancedPort0 = true })
}

func TestSpeedsAndWidths(t *testing.T) {
	type codes struct{ width, base, extended, extended2, fdr10 uint8 }
	for _, c := range []struct {
		speed fabric.Speed
		width uint8
		want  codes
	}{
		{fabric.SDR, 1, codes{1, 1, 0, 0, 0}},
		{fabric.DDR, 12, codes{8, 2, 0, 0, 0}},
		{fabric.FDR10, 4, codes{2, 4, 0, 0, 1}},
		{fabric.FDR, 8, codes{4, 4, 1, 0, 0}},
		{fabric.HDR, 2, codes{16, 4, 4, 0, 0}},
		{fabric.XDR, 4, codes{2, 4, 8, 1, 0}},
	} {
		withRig(t, func(t *testing.T, r rig) {
			p, vendor := r.portInfo("", mad.ExtendedSpeeds), r.get("", mad.AttrMellanoxPortInfo, 1)
			equal(t, c.speed.String(), codes{p.LinkWidthActive(), p.LinkSpeedActive(), p.LinkSpeedExtActive(), p.LinkSpeedExtActive2(), vendor.Data()[15]}, c.want)
			equal(t, "the vendor's attribute is known", vendor.Status() == 0, c.speed == fabric.FDR10)
			equal(t, "the switch has extended speeds", r.portInfo(toLeft, 0).CapabilityMask()&mad.CapExtendedSpeeds != 0, c.speed >= fabric.FDR)
			equal(t, "the extended speed without bit 31", r.portInfo("", 0).LinkSpeedExtActive(), 0)
		}, func(nodes map[fabric.GUID]*fabric.Node) {
			for _, p := range []*fabric.Port{&nodes[hostA].Ports[1], &nodes[left].Ports[1]} {
				p.Speed, p.Width = c.speed, c.width
			}
		})
	}
}

func TestTablesAreKeptAboveTheTop(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		equal(t, "by default", r.ask(directed(toLeft, mad.Set, mad.AttrLinearTable, 20, mad.Data{1: 3})).Status(), mad.StatusInvalidValue)
		r.SetHabits(left, sim.Habits{AcceptsBlocksAboveTop: true})
		r.ask(directed(toLeft, mad.Set, mad.AttrLinearTable, 20, mad.Data{1: 3}))
		equal(t, "read back", r.get(toLeft, mad.AttrLinearTable, 20).Data()[1], 3)
		equal(t, "a block that was never written", r.get(toLeft, mad.AttrLinearTable, 21).Data()[1], routing.NoRoute)
		equal(t, "in a snapshot, above the top", r.Snapshot().Tables[left].Port(1281), routing.NoRoute)
		r.mustSetTop(toLeft, 1281)
		equal(t, "in a snapshot", r.Snapshot().Tables[left].Port(1281), 3)
		equal(t, "blocks set", r.Counts().BlocksSet, 1)

		r.ask(directed(toB, mad.Set, mad.AttrPKeyTable, 1, mad.Data{0x80, 0x07}))
		keys := r.Snapshot().Topology.Port(at(hostB, 1)).PKeys
		equal(t, "P_Keys", [3]fabric.PKey{keys[0], keys[32], fabric.PKey(len(keys))}, [3]fabric.PKey{0xFFFF, 0x8007, 33})
	})
}

func TestMKey(t *testing.T) {
	protect := func(r rig, sl uint8) {
		r.mustEdit(toB, 1, func(p *mad.PortInfo) { p.SetMKey(42); p.SetMKeyProtectBits(sl); p.SetMKeyLeasePeriod(60) })
	}
	for sl, shown := range []uint64{42, 0} {
		withRig(t, func(t *testing.T, r rig) {
			protect(r, uint8(sl))
			equal(t, "the key shown", r.portInfo(toB, 1).MKey(), shown)
			equal(t, "a Set without it", r.ask(directed(toB, mad.Set, mad.AttrPKeyTable, 0, mad.Data{})), nil)
		})
	}
	withRig(t, func(t *testing.T, r rig) {
		r.manage()
		protect(r, 2)
		r.key = 42
		intruder := newTool(t, r.Fabric, zeroPort)
		equal(t, "a Get without the key", intruder.answers(toB), false)
		r.repress(mad.TrapBadMKey, 4)
		time.Sleep(time.Minute)
		equal(t, "after a repress has stopped the lease", intruder.answers(toB), false)
		time.Sleep(time.Minute)
		equal(t, "the key, once the lease is over", intruder.portInfo(toB, 1).MKey(), 42)
		equal(t, "violations", intruder.portInfo(toB, 1).MKeyViolations(), 2)
		equal(t, "MKey", r.MKey(at(hostB, 1)), 42)
		r.PowerOff(hostB)
		r.PowerOn(hostB)
		equal(t, "MKey after a reboot", r.MKey(at(hostB, 1)), 0)
	})
}
