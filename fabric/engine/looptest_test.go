package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// loopRecords holds each disk's record.
var loopRecords sync.Map

func (d *disk) LoopRecord() (*fabric.LoopRecord, error) {
	stored, _ := loopRecords.Load(d)
	record, _ := stored.(*fabric.LoopRecord)
	return record, nil
}

func (d *disk) SaveLoopRecord(record *fabric.LoopRecord) error {
	return d.write(func() { loopRecords.Store(d, record) })
}

func (d *disk) hasLoopRecord() bool {
	record, _ := d.LoopRecord()
	return record != nil
}

func loopSettings(duration time.Duration, edits ...func(*fabric.LoopSettings)) fabric.LoopSettings {
	s := fabric.DefaultLoopSettings()
	s.Duration = duration
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

func (m *manager) startLoops(duration time.Duration, edits ...func(*fabric.LoopSettings)) *fabric.LoopTest {
	m.lab.Helper()
	test, err := m.StartLoopTest(m.lab.Context(), loopSettings(duration, edits...))
	if err != nil {
		m.lab.Fatal(err)
	}
	return test
}

func (m *manager) awaitLoops(want fabric.LoopState) *fabric.LoopTest {
	m.lab.Helper()
	m.lab.await(func() error {
		if test := m.LoopTest(); test.State == fabric.LoopsRunning || test.Lingering {
			return errors.New("the loop test has not been cleaned out")
		}
		return nil
	})
	test := m.LoopTest()
	if test.State != want || m.disk.hasLoopRecord() {
		m.lab.Fatalf("the test is in state %d, not %d, or is still stored: %s", test.State, want, test.EndReason)
	}
	return test
}

func (m *manager) runLoops(duration time.Duration, edits ...func(*fabric.LoopSettings)) *fabric.LoopTest {
	m.lab.Helper()
	m.startLoops(duration, edits...)
	return m.awaitLoops(fabric.LoopsCompleted)
}

func (l *lab) requireTables(want routing.Tables) {
	l.Helper()
	if !maps.EqualFunc(l.Snapshot().Tables, want, (*routing.Table).Equal) || l.Circulating() != 0 {
		l.Fatalf("the tables are not as before, or %d packets still circulate", l.Circulating())
	}
}

func (l *lab) requireVerdicts(test *fabric.LoopTest, want fabric.Verdict, reason string) {
	l.Helper()
	for _, c := range test.Cables {
		if c.Verdict != want || !strings.Contains(c.Reason, reason) {
			l.Fatalf("%s has verdict %d, not %d: %s", l.plan.PortName(c.Directions[0].From), c.Verdict, want, c.Reason)
		}
	}
	if len(test.Cables) == 0 {
		l.Fatal("no cable has a verdict")
	}
}

func resultAt(test *fabric.LoopTest, end fabric.PortID) fabric.CableResult {
	return test.Cables[slices.IndexFunc(test.Cables, func(c fabric.CableResult) bool { return c.Directions[0].From == end || c.Directions[0].To == end })]
}

// TestExactlyTheCorruptedCablesFail also runs on the topology file that
// TEST_LOOP_TOPOLOGY names, such as a site's own.
func TestExactlyTheCorruptedCablesFail(t *testing.T) {
	specs := map[string]string{"fat tree": "fattree:4", "torus": "torus:4,3,1,1", "parallel cables": "leafspine:3,2,1,2"}
	if file := os.Getenv("TEST_LOOP_TOPOLOGY"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		specs = map[string]string{"file": string(text)}
	}
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			inLab(t, spec, func(l *lab) {
				m := l.up()
				before := l.Snapshot().Tables
				sound := m.runLoops(300 * time.Millisecond)
				for seed := range uint64(100) {
					corruptAndJudge(m, sound, seed)
					l.requireTables(before)
				}
				if most := l.Counts().MostOnLink; most > fabric.DefaultLoopSettings().LinkPackets {
					l.Errorf("%d packets shared a link", most)
				}
			})
		})
	}
}

