package engine

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func (d *disk) LastAudit() (last fabric.Event) {
	if events := d.logged(fabric.IntentChanged); len(events) > 0 {
		last = events[len(events)-1]
	}
	return last
}

func (d *disk) audit() (lines []string) {
	for _, e := range d.logged(fabric.IntentChanged) {
		lines = append(lines, fmt.Sprintf("%d %s %s %s", e.Revision, e.Caller, e.Action, e.Target))
	}
	return lines
}

func TestEveryStoredChangeHasOneAuditEvent(t *testing.T) {
	inLab(t, "leafspine:3,2,2,1", func(l *lab) {
		shared := new(disk)
		sharing := with(func(c *Config) { c.Intents = shared })
		m, other := l.up(priority(1), sharing), l.start(at(l.port("node00005/1")), sharing)
		change := func(c Change) {
			if _, err := m.Apply(WithCaller(l.Context(), "token ops"), c); err != nil {
				l.Fatal(err)
			}
		}
		change(put(tenant(0x10, "node00001")))
		m.disk.fill(errors.New("the history has fallen behind"))
		change(AddDrain(fabric.Drain{Port: l.port("leaf0001/3"), Until: time.Now().Add(time.Minute)}))
		change(DeletePartition(0x10))
		m.kill()
		m.disk.fill(nil)
		m = l.up(priority(1), sharing, on(m.disk))
		l.pass(2 * time.Minute)

		want := []string{"1 token ops set_partition 0x0010", "2 token ops drain leaf0001/3", "3 token ops delete_partition 0x0010", "4 the manager expire_drain leaf0001/3"}
		for _, d := range []*disk{m.disk, other.disk} {
			if got := d.audit(); !slices.Equal(got, want) {
				l.Errorf("got %q, want %q", got, want)
			}
		}
		l.requireWords(m.disk.logged(fabric.IntentChanged)[1].Message, "leaf0001/3", "drained", "token ops")
	})
}

func TestTheIntentKeepsOnlyTheLatestAuditEvents(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		m := l.up()
		for range auditedRevisions + 10 {
			m.apply(put(tenant(0x10)))
		}
		if kept, logged := len(m.disk.Intent().Audit), len(m.disk.audit()); kept != auditedRevisions || logged != auditedRevisions+10 {
			l.Errorf("%d are kept, and %d were logged", kept, logged)
		}
	})
}

func TestAStaleRevisionChangesNothing(t *testing.T) {
	inLab(t, "leafspine:2,1,1,1", func(l *lab) {
		m := l.up()
		m.apply(IfRevision(0), put(tenant(0x10)))
		_, tried := m.Preview("", IfRevision(0), DeletePartition(0x10))
		_, made := m.Apply(l.Context(), IfRevision(0), DeletePartition(0x10))
		if !errors.Is(tried, ErrStale) || !errors.Is(made, ErrStale) || m.Intent().Revision != 1 {
			l.Errorf("got %v and %v, at revision %d", tried, made, m.Intent().Revision)
		}
	})
}

func TestAReloadTakesEachGoodFile(t *testing.T) {
	inLab(t, "leafspine:3,2,2,1", func(l *lab) {
		m := l.up()
		tables, leaf, lid := m.Snapshot().Tables, l.guid("leaf0000"), m.lids()[l.port("node00005/1")]
		m.stop()
		m = l.up(on(m.disk), with(func(c *Config) { c.Routing, c.RoutingFile = routing.File, tables }))

		editor, otherUplink := tables[leaf].Edit(), 3+4-tables[leaf].Port(lid)
		editor.Set(lid, otherUplink)
		moved := merged(tables, routing.Tables{leaf: editor.Table()})
		names := File{"node-name-map", "names", func(s *Settings) error { s.NodeNames = map[fabric.GUID]string{leaf: "rack 1"}; return nil }}
		lfts := File{"routing-file", "lfts", func(s *Settings) error { s.RoutingFile = moved; return nil }}
		broken := File{"routing-file", "lfts", func(s *Settings) error { s.RoutingFile = nil; return errors.New("lfts:3: typo") }}

		if err := m.Reload(WithCaller(l.Context(), "SIGHUP"), broken, names); err == nil {
			l.Error("no error")
		}
		l.pass(tick)
		l.await(m.reports(fabric.ReloadFailed, "routing-file", "lfts:3"))
		if name := m.Snapshot().Topology.Node(leaf).Name(); name != "rack 1" || !l.Snapshot().Tables[leaf].Equal(tables[leaf]) {
			l.Errorf("the leaf is %q, or has another table", name)
		}
		e := m.disk.logged(fabric.FilesReloaded)[0]
		l.requireWords(fmt.Sprint(e.Caller, "|", e.Action, "|", e.Target, "|", e.Message), "SIGHUP|reload|lfts, names|", "lfts:3")

		if err := m.Reload(l.Context(), lfts, names); err != nil {
			l.Fatal(err)
		}
		l.pass(tick)
		l.await(m.healthy)
		if got := l.Snapshot().Tables[leaf].Port(lid); got != otherUplink {
			l.Errorf("the route leaves by port %d, want %d", got, otherUplink)
		}
	})
}

func TestAReloadOfTheRootsReroutes(t *testing.T) {
	inLab(t, "torus:6,1,1,1", func(l *lab) {
		m := l.up(with(func(c *Config) {
			c.Routing, c.Roots = routing.UpDown, []fabric.GUID{l.guid("sw0000")}
		}))
		before := l.Snapshot().Tables
		if err := m.Reload(l.Context(), File{"root-guids", "roots", func(s *Settings) error { s.Roots = []fabric.GUID{l.guid("sw0003")}; return nil }}); err != nil {
			l.Fatal(err)
		}
		l.pass(tick)
		l.await(m.healthy)
		if fabric.RoutesMoved(before, l.Snapshot().Tables) == 0 {
			l.Error("no route moved")
		}
	})
}
