package omnipath

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/umadsocket"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/test/peers"
)

// simulate serves a fabric from this process, where it outlasts any manager.
func simulate(t testing.TB, plan *fabric.Topology) (*sim.Fabric, peers.OmniPathHost) {
	simulator, host := sim.NewOmniPath(plan, 1), peers.OmniPathHost{Socket: "heddle-" + rand.Text()}
	server, err := umadsocket.Listen(host.Socket, simulator, plan, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Close()
		simulator.Close()
		if counts := simulator.Counts(); counts.Violations > 0 {
			t.Errorf("%d packets broke a rule; the last: %s", counts.Violations, counts.LastViolation)
		}
	})
	return simulator, host
}

// startEngine runs Heddle in this process, with opa-fm's SM_Key.
func startEngine(t testing.TB, host peers.OmniPathHost, priority uint8) (_ *engine.Engine, stop func()) {
	dir := t.TempDir()
	state, err1 := store.OpenState(dir)
	history, err2 := store.OpenHistory(dir, store.DefaultRetention())
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	config := engine.Config{
		Open:  func(context.Context, fabric.GUID) (transport.Transport, error) { return openSocketPort(host) },
		State: state, Intents: state, History: history, Settings: engine.DefaultSettings(),
	}
	config.SMKey, config.Priority = 0, priority
	e, err := engine.New(config)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := errors.Join(e.Run(ctx), history.Close(), state.Close()); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return e, stop
}

// A socketPort is the preloaded library's part, for an engine in this process. It has one agent for each class.
type socketPort struct {
	host   peers.OmniPathHost
	file   net.Conn
	reader *bufio.Reader
	agents map[byte]uint32
	claim  net.Conn

	mu sync.Mutex // keeps messages apart
}

const opOpen, opRegister, opClaim = 2, 3, 5

type call struct {
	Op, File, _          uint32
	Class, Version, _, _ uint8
	Methods              [2]uint64
	Host                 [128]byte
}

func (p *socketPort) dial(c call) (_ net.Conn, id uint32, _ error) {
	conn, err := net.Dial("unix", "@"+p.host.Socket+":umad")
	if err != nil {
		return nil, 0, err
	}
	copy(c.Host[:], p.host.Node)
	var reply struct {
		Errno, ID uint32
		_         [64]byte
		Reason    [256]byte
	}
	if err := errors.Join(binary.Write(conn, binary.NativeEndian, c), binary.Read(conn, binary.NativeEndian, &reply)); err != nil || reply.Errno != 0 {
		conn.Close()
		return nil, 0, fmt.Errorf("call %d failed: %s", c.Op, bytes.TrimRight(reply.Reason[:], "\x00"))
	}
	return conn, reply.ID, nil
}

func openSocketPort(host peers.OmniPathHost) (transport.Transport, error) {
	const getSetAndTrap = 1<<1 | 1<<2 | 1<<5
	p := &socketPort{host: host, agents: map[byte]uint32{}}
	conn, file, err := p.dial(call{Op: opOpen})
	if err != nil {
		return nil, err
	}
	p.file, p.reader = conn, bufio.NewReader(conn)
	for class, methods := range map[byte]uint64{0x01: getSetAndTrap, 0x81: getSetAndTrap, 0x04: 0} {
		conn, p.agents[class], err = p.dial(call{Op: opRegister, File: file, Class: class, Version: 0x80, Methods: [2]uint64{methods}})
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
		conn.Close()
	}
	return p, nil
}

func (p *socketPort) Kind() transport.Kind { return transport.OmniPath }

func (p *socketPort) Claim() (err error) {
	p.claim, _, err = p.dial(call{Op: opClaim})
	return err
}

func (p *socketPort) Close() error {
	if p.claim != nil {
		p.claim.Close()
	}
	return p.file.Close()
}

func (p *socketPort) Send(packet *transport.Packet) error {
	frame := append(make([]byte, 64, 64+len(packet.MAD)), packet.MAD...)
	binary.NativeEndian.PutUint32(frame[0:], p.agents[packet.MAD[1]])
	binary.NativeEndian.PutUint32(frame[8:], uint32(packet.Timeout.Milliseconds()))
	binary.NativeEndian.PutUint32(frame[16:], uint32(len(frame)))
	binary.BigEndian.PutUint32(frame[20:], packet.QP)
	binary.BigEndian.PutUint16(frame[28:], packet.LID)
	binary.NativeEndian.PutUint16(frame[56:], packet.PKeyIndex)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.file.Write(frame); err != nil {
		return transport.ErrClosed
	}
	return nil
}

func (p *socketPort) Receive(packet *transport.Packet) error {
	var header [64]byte
	if _, err := io.ReadFull(p.reader, header[:]); err != nil {
		return transport.ErrClosed
	}
	*packet = transport.Packet{
		Address: transport.Address{LID: binary.BigEndian.Uint16(header[28:]), QP: binary.BigEndian.Uint32(header[20:]), PKeyIndex: binary.NativeEndian.Uint16(header[56:])},
		MAD:     make([]byte, binary.NativeEndian.Uint32(header[16:])-64), Lost: binary.NativeEndian.Uint32(header[4:]) != 0,
	}
	if _, err := io.ReadFull(p.reader, packet.MAD); err != nil {
		return transport.ErrClosed
	}
	return nil
}
