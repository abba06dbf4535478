// Package infiniband is the wire format of InfiniBand: 256-byte MADs, each with one
// attribute of one port.
package infiniband

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/fabric/transport"
)

type conn struct {
	port        transport.Transport
	mux         *smp.Mux
	loopPackets atomic.Uint64
}

// New returns a Conn that works once Receive is called. The caller still owns port.
func New(port transport.Transport) wire.Conn { return &conn{port: port, mux: smp.New(port)} }

func (c *conn) Receive(administer func(*transport.Packet)) error { return c.mux.Run(administer) }

func (c *conn) SendAdministration(p *transport.Packet) error { return c.port.Send(p) }

func (c *conn) DefaultPartitions() []fabric.Partition { return nil }

func (c *conn) Counts() fabric.PacketCounts { return c.mux.Counts() }

func (c *conn) SendLoopPacket(to transport.Address) {
	c.mux.Post(to, mad.LoopPacket(smp.UnawaitedTID(c.loopPackets.Add(1))))
}

func (c *conn) NewBatch(client wire.Client) wire.Batch {
	return &batch{smp.Client{Mux: c.mux, Keys: client.Keys, Term: client.Term, Lease: client.Lease, Timing: client.Timing, Progress: client.Progress}.Batch()}
}

type batch struct{ jobs *smp.Batch }

func (b *batch) Feed(count int, add func(i int)) { b.jobs.Feed(count, add) }

func (b *batch) Wait(ctx context.Context) error { return b.jobs.Wait(ctx) }

func agent(to wire.Target) smp.Target {
	return smp.Target{Path: mad.Path(to.Path), Switch: to.Switch, Key: to.Key, Hasty: to.Hasty, Pace: to.Pace}
}

// addAll adds a job whose requests stand or fall together, and gives done the first
// failure when all have been answered. Check, if not nil, gets each reply.
func (b *batch) addAll(to wire.Target, count int, ask func(int, *mad.MAD), check func(int, *mad.Data) error, done func(error)) {
	if count == 0 {
		done(nil)
		return
	}
	var failure error
	missing := count
	b.jobs.Add(&smp.Job{
		To: agent(to), Count: count, Ask: ask,
		Reply: func(i int, data *mad.Data, err error) {
			if err == nil && check != nil {
				err = check(i, data)
			}
			failure = cmp.Or(failure, err)
			missing--
			if missing == 0 {
				done(failure)
			}
		},
	})
}

// checkEcho fails unless the reply to a Set begins with what was sent.
func checkEcho(attribute string, sent []byte, reply *mad.Data) error {
	if !bytes.HasPrefix(reply[:], sent) {
		return fmt.Errorf("%s: %w", attribute, wire.ErrNotStored)
	}
	return nil
}

// dataOf returns the attribute that raw was made from.
func dataOf(raw wire.Raw) (data mad.Data) {
	copy(data[:], raw)
	return data
}
