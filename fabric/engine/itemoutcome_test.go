package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// lacksOnly holds when the snapshot has every item in force, but for some that are in one state.
func (m *manager) lacksOnly(state fabric.ItemState, item fabric.Item) func() error {
	return func() error {
		outcome := m.Snapshot().Outcome
		if outcome.Of(item).State != state || slices.ContainsFunc(outcome, func(o fabric.ItemOutcome) bool { return o.State != state }) {
			return fmt.Errorf("the outcome is %v, want %v %v", outcome, item, state)
		}
		return nil
	}
}

func TestASnapshotSaysWhatANodeRefused(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.Refuse(l.guid("node00004"), true)
		m := l.start()
		l.await(m.reports(fabric.FaultyNode, "node00004"))
		lid := fabric.Item{Port: l.port("node00004/1"), Kind: fabric.ItemLID}
		l.await(m.lacksOnly(fabric.Refused, lid))
		if got := m.Snapshot().Outcome.Of(lid); got.Status == 0 || !strings.Contains(got.Reason, "node00004") {
			l.Errorf("%+v, want the MAD's status and the node's name", got)
		}
		l.Refuse(l.guid("node00004"), false)
		l.await(m.healthy)
		l.await(m.lacksOnly(fabric.InForce, lid))
	})
}

func TestASnapshotSaysWhatDoesNotFit(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		var tenants []fabric.Partition
		for key := range fabric.PKey(200) {
			tenants = append(tenants, tenant(key+1, "node00004"))
		}
		m := l.up(file(tenants...))
		keys := fabric.Item{Port: l.port("node00004/1"), Kind: fabric.ItemPKeys}
		l.await(m.lacksOnly(fabric.DoesNotFit, keys))
		if err := m.ReloadPartitions(func() ([]fabric.Partition, error) { return tenants[:2], nil }); err != nil {
			l.Fatal(err)
		}
		l.await(m.lacksOnly(fabric.InForce, keys))
	})
}

func TestADryRunReportsTheVerifiersRefusal(t *testing.T) {
	inLab(t, "torus:5,1,1,2", func(l *lab) {
		m := l.up()
		sets := l.Counts().Sets
		if p, err := m.Preview(routing.UpDown); err != nil || p.Refusal != nil {
			l.Errorf("a sound engine: %v, %v", err, p.Refusal)
		}
		p, err := m.Preview(routing.MinHop) // which deadlocks a ring
		if err != nil || !errors.Is(p.Refusal, ErrRefused) || !strings.Contains(p.Refusal.Error(), "credit loop") {
			l.Errorf("an unsound engine: %v, %v", err, p.Refusal)
		}
		l.pass(time.Minute)
		if sent := l.Counts().Sets - sets; sent > 0 {
			l.Errorf("dry runs sent %d Sets", sent)
		}
	})
}

func TestAWishToEnableAPortOutlivesARestartAndEndsWhenThePortIsOn(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		m, link := l.up(), l.port("leaf0003/3")
		stands := func(disabled bool, wishes ...fabric.PortID) func() error {
			return func() error {
				port, stored := registers(l.Registers()).port(link), m.disk.Intent().Enable
				if port.Disabled != disabled || !slices.Equal(stored, wishes) {
					return fmt.Errorf("the port is disabled: %v, and the stored wishes are %v", port.Disabled, stored)
				}
				return nil
			}
		}
		m.apply(AddDrain(fabric.Drain{Port: link, Disable: true}))
		l.await(stands(true))

		l.Refuse(link.Node, true)
		if _, err := m.Apply(l.Context(), RemoveDrain(link)); err != nil {
			l.Fatal(err)
		}
		l.await(m.lacksOnly(fabric.Refused, fabric.Item{Port: link, Kind: fabric.ItemPhysicalState}))
		l.await(m.has(fabric.SettingRefused, "leaf0003"))
		l.pass(time.Minute)
		m.kill()
		l.Refuse(link.Node, false)
		if err := stands(true, link)(); err != nil {
			l.Fatal(err)
		}

		m = l.up(on(m.disk))
		l.await(stands(false))
		l.await(m.healthy)
	})
}