func corruptAndJudge(m *manager, sound *fabric.LoopTest, seed uint64) {
	l, random := m.lab, rand.New(rand.NewPCG(seed, 5))
	inLoops := slices.DeleteFunc(slices.Clone(sound.Cables), func(c fabric.CableResult) bool { return c.Loops == 0 })
	bad := map[fabric.PortID]bool{}
	for _, i := range random.Perm(len(inLoops))[:1+random.IntN(3)] {
		receiver := inLoops[i].Directions[random.IntN(2)].To
		bad[receiver] = true
		l.Corrupt(receiver, []float64{1e-8, 1e-7, 1e-6, 1e-5}[random.IntN(4)])
		defer l.Corrupt(receiver, 0)
	}
	for i, c := range m.runLoops(600 * time.Millisecond).Cables {
		want := fabric.Passed
		if sound.Cables[i].Loops == 0 {
			want = fabric.Untested
		}
		if bad[c.Directions[0].To] || bad[c.Directions[1].To] {
			want = fabric.Failed
		}
		for _, d := range c.Directions {
			if c.Verdict != want || d.Failed != bad[d.To] || want == fabric.Passed && d.Bits() == 0 {
				l.Fatalf("seed %d: into %s: verdict %d, not %d, after %d bits: %s", seed, l.plan.PortName(d.To), c.Verdict, want, d.Bits(), c.Reason)
			}
		}
	}
}

func TestStarvedCablesGetOtherLoops(t *testing.T) {
	inLab(t, "torus:4,4,1,1", func(l *lab) {
		m, bad := l.up(), l.port("sw0005/2")
		l.Corrupt(bad, 1e-5)
		for _, c := range m.runLoops(10*time.Second, func(s *fabric.LoopSettings) { s.Redundancy = 1 }).Cables {
			for _, d := range c.Directions {
				if c.Verdict != fabric.Failed && d.ErrorRateBound() > 1e-9 {
					l.Errorf("%s received only %d bits", l.plan.PortName(d.To), d.Bits())
				}
			}
		}
		if events := m.disk.logged(fabric.CableFailed); len(events) != 1 || events[0].Port != bad && events[0].Peer != bad {
			l.Errorf("the events are %v", events)
		}
	})
}

func TestDestroyedPacketsAreReplaced(t *testing.T) {
	inLab(t, "torus:5,1,1,1", func(l *lab) { // a ring has no way round
		m, bad := l.up(), l.port("sw0002/2")
		l.Corrupt(bad, 1e-6)
		test := m.runLoops(10 * time.Second)
		c := resultAt(test, bad)
		if lost := c.Directions[0].Rise[fabric.RcvErrors] + c.Directions[1].Rise[fabric.RcvErrors]; lost < 40 || l.Counts().MostOnLink > 4 {
			l.Errorf("%d packets were destroyed, and %d shared a link", lost, l.Counts().MostOnLink)
		}
	})
}

func TestACableThatCarriedNothingIsNotPassed(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		l.requireVerdicts(m.runLoops(time.Second, func(s *fabric.LoopSettings) { s.Packets = 0 }), fabric.Untested, "no packet has been sent")

		// The packets are dropped at the first switch, while the manager's own cross the cables.
		first := l.guid("leaf0000")
		for _, loop := range m.startLoops(5*time.Second, func(s *fabric.LoopSettings) { s.Packets = 0 }).Loops {
			l.Tamper(first, loop.LID, routing.NoRoute)
		}
		if _, err := m.InjectLoopPackets(l.Context(), 2, 0); err != nil {
			l.Fatal(err)
		}
		l.requireVerdicts(m.awaitLoops(fabric.LoopsCompleted), fabric.Untested, "no test packet was seen")
	})
}

func TestBridgesAndSlowCables(t *testing.T) {
	inLab(t, "leafspine:3,2,1,1", func(l *lab) {
		l.Unplug(l.port("leaf0002/2"))
		l.Retrain(l.port("leaf0001/2"), fabric.QDR, 0)
		test := l.up().runLoops(time.Second)
		if c := resultAt(test, l.port("leaf0002/3")); c.Verdict != fabric.Untested || !strings.Contains(c.Reason, "only cable") {
			l.Errorf("the bridge: %+v", c)
		}
		if c := resultAt(test, l.port("leaf0001/2")); c.Verdict != fabric.Failed || !strings.Contains(c.Reason, "QDR") {
			l.Errorf("the slow cable: %+v", c)
		}
	})
}

