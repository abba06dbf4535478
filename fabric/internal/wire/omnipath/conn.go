// Package omnipath is the wire format of Omni-Path: MADs of up to 2,048 bytes, each with as many
// ports or blocks as fit. A wire.Raw holds an attribute as package opa lays it out.
package omnipath

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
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
func New(port transport.Transport) wire.Conn {
	return &conn{port: port, mux: smp.NewLong(port, framing{})}
}

func (c *conn) Receive(administer func(*transport.Packet)) error { return c.mux.Run(administer) }

// SendAdministration replaces the limited management key, which a request may have come
// with. Its sender may have no other, and two limited members cannot talk.
func (c *conn) SendAdministration(p *transport.Packet) error {
	full := *p
	if full.PKeyIndex == opa.LimitedKeyIndex {
		full.PKeyIndex = opa.FullKeyIndex
	}
	return c.port.Send(&full)
}

// DefaultPartitions are the vendor's manager's, and what a host has before any manager has run.
func (c *conn) DefaultPartitions() []fabric.Partition {
	return []fabric.Partition{
		{
			Key: fabric.PKey(opa.ApplicationKey).Partition(), Name: "Default", Index0: true, IPoIB: true,
			Members: []fabric.Member{{Set: fabric.AllPorts, Full: true}},
		},
		{
			Key: fabric.DefaultPartition, Name: "Admin",
			Members: []fabric.Member{{Set: fabric.AllPorts}, {Set: fabric.ManagementPorts, Full: true}},
		},
	}
}

func (c *conn) Counts() fabric.PacketCounts { return c.mux.Counts() }

// SendLoopPacket sends InfiniBand's packet, as the vendor's manager does.
func (c *conn) SendLoopPacket(to transport.Address) {
	c.mux.Post(to, mad.LoopPacket(smp.UnawaitedTID(c.loopPackets.Add(1))))
}

func (c *conn) NewBatch(client wire.Client) wire.Batch {
	return &batch{smp.Client{Mux: c.mux, Keys: client.Keys, Term: client.Term, Lease: client.Lease, Timing: client.Timing, Progress: client.Progress}.Batch()}
}

type framing struct{}

func (framing) Size() int                        { return opa.Size }
func (framing) Describe(request *mad.MAD) string { return opa.Describe(request) }

// Frame gives an SMP the full management key. One for the local port has the
// limited key, because the driver takes the other away while the link is down.
func (framing) Frame(buffer []byte, to *smp.Target) (data int, address transport.Address) {
	if to.GSI.LID != 0 {
		opa.Reset(buffer, mad.ClassPerformance)
		return opa.DataOffset(mad.ClassPerformance), to.GSI
	}
	opa.Reset(buffer, mad.ClassDirectedRoute)
	opa.SetPath(buffer, to.Path)
	address = transport.Address{LID: transport.PermissiveLID, PKeyIndex: opa.FullKeyIndex}
	if to.Path == "" {
		address.PKeyIndex = opa.LimitedKeyIndex
	}
	return opa.DataOffset(mad.ClassDirectedRoute), address
}

type batch struct{ jobs *smp.Batch }

func (b *batch) Feed(count int, add func(i int)) { b.jobs.Feed(count, add) }

func (b *batch) Wait(ctx context.Context) error { return b.jobs.Wait(ctx) }

func agent(to wire.Target) smp.Target {
	return smp.Target{Path: mad.Path(to.Path), Switch: to.Switch, Key: to.Key, Hasty: to.Hasty, Pace: to.Pace}
}

// A request is one MAD, and the length that the data of its reply must have.
type request struct {
	method    mad.Method
	attribute mad.Attribute
	modifier  uint32
	data      []byte
	size      int
}

func get(attribute mad.Attribute, modifier uint32, size int) request {
	return request{mad.Get, attribute, modifier, nil, size}
}

func set(attribute mad.Attribute, modifier uint32, data []byte) request {
	return request{mad.Set, attribute, modifier, data, len(data)}
}

func (r *request) ask(header *mad.MAD, data []byte) int {
	header.Ask(r.method, r.attribute, r.modifier)
	return opa.Padded(copy(data, r.data))
}

// take returns exactly the data that was asked for, which after a failure is blank.
func (r *request) take(data []byte, err error) ([]byte, error) {
	if err == nil && len(data) < r.size {
		err = fmt.Errorf("%w: attribute %#04x has %d of its %d bytes", wire.ErrMismatch, uint16(r.attribute), len(data), r.size)
	}
	if err != nil {
		return make([]byte, r.size), err
	}
	return data[:r.size], nil
}

// add queues one request. The reply's data is valid only during the call.
func (b *batch) add(to smp.Target, r request, reply func([]byte, error)) {
	b.jobs.Add(&smp.Job{To: to, Count: 1, Long: &smp.Long{
		Ask:   func(_ int, header *mad.MAD, data []byte) int { return r.ask(header, data) },
		Reply: func(_ int, data []byte, err error) { reply(r.take(data, err)) },
	}})
}

// addAll queues requests that stand or fall together, and gives done the first
// failure when all have been answered. Check gets each reply.
func (b *batch) addAll(to wire.Target, requests []request, check func(i int, data []byte) error, done func(error)) {
	var failure error
	missing := len(requests)
	if missing == 0 {
		done(nil)
	}
	for i, r := range requests {
		b.add(agent(to), r, func(data []byte, err error) {
			if err == nil {
				err = check(i, data)
			}
			failure = cmp.Or(failure, err)
			missing--
			if missing == 0 {
				done(failure)
			}
		})
	}
}

// setAll is addAll for Sets whose replies must show what was sent.
func (b *batch) setAll(to wire.Target, requests []request, done func(error)) {
	b.addAll(to, requests, func(i int, data []byte) error { return checkEcho(requests[i].attribute, requests[i].data, data) }, done)
}

func checkEcho(attribute mad.Attribute, sent, shown []byte) error {
	if !bytes.HasPrefix(shown, sent) {
		return fmt.Errorf("%s: %w", opa.AttributeName(attribute), wire.ErrNotStored)
	}
	return nil
}

// WriteAliases is never called: a port has room for no alias.
func (b *batch) WriteAliases(_ wire.Port, _ fabric.GUID, _, _ alias.Table, reply func(error)) {
	reply(errors.ErrUnsupported)
}

func (b *batch) WriteCongestion(_ wire.CongestionAgent, _ *fabric.CongestionControl, reply func(error)) {
	reply(fmt.Errorf("%w: Heddle does not configure Omni-Path's congestion control", errors.ErrUnsupported))
}
