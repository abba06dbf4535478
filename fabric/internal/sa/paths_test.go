package sa_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/routing"
)

func between(from, to fabric.Endpoint, more fields) fields {
	f := fields{mad.PathSGID: gid(from), mad.PathDGID: gid(to)}
	maps.Copy(f, more)
	return f
}

// Linux leaves an old record's values in the fields outside its mask.
func TestLinuxPathQueriesOnTheWire(t *testing.T) {
	run(t, 0, func(r *rig) {
		from, to := r.hosts[1], r.hosts[4]
		for mask, serviceAndClass := range map[mad.Mask][2]string{
			0x340c: {"0000000000000000", "0000"}, 0x780f: {"0101010101010101", "0100"}, 0x300f: {"0101010101010101", "0000"},
		} {
			m := pathRecord.request(mad.Get, nil)
			copy(m[56:], bytes.Repeat([]byte{1}, 64))
			source, destination := gid(from), gid(to)
			copy(m[64:], destination[:])
			copy(m[80:], source[:])
			copy(m[104:], []byte{0, 0x81, 0xFF, 0xFF})
			m.SetComponentMask(mask)
			reply := r.exchange(from, m)
			want := fmt.Sprintf("%s%x%x%04x%04x00000000"+"0080ffff%s"+"85909200000000000000",
				serviceAndClass[0], destination[:], source[:], uint16(to.LID), uint16(from.LID), serviceAndClass[1])
			if len(reply) != 256 || reply[3] != 0x81 || reply[26] != 0 || hex.EncodeToString(reply[56:120]) != want {
				r.Errorf("mask %#x: got\n%x, want\n%s", mask, reply[56:120], want)
			}
		}
	})
}

func TestAnNDRPathHasItsRealRateAndMTU(t *testing.T) {
	run(t, 0, func(r *rig) {
		for _, n := range r.nodes {
			for i := range n.Ports {
				n.Ports[i].Speed = fabric.NDR
			}
		}
		r.hosts[5].Port().Width, r.hosts[5].Port().MTU = 2, 2048
		r.publish()
		for to, want := range map[int][2]uint64{4: {21, 5}, 5: {17, 4}} {
			path := r.table(1, r.hosts[1], pathRecord.request(mad.Get, between(r.hosts[1], r.hosts[to], nil)), mad.PathRecord)[0]
			r.check(path, map[mad.Mask]uint64{mad.PathRate: want[0], mad.PathMTU: want[1]})
		}
	})
}

func TestPathSelectors(t *testing.T) {
	const greater, less, exactly, best = 0, 1, 2, 3
	run(t, 0, func(r *rig) {
		for _, c := range []struct {
			component       mad.Mask
			selector, value int
			status          mad.Status
			want            uint64
		}{
			{mad.PathMTU, greater, 4, 0, 5},
			{mad.PathMTU, greater, 5, mad.StatusNoRecords, 0},
			{mad.PathMTU, less, 4, 0, 3},
			{mad.PathMTU, less, 1, mad.StatusNoRecords, 0},
			{mad.PathMTU, exactly, 2, 0, 2},
			{mad.PathMTU, exactly, 6, mad.StatusRequestInvalid, 0},
			{mad.PathMTU, best, 0, 0, 5},
			{mad.PathRate, less, 16, 0, 9},     // below 100 Gb/s comes 80
			{mad.PathRate, greater, 20, 0, 16}, // 100 is above 50, though its code is below
			{mad.PathRate, exactly, 10, mad.StatusNoRecords, 0},
			{mad.PathRate, exactly, 1, mad.StatusRequestInvalid, 0},
			{mad.PathLifetime, less, 10, 0, 9},
			{mad.PathLifetime, greater, 18, mad.StatusNoRecords, 0},
		} {
			m := pathRecord.request(mad.Get, between(r.hosts[1], r.hosts[4], fields{c.component >> 1: c.selector, c.component: c.value}))
			for _, path := range r.expect(c.status, r.hosts[1], m, mad.PathRecord) {
				r.check(path, map[mad.Mask]uint64{c.component: c.want, c.component >> 1: exactly})
			}
		}
	})
}

func TestAServiceLevelThatIsDiscardedHasNoPath(t *testing.T) {
	run(t, 0, func(r *rig) {
		from, to := r.hosts[1], r.hosts[4]
		r.view.SLToVL = func(port fabric.PortID, _ uint8) (mad.Data, bool) {
			return mad.Data{0x01, 0x2F}, port == to.Port().Peer
		}
		r.publish()
		r.check(r.table(1, from, pathRecord.request(mad.Get, between(from, to, fields{mad.PathSL: 2})), mad.PathRecord)[0], map[mad.Mask]uint64{mad.PathSL: 2})
		r.expect(mad.StatusNoRecords, from, pathRecord.request(mad.Get, between(from, to, fields{mad.PathSL: 3})), nil)
	})
}