func TestScarceLIDsMakeRounds(t *testing.T) {
	small := edited(t, topologyOf(t, "fattree:4"), func(n *fabric.Node) { n.TableCapacity = 64 + 10 })
	inLabOf(t, small, func(l *lab) {
		m := l.up()
		before := l.Snapshot().Tables
		test := m.runLoops(10 * time.Second)
		l.requireVerdicts(test, fabric.Passed, "")
		l.requireTables(before)
		if test.Rounds < 2 || test.Round != test.Rounds {
			l.Errorf("it ended in round %d of %d", test.Round, test.Rounds)
		}
	})
}

func TestRealRoutesNeverChange(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m := l.up()
		before := l.Snapshot().Tables
		l.OnSet(func() {
			for guid, table := range l.Snapshot().Tables {
				for block := range table.ChangedBlocks(before[guid]) {
					if block < before[guid].Blocks() || !m.disk.hasLoopRecord() {
						l.Errorf("block %d of %v changed; stored: %v", block, guid, m.disk.hasLoopRecord())
					}
				}
			}
		})
		test := m.startLoops(time.Second, func(s *fabric.LoopSettings) { s.Exhaustive, s.Length = true, 4 })
		if _, owned := m.Snapshot().Topology.ByLID(test.FirstLID); owned || l.Circulating() == 0 {
			l.Errorf("a port owns a loop LID, or none of the packets circulates")
		}
		l.requireVerdicts(m.awaitLoops(fabric.LoopsCompleted), fabric.Passed, "")
		l.OnSet(nil)
		l.requireTables(before)
	})
}

func TestEveryEndCleansTheSwitches(t *testing.T) {
	for name, end := range map[string]func(*lab, *manager){
		"stop": func(l *lab, m *manager) {
			if test, err := m.StopLoopTest(l.Context()); err != nil || test.State != fabric.LoopsStopped {
				l.Fatal(err, test.EndReason)
			}
		},
		"deadline": func(_ *lab, m *manager) { m.awaitLoops(fabric.LoopsCompleted) },
		"shutdown": func(_ *lab, m *manager) { m.stop() },
		"handover": func(l *lab, m *manager) {
			l.await(l.start(at(l.port("node00035/1")), priority(9)).is(fabric.Master))
			if test := m.awaitLoops(fabric.LoopsAborted); !strings.Contains(test.EndReason, "handing over") {
				l.Error(test.EndReason)
			}
		},
		"crash": func(l *lab, m *manager) {
			m.kill()
			if l.Circulating() == 0 || !m.disk.hasLoopRecord() {
				l.Fatal("the loops and their record should outlive a crash")
			}
			if test := l.up(on(m.disk)).awaitLoops(fabric.LoopsAborted); !strings.Contains(test.EndReason, "interrupted") {
				l.Error(test.EndReason)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, sim.Demo, func(l *lab) {
				m := l.up()
				before := l.Snapshot().Tables
				m.startLoops(2 * time.Minute)
				l.pass(3 * time.Second)
				end(l, m)
				l.requireTables(before)
				if m.disk.hasLoopRecord() {
					l.Error("the test is still stored")
				}
			})
		})
	}
}

func TestACrashAfterAnySetLeavesNoLoop(t *testing.T) {
	for sets := 1; sets <= 16; sets++ {
		inLab(t, "leafspine:2,2,1,1", func(l *lab) {
			m, seen := l.up(), 0
			before := l.Snapshot().Tables
			l.OnSet(func() {
				seen++
				if seen == sets {
					m.unplug()
					go m.stop()
				}
			})
			_, _ = m.StartLoopTest(l.Context(), loopSettings(time.Second)) // it fails if the crash comes first
			l.pass(2 * time.Second)
			m.stop()
			l.OnSet(nil)
			l.up(on(m.disk)).awaitLoops(fabric.LoopsAborted)
			l.requireTables(before)
		})
	}
}

