package sa_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

func service(method mad.Method, port fabric.Endpoint, id int, more fields) *mad.MAD {
	f := fields{mad.ServiceID: id, mad.ServiceGID: gid(port), mad.ServicePKey: 0x8010}
	maps.Copy(f, more)
	return serviceRecord.request(method, f)
}

func TestServices(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		h, layout := r.hosts, mad.ServiceRecord
		list := func(f fields) *mad.MAD { return serviceRecord.request(mad.GetTable, f) }
		set := r.exchange(h[1], service(mad.Set, h[1], 1, fields{mad.ServiceKey: "secret", mad.ServiceName: "lustre", mad.ServiceLease: 60}))
		r.table(1, h[1], service(mad.Set, h[1], 2, nil), layout)
		r.expect(mad.StatusDenied, h[2], service(mad.Set, h[1], 3, nil), nil)
		r.expect(mad.StatusRequestInvalid, h[3], service(mad.Set, h[3], 3, nil), nil)
		refusal := r.exchange(h[1], service(mad.Delete, h[1], 1, fields{mad.ServiceKey: "secret2"}))

		time.Sleep(20 * time.Second)
		found := r.table(1, h[2], list(fields{mad.ServiceName: "lustre\x00junk", mad.ServiceKey: "a guess"}), layout)[0]
		r.check(found, map[mad.Mask]uint64{mad.ServiceID: 1, mad.ServiceLease: 40})
		if header(refusal).Status() != mad.StatusDenied || bytes.Contains(slices.Concat(set, refusal, found.Bytes), []byte("secret")) {
			r.Errorf("the key was not kept: %x", refusal)
		}
		r.table(0, h[3], list(nil), layout)
		r.table(0, h[0], list(nil), layout)
		time.Sleep(40 * time.Second)
		r.table(1, h[3], trusted(list(nil)), layout)
		r.table(1, h[1], service(mad.Delete, h[1], 2, nil), layout)
		r.expect(mad.StatusNoRecords, h[1], service(mad.Delete, h[1], 2, nil), nil)

		for id := range 64 {
			r.table(1, h[1], service(mad.Set, h[1], id, nil), layout)
		}
		r.table(1, h[1], service(mad.Set, h[1], 0, nil), layout)
		r.expect(mad.StatusNoResources, h[1], service(mad.Set, h[1], 64, nil), nil)
		h[1].Port().PKeys = []fabric.PKey{0x7FFF}
		r.publish()
		r.table(0, h[0], trusted(list(nil)), layout)
	})
}

func subscription(trap, subscribe int) *mad.MAD {
	return informInfo.request(mad.Set, fields{
		mad.InformLIDBegin: 0xFFFF, mad.InformIsGeneric: 1, mad.InformSubscribe: subscribe,
		mad.InformType: 0xFFFF, mad.InformTrapNumber: trap, mad.InformQPN: 1, mad.InformProducer: 0xFFFFFF,
	})
}

// wantReports acknowledges every report, and compares them as "LID: trap GID".
func (r *rig) wantReports(want ...string) {
	r.Helper()
	var got []string
	for packets := r.drain(); len(packets) > 0; packets = r.drain() {
		for _, p := range packets {
			notice := (*mad.Notice)(p.MAD[56:])
			got = append(got, fmt.Sprintf("%d: %d %v", p.LID, notice.TrapNumber(), fabric.GID(notice[16:])))
			p.MAD[3], p.MAD[8] = byte(mad.ReportResp), 0x77
			r.Deliver(&p)
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("got reports %q, want %q", got, want)
	}
}

func TestReportsReachThoseWhoMayKnow(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.tenants()
		r.publish()
		h := r.hosts
		for _, subscriber := range []fabric.Endpoint{h[1], h[1], h[3]} {
			r.table(1, subscriber, subscription(0xFFFF, 1), mad.InformInfo)
		}
		records := kind{mad.AttrInformInfoRecord, mad.InformInfoRecord}.request(mad.GetTable, nil)
		r.table(1, h[1], records, mad.InformInfoRecord)
		r.table(2, h[1], trusted(records), mad.InformInfoRecord)
		report := func(to fabric.Endpoint, trap int, about fabric.GID) string {
			return fmt.Sprintf("%d: %d %v", to.LID, trap, about)
		}

		mgid := parseGID("ff12:401b:8010::1")
		create := creation(mgid, gid(h[2]), 1)
		create.Record(mad.MCMemberRecord).Set(mad.MemberPKey, 0x8010)
		r.mlid(h[2], create)
		r.wantReports(report(h[1], 66, mgid))
		r.unplug(h[2])
		r.publish()
		r.wantReports(report(h[1], 67, mgid), report(h[1], 65, gid(h[2])))
		for _, state := range []fabric.PortState{fabric.Armed, fabric.Active} {
			h[4].Port().State = state
			r.publish()
		}
		r.wantReports(report(h[3], 65, gid(h[4])), report(h[3], 64, gid(h[4])))

		r.Forward(rawOf(mad.NewNotice(mad.TrapLocalChange, mad.NoticeInfo, 1, uint16(h[4].LID))))
		r.wantReports(report(h[3], 144, fabric.GID{}))
		r.table(1, h[3], subscription(0xFFFF, 0), mad.InformInfo)
		r.expect(mad.StatusRequestInvalid, h[3], subscription(0xFFFF, 0), nil)
		r.Forward(rawOf(mad.NewNotice(mad.TrapLocalChange, mad.NoticeInfo, 1, uint16(h[4].LID))))
		r.wantReports()

		r.expect(mad.StatusDenied, h[1], subscription(mad.TrapBadMKey, 1), nil)
		r.table(1, h[0], trusted(subscription(mad.TrapBadMKey, 1)), mad.InformInfo)
		badKey := mad.NewNotice(mad.TrapBadMKey, mad.NoticeSecurity, 1, uint16(h[1].LID))
		copy(badKey[24:], "an M_Key")
		r.Forward(rawOf(badKey))
		r.wantReports(report(h[0], 256, fabric.GID{}))
	})
}

func TestAReportIsRepeatedAndThenGivenUp(t *testing.T) {
	run(t, 0, func(r *rig) {
		r.table(1, r.hosts[1], subscription(mad.TrapGIDOutOfService, 1), mad.InformInfo)
		r.unplug(r.hosts[2])
		r.publish()
		first := r.drain()[0]
		r.Deliver(&transport.Packet{Address: first.Address, MAD: first.MAD[:24], Lost: true})
		forged := header(first.MAD)
		forged.SetMethod(mad.ReportResp)
		r.Deliver(packet(r.hosts[3], forged))
		time.Sleep(time.Minute)
		repeats := r.drain()
		if len(repeats) != 3 || !bytes.Equal(repeats[2].MAD, first.MAD) || first.Timeout == 0 || r.Counts().ReportsLost != 1 {
			r.Errorf("got %d repeats, and %+v", len(repeats), r.Counts())
		}
		if issuer := fabric.GID(first.MAD[56+64:]); issuer != gid(r.hosts[0]) || first.MAD[3] != 6 || first.MAD[17] != 2 {
			r.Errorf("got %x", first.MAD)
		}
		for trap := range 31 {
			r.table(1, r.hosts[1], subscription(trap, 1), mad.InformInfo)
		}
		r.expect(mad.StatusNoResources, r.hosts[1], subscription(31, 1), nil)
	})
}
