// Package umadsocket lets other programs use a simulated Omni-Path fabric. It does what Linux's ib_umad and
// ib_mad do for them: agents, timeouts, retries and RMPP. The library in test/omnipath is its client.
//
// Each connection begins with one call and its reply, in host byte order. After opOpen it stands for a umad
// file, and carries what that would, with the whole length in every header. After opClaim it stands for the
// issm file. After opWatch it gets a byte whenever the port changes.
package umadsocket

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/fabric/transport"
)

const (
	maxConnections = 256 // a program has three or four
	callTimeout    = 5 * time.Second
)

const (
	opStatus = 1 + iota
	opOpen
	opRegister
	opUnregister
	opClaim
	opWatch
)

type call struct {
	Op, File, Agent             uint32
	Class, Version, RMPPVersion uint8
	UserRMPP                    bool
	Methods                     [2]uint64
	Host                        [128]byte
}

type reply struct {
	Errno, ID                       uint32
	NodeGUID, PortGUID, Prefix      uint64
	LID, ManagerLID                 uint16
	LMC, ManagerSL, State, Physical uint8
	PKeys                           [16]uint16
	Reason                          [256]byte
}

// A Server answers the programs that were given its name.
type Server struct {
	fabric   *sim.Fabric
	plan     *fabric.Topology // names the nodes
	log      *slog.Logger
	listener *net.UnixListener
	running  sync.WaitGroup
	done     chan struct{}

	mu          sync.Mutex
	connections map[*net.UnixConn]bool // nil once it is closed
	files       map[uint32]*file
	lastFile    uint32
}

// Listen serves f, which was made from plan, until Close. It admits only this user and root.
func Listen(name string, f *sim.Fabric, plan *fabric.Topology, log *slog.Logger) (*Server, error) {
	if err := socket.CheckName(name); err != nil {
		return nil, err
	}
	listener, err := listen("@" + name + ":umad")
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another simulator listens at %q: choose another name", name)
	}
	if err != nil {
		return nil, fmt.Errorf("simulator socket %q: %w", name, err)
	}
	s := &Server{
		fabric: f, plan: plan, log: log, listener: listener, done: make(chan struct{}),
		connections: map[*net.UnixConn]bool{}, files: map[uint32]*file{},
	}
	s.running.Go(s.accept)
	s.running.Go(s.logViolations)
	return s, nil
}

// Close disconnects every program, and frees the name.
func (s *Server) Close() {
	s.listener.Close()
	s.mu.Lock()
	open := s.connections
	s.connections = nil
	s.mu.Unlock()
	if open != nil {
		close(s.done)
	}
	for conn := range open {
		conn.Close()
	}
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptUnix()
		if err != nil {
			return
		}
		admitted := isOwnUser(conn) && s.admit(conn)
		if !admitted {
			conn.Close()
			continue
		}
		s.running.Go(func() {
			defer s.dismiss(conn)
			s.serve(conn)
		})
	}
}

func (s *Server) admit(conn *net.UnixConn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections == nil || len(s.connections) == maxConnections {
		return false
	}
	s.connections[conn] = true
	return true
}

func (s *Server) dismiss(conn *net.UnixConn) {
	conn.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, conn)
}

func (s *Server) logViolations() {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for logged, open := 0, true; open; {
		select {
		case <-tick.C:
		case <-s.done:
			open = false
		}
		if counts := s.fabric.Counts(); counts.Violations > logged {
			logged = counts.Violations
			s.log.Warn("a packet broke a rule of the simulator", "latest", counts.LastViolation, "total", counts.Violations)
		}
	}
}

