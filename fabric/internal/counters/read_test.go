package counters

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/internal/wire/infiniband"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A tap keeps what is sent, and refuses it.
type tap struct {
	transport.Transport
	sent []transport.Packet
}

func (t *tap) Send(p *transport.Packet) error {
	t.sent = append(t.sent, transport.Packet{Address: p.Address, MAD: append([]byte(nil), p.MAD...)})
	return errors.New("tapped")
}

func TestRequestsUseTheDefaultPartitionAndCarryNoMKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin, port := fabric.PortID{Node: 1, Number: 1}, new(tap)
		topology, err := fabric.NewTopology(origin, []*fabric.Node{
			{GUID: 1, Type: fabric.Adapter, Ports: []fabric.Port{{}, {LID: 7, PKeys: []fabric.PKey{0x8001, 0x7FFF, 0xFFFF}}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		book, ports := NewBook(), []fabric.PortID{origin}
		err = book.Read(t.Context(), wire.Client{Conn: infiniband.New(port), Keys: []uint64{0xBEEF}}, &fabric.Snapshot{Topology: topology}, ports)
		if err != nil || len(port.sent) != 1 || book.Series(ports)[0].Failure == "" {
			t.Fatalf("%v, after %d packets", err, len(port.sent))
		}
		if p := port.sent[0]; p.Address != (transport.Address{LID: 7, QP: 1, PKeyIndex: 2}) || (*mad.MAD)(p.MAD).MKey() != 0 {
			t.Errorf("sent %+v", p)
		}
	})
}
