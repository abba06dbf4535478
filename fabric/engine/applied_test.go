package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// missing makes a change, and returns what the fabric then lacks of it.
func (m *manager) missing(change Change, named ...fabric.Member) string {
	m.lab.Helper()
	receipt := &Receipt{Named: named}
	m.apply(change, receipt.Track)
	return reasons(receipt.Missing())
}

func reasons(missing []fabric.ItemOutcome) string {
	var all []string
	for _, o := range missing {
		all = append(all, o.Reason)
	}
	return strings.Join(all, "\n")
}

func (l *lab) requireWords(text string, words ...string) {
	l.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			l.Errorf("no %q in %q", word, text)
		}
	}
}

func (l *lab) requireNone(missing string) {
	l.Helper()
	if missing != "" {
		l.Errorf("missing: %s", missing)
	}
}

func TestAChangeThatCannotFitIsRefused(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		for key := fabric.PKey(1); key < 70; key++ {
			// Without waiting, so that the check cannot lean on the last sweep's plan.
			_, err := m.Apply(l.Context(), put(tenant(key, "node00004")))
			if key < 32 && err != nil || key >= 32 && !errors.Is(err, ErrRefused) {
				l.Fatalf("partition %v: %v", key, err)
			}
			if key == 32 {
				l.requireWords(err.Error(), "leaf0001/2", "node00004", "room for 32 P_Keys", "0x0020")
			}
		}
		preview, err := m.Preview("", put(tenant(0x70, "node00004")))
		l.requireWords(fmt.Sprint(preview.Refusal, err), "leaf0001/2", "room for 32 P_Keys")
		l.requireNone(m.missing(put(tenant(0x70, "node00002"))))
		if enforced, _, _ := l.PKeys(l.port("leaf0001/2")); len(l.keys("node00004")) != 32 || len(enforced) != 32 {
			l.Errorf("the host has %v, and its switch port %v", l.keys("node00004"), enforced)
		}
	})
}

func TestAnOverfullPortBlocksOnlyWhatMakesItWorse(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		stored := &fabric.Intent{Revision: 1}
		for key := range fabric.PKey(40) {
			stored.Partitions = append(stored.Partitions, tenant(key+1, "node00004"))
		}
		m := l.up(on(&disk{intent: stored}))
		l.requireNone(m.missing(put(tenant(0x70, "node00002"))))
		l.requireNone(m.missing(DeletePartition(1)))
		again := tenant(40, "node00004")
		l.requireWords(m.missing(put(again), again.Members...), "leaf0001/2", "none left for 0x0028")
		if _, err := m.Apply(l.Context(), put(tenant(0x71, "node00004"))); !errors.Is(err, ErrRefused) {
			l.Errorf("one more: %v", err)
		}
	})
}

func TestAChangeIsMissingWhereANodeDoesNotTakeIt(t *testing.T) {
	for name, fault := range map[string]func(*sim.Fabric, fabric.GUID, bool){"refusing": (*sim.Fabric).Refuse, "silent": (*sim.Fabric).Silence} {
		for _, culprit := range []string{"node00004", "leaf0001"} {
			t.Run(name+" "+culprit, func(t *testing.T) {
				inLab(t, "leafspine:2,1,3,1", func(l *lab) {
					m, blue := l.up(), tenant(0x10, "node00001", "node00004")
					l.requireNone(m.missing(put(tenant(0x20, "node00004"))))
					fault(l.Fabric, l.guid(culprit), true)
					l.requireWords(m.missing(put(blue), blue.Members...), culprit, "0x0010")
					l.requireWords(m.missing(put(blue), blue.Members...), culprit, "0x0010")
					l.requireWords(m.missing(DeletePartition(0x20)), culprit, "0x0020")
					l.requireNone(m.missing(put(tenant(0x30, "node00002"))))

					dry := &Receipt{Named: blue.Members}
					if _, err := m.Preview("", put(blue), dry.Track); err != nil {
						l.Fatal(err)
					}
					l.requireWords(reasons(dry.Missing()), culprit)

					fault(l.Fabric, l.guid(culprit), false)
					l.await(m.healthy)
					l.requireNone(m.missing(put(blue), blue.Members...))
					if !slices.Contains(l.keys("node00004"), 0x8010) {
						l.Errorf("it has %v", l.keys("node00004"))
					}
				})
			})
		}
	}
}

