package infiniband

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// An echo answers each SMP with its own data. It knows the layout by offset, and not from package mad.
type echo struct {
	transport.Transport
	replies chan []byte
	alter   func(reply []byte)
	// sets has the attribute, the modifier and the data of each, in hex, without the zeros at the end.
	sets []string
}

func (e *echo) Send(p *transport.Packet) error {
	m := slices.Clone(p.MAD)
	if m[3] == 0x02 {
		data := strings.TrimRight(string(m[64:128]), "\x00")
		e.sets = append(e.sets, hex.EncodeToString(m[16:18])+" "+hex.EncodeToString(m[20:24])+" "+hex.EncodeToString([]byte(data)))
	}
	m[3], m[4] = 0x81, 0x80 // GetResp, on its way back
	e.alter(m)
	e.replies <- m
	return nil
}

func (e *echo) Receive(p *transport.Packet) error {
	reply, open := <-e.replies
	if !open {
		return errors.New("closed")
	}
	p.MAD = reply
	return nil
}

func exchange(t *testing.T, alter func([]byte), add func(wire.Batch)) (sets []string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		port := &echo{replies: make(chan []byte, 64), alter: alter}
		defer close(port.replies)
		conn := New(port)
		go func() { _ = conn.Receive(func(*transport.Packet) {}) }()
		b := wire.Client{Conn: conn, Term: t.Context()}.Batch()
		add(b)
		if err := b.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		sets = port.sets
	})
	return sets
}

var switchPort = wire.Port{To: wire.Target{Path: "\x01", Switch: true}, Number: 5, Switch: new(wire.SwitchInfo)}

func TestOnlyWhatDiffersIsSentInTheSpecificationsLayout(t *testing.T) {
	noError := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	got := exchange(t, func([]byte) {}, func(b wire.Batch) {
		held := make([]fabric.PKey, 32)
		held[0] = 0xffff
		b.WritePKeys(switchPort, 64, held, append(slices.Clone(held), 0x8010, 0x0021), noError)

		lft := (*routing.Table)(nil).Edit()
		lft.Set(129, 7)
		b.WriteLFT(switchPort.To, lft.Table(), []int{2}, func(_ int, _ routing.Block, err error) { noError(err) })

		mft := wire.MFTBlock{1: routing.PortMask{}.With(17).With(31)}
		b.WriteMFT(switchPort.To, 37, 3, new(wire.MFTBlock), &mft, noError)
	})
	slices.Sort(got)
	want := []string{
		"0016 00050001 80100021",                        // P_KeyTable: port 5, block 1
		"0019 00000002 ff07" + strings.Repeat("ff", 62), // LinearForwardingTable: block 2
		"001b 10000003 00008002",                        // MulticastForwardingTable: ports 16 to 31, block 3
	}
	if !slices.Equal(got, want) {
		t.Errorf("sent %q, want %q", got, want)
	}
}

func TestPKeysCountAsWrittenOnlyIfThePortShowsThem(t *testing.T) {
	write := func(alter func([]byte)) (err error) {
		exchange(t, alter, func(b wire.Batch) {
			b.WritePKeys(switchPort, 32, nil, []fabric.PKey{0xffff}, func(failure error) { err = failure })
		})
		return err
	}
	if err := write(func(reply []byte) { reply[67] = 0x10 }); !errors.Is(err, wire.ErrNotStored) {
		t.Errorf("a port that keeps another key: %v", err)
	}
	if err := write(func(reply []byte) { reply[5] = 0x1c }); wire.Status(err) != 0x1c {
		t.Errorf("a port that refuses: %v", err)
	}
}