func TestACutEndsTheTestAndFailsItsCable(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m, cut := l.up(), l.port("leaf0001/8")
		m.startLoops(time.Hour)
		l.pass(5 * time.Second)
		l.Unplug(cut)
		test := m.awaitLoops(fabric.LoopsAborted)
		l.await(m.whole)
		if c := resultAt(test, cut); c.Verdict != fabric.Failed || !strings.Contains(c.Reason, "LinkDowned") || l.Circulating() != 0 {
			l.Errorf("%s; %d packets are left; the cable: %+v", test.EndReason, l.Circulating(), c)
		}
	})
}

func TestLoopControls(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m, ctx := l.up(), l.Context()
		test := m.startLoops(time.Hour, func(s *fabric.LoopSettings) { s.Packets, s.Redundancy, s.LinkPackets = 0, 1, 12 })
		core := l.guid("core0000")
		through := slices.DeleteFunc(slices.Clone(test.Loops), func(loop fabric.Loop) bool {
			return !slices.ContainsFunc(loop.Exits, func(p fabric.PortID) bool { return p.Node == core })
		})
		one, err := m.InjectLoopPackets(ctx, 2, core)
		if err != nil || one.Sent != 2*len(through) || l.Circulating() != one.Sent || len(through) == len(test.Loops) {
			l.Fatalf("at one switch: %+v, %v, with %d circulating", one, err, l.Circulating())
		}

		_, err1 := m.ChangeLoopTest(ctx, fabric.LoopChange{EachSweep: new(true)})
		l.pass(time.Millisecond)
		_, err2 := m.Sweep(ctx)
		l.pass(time.Second)
		if cmp.Or(err1, err2) != nil || l.Circulating() != 2*one.Sent {
			l.Fatalf("after a sweep %d circulate: %v, %v", l.Circulating(), err1, err2)
		}

		for range 3 {
			one, _ = m.InjectLoopPackets(ctx, 10, 0)
			l.pass(5 * time.Second)
		}
		if one.Sent != 0 || one.Withheld == 0 || l.Counts().MostOnLink != 12 {
			l.Errorf("past the cap: %+v, with %d on a link", one, l.Counts().MostOnLink)
		}

		if _, err := m.ChangeLoopTest(ctx, fabric.LoopChange{Length: new(3)}); err == nil || !strings.Contains(err.Error(), "shortest has 4") {
			l.Errorf("a length of 3 in a fat tree: %v", err)
		}
		longer, err := m.ChangeLoopTest(ctx, fabric.LoopChange{Length: new(8), Redundancy: new(3)})
		if err != nil || longer.Length != 8 || longer.State != fabric.LoopsRunning {
			l.Fatal(err, longer.Length)
		}
		tables := l.Snapshot().Tables
		for _, loop := range longer.Loops {
			for _, exit := range loop.Exits {
				if tables[exit.Node].Port(loop.LID) != exit.Number {
					l.Fatalf("the switches do not hold %+v", loop)
				}
			}
		}
	})
}

func TestLoopTestRefusals(t *testing.T) {
	inLab(t, sim.Demo, func(l *lab) {
		m, standby := l.up(priority(1)), l.start(at(l.port("node00035/1")))
		l.await(standby.is(fabric.Standby))
		refused := func(m *manager, s fabric.LoopSettings, words string) {
			l.Helper()
			sets := l.Counts().BlocksSet
			if _, err := m.StartLoopTest(l.Context(), s); !strings.Contains(fmt.Sprint(err), words) || l.Counts().BlocksSet != sets {
				l.Errorf("got %v, want %q and no write", err, words)
			}
		}
		refused(standby, loopSettings(time.Second), "standby")
		refused(m, loopSettings(0), "duration")
		refused(m, loopSettings(time.Second, func(s *fabric.LoopSettings) { s.SL = 16 }), "service level")
		m.disk.fill(errors.New("disk full"))
		refused(m, loopSettings(time.Second), "disk full")
		m.disk.fill(nil)
		if _, err := m.InjectLoopPackets(l.Context(), 1, 0); !errors.Is(err, errNoLoopTest) {
			l.Error(err)
		}
		m.startLoops(time.Minute)
		refused(m, loopSettings(time.Second), "already running")
	})
}
