package fabric_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func pathBetween(t *testing.T, s sketch, tables routing.Tables, source, destination fabric.LID, q fabric.PathQuery) (fabric.PathRecord, error) {
	t.Helper()
	snapshot := &fabric.Snapshot{SubnetPrefix: 0xfec0 << 48, Topology: s.topology(t), Tables: tables}
	q.Source, _ = snapshot.Topology.ByLID(source)
	q.Destination, _ = snapshot.Topology.ByLID(destination)
	return snapshot.PathRecord(q)
}

func rerouted(sw fabric.GUID, lid fabric.LID, exit uint8) routing.Tables {
	result := tables()
	e := result[sw].Edit()
	e.Set(lid, exit)
	result[sw] = e.Table()
	return result
}

func TestPathRecordTakesTheLeastOfBothDirections(t *testing.T) {
	s := newSketch()
	s[top].Ports[1].Width, s[top].Ports[2].MTU = 1, 1024
	got, err := pathBetween(t, s, rerouted(right, 4, 3), 4, 7, fabric.PathQuery{SL: 2})
	want := fabric.PathRecord{
		SGID: fabric.NewGID(0xfec0<<48, alpha+1), DGID: fabric.NewGID(0xfec0<<48, beta+1), SLID: 4, DLID: 7,
		PKey: 0xffff, SL: 2, MTU: 1024, Rate: 25, Lifetime: 18, Reversible: true,
	}
	if err != nil || got != want {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if got, err := pathBetween(t, s, tables(), 4, 4, fabric.PathQuery{}); err != nil || got.MTU != 4096 || got.Rate != 100 || got.Lifetime != 0 {
		t.Errorf("loopback: %+v, %v", got, err)
	}
}

func TestPathRecordOfABrokenPath(t *testing.T) {
	oneWay := rerouted(right, 4, routing.NoRoute)
	if got, err := pathBetween(t, newSketch(), oneWay, 4, 6, fabric.PathQuery{}); err != nil || got.Reversible {
		t.Errorf("one way: %+v, %v", got, err)
	}
	for cause, ends := range map[fabric.RefusalCause][2]fabric.LID{fabric.NoWayBack: {4, 6}, fabric.BrokenPath: {6, 4}} {
		_, err := pathBetween(t, newSketch(), oneWay, ends[0], ends[1], fabric.PathQuery{Reversible: true})
		if refusal, ok := errors.AsType[*fabric.Refusal](err); !ok || refusal.Cause != cause || refusal.Break.Cause != fabric.NoRoute {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestPathRecordFollowsPartitions(t *testing.T) {
	type keys = []fabric.PKey
	for _, c := range []struct {
		source, destination, requester keys
		asked, want                    fabric.PKey
		refusal                        string
	}{
		{source: keys{0x7fff, 0x10}, destination: keys{0x7fff, 0, 0x8010}, want: 0x10},
		{source: keys{0x8020, 0xffff}, destination: keys{0xffff, 0x20}, want: 0x8020},
		{source: keys{0x8020, 0xffff}, destination: keys{0xffff, 0x20}, asked: 0x7fff, want: 0xffff},
		{source: keys{0x7fff, 0x10}, destination: keys{0x7fff, 0x10}, refusal: "both are limited members of 0x0010"},
		{source: keys{0xffff, 0x10}, destination: keys{0xffff, 0x10}, asked: 0x8010, refusal: "both are limited members of 0x0010"},
		{source: keys{0x7fff, 0x8010}, destination: keys{0x7fff, 0x8020}, refusal: "share no partition"},
		{source: keys{0x8000}, destination: keys{0x8000}, refusal: "share no partition"},
		{source: keys{0xffff}, refusal: "share no partition"},
		{source: keys{0xffff, 0x8010}, destination: keys{0xffff}, asked: 0x10, refusal: "twin mlx5_0/1 is not a member of 0x0010"},
		{source: keys{0x8010}, destination: keys{0x8010, 0x8020}, requester: keys{0x8020}, refusal: "may not talk to alpha"},
		{source: keys{0x8010}, destination: keys{0x8010}, requester: keys{0x10}, want: 0x8010},
	} {
		s, q := newSketch(), fabric.PathQuery{PKey: c.asked}
		s[alpha].Ports[1].PKeys, s[beta].Ports[1].PKeys, s[dual].Ports[1].PKeys = c.source, c.destination, c.requester
		if c.requester != nil {
			q.Requester = fabric.Endpoint{Node: s[dual], Number: 1}
		}
		got, err := pathBetween(t, s, tables(), 4, 6, q)
		if got.PKey != c.want || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%+v: got %v, %v", c, got.PKey, err)
		}
	}
}

func TestPathRecordIsOnTheSLOfItsPartition(t *testing.T) {
	s := newSketch()
	s[alpha].Ports[1].PKeys, s[beta].Ports[1].PKeys = []fabric.PKey{0x8033, 0xffff}, []fabric.PKey{0xffff, 0x33}
	snapshot := &fabric.Snapshot{Topology: s.topology(t), Tables: tables(), Intent: &fabric.Intent{Partitions: []fabric.Partition{
		{Key: 0x33, Multicast: fabric.GroupParameters{SL: 5}},
		{Key: fabric.DefaultPartition, Multicast: fabric.GroupParameters{SL: 2}},
	}}}
	for name, c := range map[string]struct {
		q    fabric.PathQuery
		want uint8
	}{
		"the partition named":     {fabric.PathQuery{PKey: fabric.DefaultPartition}, 2},
		"the partition chosen":    {fabric.PathQuery{}, 5},
		"another SL":              {fabric.PathQuery{PKey: 0x33, SL: 7}, 7},
		"SL 0, asked for as such": {fabric.PathQuery{PKey: 0x33, HasSL: true}, 0},
	} {
		c.q.Source, _ = snapshot.Topology.ByLID(4)
		c.q.Destination, _ = snapshot.Topology.ByLID(6)
		if got, err := snapshot.PathRecord(c.q); err != nil || got.SL != c.want {
			t.Errorf("%s: got SL %d, %v, want %d", name, got.SL, err, c.want)
		}
	}
}

func TestPathRecordStatesNoRateThatTheWireCannot(t *testing.T) {
	s := newSketch()
	s[alpha].Ports[1].Speed, s[alpha].Ports[1].Width = fabric.XDR, 8
	if got, err := pathBetween(t, s, tables(), 4, 4, fabric.PathQuery{}); err != nil || got.Rate != 1200 {
		t.Errorf("got %g Gb/s, %v, want 1200", got.Rate, err)
	}
}