func TestAHostThatIsLeftOutIsKnownByItsGUIDs(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m, id := l.up(), l.port("node00004/1")
		l.Refuse(id.Node, true)
		m.apply(put(tenant(0x10, "node00004")))
		for i, guid := range slices.Repeat([]fabric.GUID{id.Node, l.plan.Port(id).GUID}, 5) {
			l.pass(time.Duration(i) * tick) // over several tries of the link
			l.requireWords(m.missing(put(fabric.Partition{Key: fabric.PKey(0x20 + i), Members: []fabric.Member{{GUID: guid}}})), "node00004")
		}
		l.requireNone(m.missing(put(tenant(0x30, "ghost"))))
	})
}

func TestADrainIsMissingWhereASwitchDoesNotTakeIt(t *testing.T) {
	for name, fault := range map[string]func(*sim.Fabric, fabric.GUID, bool){"refusing": (*sim.Fabric).Refuse, "silent": (*sim.Fabric).Silence} {
		for _, disable := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " disable ", disable), func(t *testing.T) {
				inLab(t, "leafspine:3,2,2,1", func(l *lab) {
					m, drain := l.up(), fabric.Drain{Port: l.port("leaf0001/3"), Disable: disable}
					l.requireNone(m.missing(AddDrain(drain)))
					l.requireNone(m.missing(RemoveDrain(drain.Port)))
					l.await(m.healthy)
					drain.Port = l.port("leaf0002/3")
					fault(l.Fabric, drain.Port.Node, true)
					l.requireWords(m.missing(AddDrain(drain)), "leaf0002/3")
				})
			})
		}
	}
}

func TestWarningsNameAbsentMembersAndHostsThatCannotJoin(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.Retrain(l.port("node00004/1"), fabric.SDR, 1)
		m, blue := l.up(), tenant(0x10, "node00001", "node00004", "ghost1", "ghost2")
		blue.IPoIB = true
		dry, made := new(Receipt), new(Receipt)
		if _, err := m.Preview("", put(blue), dry.Track); err != nil {
			l.Fatal(err)
		}
		m.apply(put(blue), made.Track)
		l.requireWords(strings.Join(dry.Warnings, "\n"), "ghost1, ghost2 match no port", "cannot join: node00004 mlx5_0/1 (")
		if !slices.Equal(dry.Warnings, made.Warnings) {
			l.Errorf("the dry run said %q, and the change %q", dry.Warnings, made.Warnings)
		}
	})
}

func TestAMasterThatCannotReachTheFabricSaysSo(t *testing.T) {
	for name, cut := range map[string]func(*lab){
		"unplugged":      func(l *lab) { l.Unplug(l.port("node00000/1")) },
		"silent leaf":    func(l *lab) { l.Silence(l.guid("leaf0000"), true) },
		"refusing leaf":  func(l *lab) { l.Refuse(l.guid("leaf0000"), true) },
		"refusing port":  func(l *lab) { l.Refuse(l.guid("node00000"), true) },
		"losing packets": func(l *lab) { l.SetFaults(sim.Faults{Loss: 1}) },
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, "leafspine:2,1,3,1", func(l *lab) {
				m, receipt := l.up(), new(Receipt)
				cut(l)
				revision, err := m.Apply(l.Context(), put(tenant(0x10, "node00000", "node00004")), receipt.Track)
				if err != nil {
					l.Fatal(err)
				}
				ctx, cancel := context.WithTimeout(l.Context(), 5*time.Minute)
				defer cancel()
				err = m.AwaitRevision(ctx, revision)
				if explained := errors.Is(err, ErrUnavailable) || err == nil && len(receipt.Missing()) > 0; !explained {
					l.Errorf("got %v, with nothing missing", err)
				}
			})
		})
	}
}