func TestAWildcardBeyondTheLimitIsRefused(t *testing.T) {
	run(t, 7, func(r *rig) {
		r.table(81, r.hosts[1], pathRecord.request(mad.GetTable, fields{mad.PathNumbPath: 1}), mad.PathRecord)
		for _, n := range r.nodes {
			n.Ports[0].LMC = 7
		}
		r.publish()
		r.expect(mad.StatusNoResources, r.hosts[1], pathRecord.request(mad.GetTable, nil), nil)
	})
}

func TestPathsWithSeveralLIDsAndWildcards(t *testing.T) {
	run(t, 2, func(r *rig) {
		from, to := r.hosts[1], r.hosts[4]
		distinct := func(count int, f fields, components ...mad.Mask) {
			t.Helper()
			seen := map[[2]uint64]bool{}
			for _, path := range r.table(count, from, pathRecord.request(mad.GetTable, f), mad.PathRecord) {
				seen[[2]uint64{path.Get(components[0]), path.Get(components[len(components)-1])}] = true
			}
			if len(seen) != count {
				r.Errorf("%v: only %d of %d paths differ", f, len(seen), count)
			}
		}
		distinct(16, between(from, to, nil), mad.PathSLID, mad.PathDLID)
		distinct(3, between(from, to, fields{mad.PathNumbPath: 3}), mad.PathSLID)
		distinct(3, between(from, to, fields{mad.PathNumbPath: 3}), mad.PathDLID)
		distinct(4, between(from, to, fields{mad.PathDLID: to.LID + 3}), mad.PathSLID)
		distinct(9, fields{mad.PathSGID: gid(from), mad.PathNumbPath: 1}, mad.PathDLID)
		distinct(27*27, nil, mad.PathSLID, mad.PathDLID)
		distinct(0, between(from, to, fields{mad.PathDLID: from.LID}), mad.PathDLID)
		r.expect(mad.StatusTooManyRecords, from, pathRecord.request(mad.Get, fields{mad.PathSLID: from.LID}), nil)
		r.expect(mad.StatusInvalidGID, from, pathRecord.request(mad.Get, fields{mad.PathDGID: parseGID("fec0::1")}), nil)
	})
}

func TestPathsStayWithinPartitions(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.partitions[0].Multicast.SL = 4
		r.publish()
		h := r.hosts
		get := func(from, to int, more fields) *mad.MAD {
			return pathRecord.request(mad.Get, between(h[from], h[to], more))
		}
		r.check(r.table(1, h[1], get(1, 2, nil), mad.PathRecord)[0], map[mad.Mask]uint64{mad.PathPKey: 0x8010, mad.PathSL: 4})
		r.check(r.table(1, h[1], get(1, 2, fields{mad.PathSL: 0}), mad.PathRecord)[0], map[mad.Mask]uint64{mad.PathPKey: 0x8010, mad.PathSL: 0})
		r.expect(mad.StatusNoRecords, h[1], get(1, 3, nil), nil)
		r.expect(mad.StatusNoRecords, h[1], get(1, 2, fields{mad.PathPKey: 0xFFFF}), nil)
		r.expect(mad.StatusNoRecords, h[1], get(1, 2, fields{mad.PathPKey: 0x8000}), nil)
		r.expect(mad.StatusNoRecords, h[1], get(3, 4, nil), nil)
		r.table(1, h[1], trusted(get(3, 4, nil)), mad.PathRecord)
		r.expect(mad.StatusNoRecords, h[1], trusted(get(1, 3, nil)), nil)

		toGroup := func(key fabric.PKey) *mad.MAD {
			return pathRecord.request(mad.Get, fields{mad.PathSGID: gid(h[1]), mad.PathDGID: fabric.BroadcastGID(key, 2)})
		}
		r.check(r.table(1, h[1], toGroup(0x10), mad.PathRecord)[0], map[mad.Mask]uint64{mad.PathDLID: 0xC001, mad.PathMTU: 4, mad.PathSL: 4})
		r.expect(mad.StatusNoRecords, h[1], toGroup(0x20), nil)
	})
}

func traceOf(f fields) *mad.MAD { return traceRecord.request(mad.GetTraceTable, f) }

func TestTraceRecordsOnTheWire(t *testing.T) {
	run(t, 1, func(r *rig) {
		from, to := r.hosts[1], r.hosts[4]
		reply := r.exchange(from, traceOf(between(from, to, nil)))
		if len(reply) != 56+5*48 || reply[3] != 0x92 || reply[26] != 1 || reply[45] != 6 {
			r.Fatalf("got %x", reply)
		}
		const mask = 0x55555555
		hop := func(n *fabric.Node, port fabric.GUID, entry, exit uint8) string {
			return fmt.Sprintf("fe80000055555555000700%02x%016x%016x%016x%016x%02x%02x0000",
				uint8(n.Type), uint64(n.GUID^mask), uint64(n.System^mask), uint64(port^mask), mask, entry, exit)
		}
		first, last := from.Port().Peer, to.Port().Peer
		up, down := r.node(first.Node).Ports[4].Peer, r.node(last.Node).Ports[4].Peer
		want := hop(from.Node, from.Port().GUID, 0, 0) + hop(r.node(first.Node), 0, first.Number, 4) +
			hop(r.node(up.Node), 0, up.Number, down.Number) + hop(r.node(last.Node), 0, 4, last.Number) + hop(to.Node, to.Port().GUID, 0, 0)
		if got := hex.EncodeToString(reply[56:]); got != want {
			r.Errorf("got\n%s, want\n%s", got, want)
		}
		r.table(1, from, traceOf(between(from, from, nil)), mad.TraceRecord)
	})
}