func (s *Server) serve(conn *net.UnixConn) {
	var c call
	_ = conn.SetReadDeadline(time.Now().Add(callTimeout)) // if it is closed, the read says so
	if err := binary.Read(conn, binary.NativeEndian, &c); err != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if c.Op == opRegister || c.Op == opUnregister {
		id, err := s.changeAgents(&c)
		s.answer(conn, reply{ID: id}, err)
		return
	}
	name, _, _ := bytes.Cut(c.Host[:], []byte{0})
	at, err := s.find(string(name))
	if err != nil {
		s.answer(conn, reply{}, fmt.Errorf("SIM_HOST: %w", err))
		return
	}
	port, err := s.fabric.OpenGuest(at)
	if err != nil {
		s.answer(conn, reply{}, err)
		return
	}
	defer port.Close()
	s.running.Go(func() {
		defer conn.Close()
		_ = port.Receive(new(transport.Packet)) // it is sent nothing, and so learns only that the device has gone
	})
	s.servePort(conn, c.Op, at, port)
}

func (s *Server) servePort(conn *net.UnixConn, op uint32, at fabric.PortID, port *sim.Guest) {
	switch op {
	case opStatus:
		s.answer(conn, describe(port.Status()), nil)
	case opOpen:
		f := newFile(conn, s.fabric, at)
		id := s.addFile(f)
		defer s.removeFile(id)
		s.answer(conn, reply{ID: id}, nil)
		f.run()
	case opClaim:
		if err := port.ShowSM(); err != nil {
			s.answer(conn, reply{}, fmt.Errorf("%w: choose another host with SIM_HOST, or serve with --read-only", err))
			return
		}
		s.answer(conn, reply{}, nil)
		awaitEnd(conn)
	case opWatch:
		changed := port.Watch()
		s.answer(conn, reply{}, nil)
		relayChanges(conn, changed)
	default:
		s.answer(conn, reply{}, fmt.Errorf("there is no call %d", op))
	}
}

func awaitEnd(conn *net.UnixConn) { _, _ = io.Copy(io.Discard, conn) }

func relayChanges(conn *net.UnixConn, changed <-chan struct{}) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		awaitEnd(conn)
	}()
	for {
		select {
		case <-changed:
			_, _ = conn.Write([]byte{0}) // if the program has gone, the read says so
		case <-ended:
			return
		}
	}
}

func (s *Server) answer(conn *net.UnixConn, r reply, err error) {
	if err != nil {
		s.log.Warn("the simulator's socket refused a program", "error", err) // a daemon has nowhere to print it
		r = reply{Errno: uint32(syscall.EINVAL)}
		copy(r.Reason[:len(r.Reason)-1], fabric.Printable(err.Error()))
	}
	_ = binary.Write(conn, binary.NativeEndian, &r) // one that has gone misses it
}

func describe(status sim.PortStatus) reply {
	r := reply{
		NodeGUID: uint64(status.NodeGUID), PortGUID: uint64(status.GUID), Prefix: status.Prefix, LID: status.LID, ManagerLID: status.ManagerLID,
		LMC: status.LMC, ManagerSL: status.ManagerSL, State: uint8(status.State), Physical: status.Physical,
	}
	copy(r.PKeys[:], status.PKeys[:])
	return r
}

// find takes no name for the last host by name. The first is where the embedded simulator's own manager is.
func (s *Server) find(name string) (fabric.PortID, error) {
	var host fabric.Endpoint
	var err error
	if name != "" {
		host, err = s.plan.FindEndpoint(name)
	}
	for e := range s.plan.Endpoints() {
		if name == "" && e.Node.Type == fabric.Adapter && (host.Node == nil || e.Node.Name() > host.Node.Name()) {
			host = e
		}
	}
	switch {
	case err != nil:
		return fabric.PortID{}, err
	case host.Node == nil || host.Node.Type != fabric.Adapter:
		return fabric.PortID{}, errors.New("a program can run only on a host")
	}
	return host.ID(), nil
}

func (s *Server) addFile(f *file) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastFile++
	s.files[s.lastFile] = f
	return s.lastFile
}

func (s *Server) removeFile(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.files, id)
}

func (s *Server) changeAgents(c *call) (id uint32, _ error) {
	s.mu.Lock()
	f := s.files[c.File]
	s.mu.Unlock()
	switch {
	case f == nil:
		return 0, errors.New("the port is not open")
	case c.Op == opUnregister:
		return 0, f.unregister(c.Agent)
	}
	return f.register(c)
}
