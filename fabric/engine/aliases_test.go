package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// changeAlias sends a Set or Delete for one index of a host's GUIDs, and returns what the reply has there.
func (l *lab) changeAlias(m *manager, method mad.Method, host string, index int, guid uint64) uint64 {
	l.Helper()
	var request mad.MAD
	request.Reset(mad.ClassSubnAdm)
	request.Ask(method, mad.AttrGUIDInfoRecord, 0)
	request.SetComponentMask(mad.RecordLID | mad.GUIDBlock | mad.GUIDAt(index%8))
	record := request.Record(mad.GUIDInfoRecord)
	record.Set(mad.RecordLID, uint64(m.lids()[l.port(host+"/1")]))
	record.Set(mad.GUIDBlock, uint64(index/8))
	record.Set(mad.GUIDAt(index%8), guid)
	reply := l.ask(m, l.port(host+"/1"), &request)
	if reply.Status() != 0 {
		l.Fatal(reply.Status())
	}
	return reply.Record(mad.GUIDInfoRecord).Get(mad.GUIDAt(index % 8))
}

// holdsAlias asks the host's own port, as its driver would.
func (l *lab) holdsAlias(host string, index int, want uint64) func() error {
	return func() error {
		port, err := l.Open(l.port(host + "/1"))
		if err != nil {
			return err
		}
		defer port.Close()
		request := mad.MAD{0: 1, 1: 0x81, 2: 1, 32: 0xFF, 0xFF, 0xFF, 0xFF} // directed, over no hop
		request.Ask(mad.Get, mad.AttrGUIDInfo, uint32(index/8))
		p := transport.Packet{Address: transport.Address{LID: 0xFFFF}, MAD: request[:], Timeout: time.Second}
		if err := cmp.Or(port.Send(&p), port.Receive(&p)); err != nil || p.Lost {
			return errors.Join(errors.New("no reply"), err)
		}
		if got := binary.BigEndian.Uint64(p.MAD[64+index%8*8:]); got != want {
			return fmt.Errorf("%s holds %#x at %d, not %#x", host, got, index, want)
		}
		return nil
	}
}

func TestAliasesReachThePortAndOutlastRestarts(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		assigned := l.changeAlias(m, mad.Set, "node00004", 9, 0)
		l.changeAlias(m, mad.Set, "node00004", 1, 0xA1)
		l.await(l.holdsAlias("node00004", 1, 0xA1))
		m.kill()
		l.PowerOff(l.guid("node00004"))
		l.PowerOn(l.guid("node00004"))
		l.await(l.holdsAlias("node00004", 1, 0))

		m = l.up(on(m.disk))
		l.await(l.holdsAlias("node00004", 1, 0xA1))
		l.await(l.holdsAlias("node00004", 9, assigned))
		if got := l.changeAlias(m, mad.Set, "node00002", 1, 0xA1); got != 0 || assigned == 0 {
			l.Errorf("another host got %#x, and %#x was assigned", got, assigned)
		}

		// The guest moves off a host that is cut off, and that loses the alias when it is back.
		l.Unplug(l.port("node00004/1"))
		l.await(m.whole)
		l.changeAlias(m, mad.Set, "node00002", 1, 0xA1)
		l.Replug(l.port("node00004/1"))
		l.await(l.holdsAlias("node00004", 1, 0))
		l.await(l.holdsAlias("node00002", 1, 0xA1))
		l.changeAlias(m, mad.Delete, "node00002", 1, 0)
		l.await(l.holdsAlias("node00002", 1, 0))
		l.await(m.healthy)
	})
}

func TestAPortThatRefusesAnAliasStaysInService(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		m := l.up()
		l.Refuse(l.guid("node00004"), true)
		l.changeAlias(m, mad.Set, "node00004", 1, 0xA1)
		l.await(m.only(fabric.SettingRefused, "node00004", "alias GUIDs"))
		l.await(m.whole)
		l.Refuse(l.guid("node00004"), false)
		l.changeAlias(m, mad.Set, "node00004", 2, 0xA2)
		l.await(l.holdsAlias("node00004", 1, 0xA1))
		l.await(m.healthy)
	})
}

func TestAFormerMasterDoesNotBringOldAliasesBack(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		first := l.up()
		l.changeAlias(first, mad.Set, "node00004", 1, 0xA1)
		l.changeAlias(first, mad.Set, "node00004", 9, 0xA9)
		l.await(l.holdsAlias("node00004", 9, 0xA9))
		first.kill()
		second := l.up(at(l.port("node00005/1")))
		l.changeAlias(second, mad.Delete, "node00004", 1, 0)
		l.changeAlias(second, mad.Set, "node00002", 1, 0xA1)
		l.await(l.holdsAlias("node00002", 1, 0xA1))

		first = l.up(on(first.disk), priority(5))
		if got := l.changeAlias(first, mad.Set, "node00002", 1, 0xA1); got != 0xA1 {
			l.Errorf("the host that has the guest now got %#x", got)
		}
		l.pass(tick)
		if err := errors.Join(l.holdsAlias("node00004", 1, 0)(), l.holdsAlias("node00004", 9, 0xA9)()); err != nil {
			l.Error(err)
		}
	})
}

func TestTheStoredAliasesAreStillRead(t *testing.T) {
	const stored = `{"1":[0,169,0,0,0,0,0,0]}`
	s, err := openStoredAliases(&memoryRecords{records: map[string][]byte{"aliases/00000000000000b1": []byte(stored)}})
	if err != nil || s.registry.Table(0xb1)[1][1] != 0xa9 || s.registry.Owner(0xa9) != 0xb1 {
		t.Errorf("read %+v; %v", s, err)
	}
}