func TestTraceChecks(t *testing.T) {
	run(t, 0, func(r *rig) {
		h := r.hosts
		r.tenants()
		h[4].Port().State, h[5].Port().State = fabric.Armed, fabric.Init
		r.publish()
		stranger, foreign := parseGID("fe80::99"), fabric.NewGID(0xfec0<<48, h[2].Port().GUID)
		oldVersion := traceOf(nil)
		oldVersion[2] = 1
		for name, c := range map[string]struct {
			request *mad.MAD
			status  mad.Status
			hops    int
		}{
			"a good one":             {traceOf(between(h[1], h[2], fields{mad.PathPKey: 0x10})), 0, 3},
			"another method":         {traceRecord.request(mad.GetTable, nil), 0x000C, 0},
			"another version":        {oldVersion, 0x0004, 0},
			"no source":              {traceOf(fields{mad.PathDLID: h[2].LID}), 0x0600, 0},
			"no destination":         {traceOf(fields{mad.PathSLID: h[1].LID}), 0x0600, 0},
			"a multicast LID":        {traceOf(fields{mad.PathSGID: stranger, mad.PathDLID: 0xC000}), 0x0200, 0},
			"a malformed MTU":        {traceOf(between(h[1], h[2], fields{mad.PathMTU: 9})), 0x0200, 0},
			"an MTU that is not met": {traceOf(between(h[1], h[2], fields{mad.PathMTUSelector: 0, mad.PathMTU: 5})), 0, 0},
			"an unknown SLID":        {traceOf(fields{mad.PathSLID: 99, mad.PathDLID: h[2].LID}), 0x0200, 0},
			"an unknown SGID":        {traceOf(fields{mad.PathSGID: stranger, mad.PathDLID: h[2].LID}), 0x0500, 0},
			"a source in Init":       {traceOf(between(h[5], h[0], nil)), 0x0500, 0},
			"an armed source":        {traceOf(between(h[4], h[3], nil)), 0x0001, 0},
			"a foreign SGID":         {traceOf(fields{mad.PathSGID: foreign, mad.PathDLID: h[1].LID}), 0x0500, 0},
			"a foreign DGID":         {traceOf(fields{mad.PathSLID: h[1].LID, mad.PathDGID: foreign}), 0x0500, 0},
			"an unknown DLID":        {traceOf(fields{mad.PathSLID: h[1].LID, mad.PathDLID: 99}), 0, 0},
			"a GID against its LID":  {traceOf(between(h[1], h[0], fields{mad.PathDLID: h[2].LID})), 0, 0},
			"a hidden source":        {traceOf(between(h[3], h[0], nil)), 0x0200, 0},
			"a hidden destination":   {traceOf(between(h[0], h[3], nil)), 0x0200, 0},
			"the same with the key":  {trusted(traceOf(between(h[0], h[3], nil))), 0, 5},
			"a wrong P_Key":          {traceOf(between(h[1], h[2], fields{mad.PathPKey: 0x20})), 0x0200, 0},
			"no common P_Key":        {trusted(traceOf(between(h[1], h[3], nil))), 0x0200, 0},
		} {
			reply := r.exchange(h[1], c.request)
			if got := header(reply).Status(); reply == nil || got != c.status || got == 0 && len(reply) != 56+48*c.hops {
				r.Errorf("%s: status %#04x in %d bytes, want %#04x and %d hops", name, uint16(got), len(reply), uint16(c.status), c.hops)
			}
		}
		r.expect(0x0200, fabric.Endpoint{LID: 99}, traceOf(between(h[1], h[2], nil)), nil)
	})
}

func TestABrokenPathIsNeverAnswered(t *testing.T) {
	for _, exit := range []uint8{routing.NoRoute, 0, 1, 4, 30} { // 1 is another host's, and 4 leads back up
		run(t, 0, func(r *rig) {
			from, to := r.hosts[1], r.hosts[4]
			r.reroute(to.Port().Peer.Node, to.LID, exit)
			r.publish()
			r.table(0, from, traceOf(between(from, to, nil)), mad.TraceRecord)
			r.expect(mad.StatusNoRecords, from, pathRecord.request(mad.Get, between(from, to, nil)), nil)
			r.expect(mad.StatusNoRecords, to, pathRecord.request(mad.Get, between(to, from, fields{mad.PathReversible: 1})), nil)
			r.check(r.table(1, to, pathRecord.request(mad.Get, between(to, from, nil)), mad.PathRecord)[0], map[mad.Mask]uint64{mad.PathReversible: 0})
		})
	}
}
