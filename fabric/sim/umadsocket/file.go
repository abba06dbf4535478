package umadsocket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	maxAgents  = 32
	maxMessage = 64 << 20
	// maxUnread is how many messages wait for a program before more are dropped.
	maxUnread = 8192
)

// A header is the kernel's struct ib_user_mad_hdr.
type header struct {
	Agent, Status, TimeoutMS, Retries, Length uint32
	QP, _                                     [4]byte // big-endian, as is the LID
	LID                                       [2]byte
	SL, PathBits                              uint8
	_                                         [24]byte // the global route
	PKeyIndex                                 uint16
	_                                         [6]byte
}

const headerSize = 64

func (h *header) address() transport.Address {
	return transport.Address{LID: binary.BigEndian.Uint16(h.LID[:]), QP: binary.BigEndian.Uint32(h.QP[:]), SL: h.SL, PathBits: h.PathBits, PKeyIndex: h.PKeyIndex}
}

// A file is an open umad device. A program that does not read it holds up nobody else.
type file struct {
	conn    *net.UnixConn
	fabric  *sim.Fabric
	at      fabric.PortID
	unread  chan []byte
	running sync.WaitGroup

	mu     sync.Mutex // guards the agents too
	agents [maxAgents]*agent
	closed bool
}

func newFile(conn *net.UnixConn, f *sim.Fabric, at fabric.PortID) *file {
	return &file{conn: conn, fabric: f, at: at, unread: make(chan []byte, maxUnread)}
}

// run returns when the connection has ended, or has brought something that is no message.
func (f *file) run() {
	defer f.close()
	f.running.Go(func() {
		for frame := range f.unread {
			_, _ = f.conn.Write(frame) // if the program has gone, the read says so
		}
	})
	for {
		var h header
		if err := binary.Read(f.conn, binary.NativeEndian, &h); err != nil || h.Length < headerSize+mad.RMPPHeaderSize || h.Length > maxMessage {
			return
		}
		message := make([]byte, h.Length-headerSize)
		if _, err := io.ReadFull(f.conn, message); err != nil {
			return
		}
		f.locked(func() {
			if h.Agent < maxAgents && f.agents[h.Agent] != nil {
				f.agents[h.Agent].send(&h, message)
			}
		})
	}
}

func (f *file) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		do()
	}
}

func (f *file) close() {
	f.conn.Close()
	f.locked(func() {
		for _, a := range f.agents {
			if a != nil {
				a.end()
			}
		}
		f.closed = true
		close(f.unread)
	})
	f.running.Wait()
}

func (f *file) register(c *call) (id uint32, err error) {
	port, err := f.fabric.OpenGuest(f.at)
	if err != nil {
		return 0, err
	}
	if err := port.Serve(sim.Service{Class: c.Class, Version: c.Version, Methods: c.Methods}); err != nil {
		port.Close()
		return 0, fmt.Errorf("class 0x%02x: %w: choose another host with SIM_HOST, or serve with --read-only", c.Class, err)
	}
	err = fmt.Errorf("the port is closed, or has its %d agents", maxAgents)
	f.locked(func() {
		for ; id < maxAgents; id++ {
			if f.agents[id] == nil {
				f.agents[id], err = newAgent(f, id, port, c.RMPPVersion != 0 && !c.UserRMPP), nil
				f.running.Go(f.agents[id].relay)
				return
			}
		}
	})
	if err != nil {
		port.Close()
	}
	return id, err
}

func (f *file) unregister(id uint32) error {
	err := errors.New("there is no such agent")
	f.locked(func() {
		if id < maxAgents && f.agents[id] != nil {
			f.agents[id].end()
			f.agents[id], err = nil, nil
		}
	})
	return err
}

// queue leaves a message for the program to read. The caller holds the lock.
func (f *file) queue(agent, status uint32, from transport.Address, message []byte) {
	h := header{Agent: agent, Status: status, Length: uint32(headerSize + len(message)), SL: from.SL, PathBits: from.PathBits, PKeyIndex: from.PKeyIndex}
	binary.BigEndian.PutUint32(h.QP[:], from.QP)
	binary.BigEndian.PutUint16(h.LID[:], from.LID)
	frame, _ := binary.Append(nil, binary.NativeEndian, &h) // fails only on a type of no fixed size
	select {
	case f.unread <- append(frame, message...):
	default:
	}
}
