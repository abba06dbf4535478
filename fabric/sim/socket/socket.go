// Package socket serves ibsim's protocol on the embedded simulator, so that programs
// under ibsim-run, such as OpenSM and the tools of infiniband-diags, can use its fabric.
package socket

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

const (
	maxClients = 64
	// patrolInterval is how long a dead client may keep its slot. A datagram socket does not report its peer's end.
	patrolInterval = 100 * time.Millisecond
)

// With the longest suffix, a name of 80 bytes fills a socket address.
var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,80}$`)

// CheckName says why name cannot be a socket's, if it cannot.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.100q is not a socket name: want 1 to 80 letters, digits, dots, hyphens and underscores", name)
	}
	return nil
}

// A Server answers the programs whose IBSIM_SOCKNAME is its name.
type Server struct {
	name    string
	fabric  *sim.Fabric
	plan    *fabric.Topology // names the nodes
	log     *slog.Logger
	control *net.UnixConn
	running sync.WaitGroup

	// Owned by the goroutine that serves control messages.
	clients    [maxClients]*client
	nextSlot   int
	violations int  // that have been logged
	warned     bool // of another user, who must not be able to fill the log
}

// Listen serves f, which was made from plan, until Close. It admits only this user and root.
func Listen(name string, f *sim.Fabric, plan *fabric.Topology, log *slog.Logger) (*Server, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	s := &Server{name: name, fabric: f, plan: plan, log: log}
	var err error
	s.control, err = listen(s.address("ctl"))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another simulator listens at %q: choose another name", name)
	}
	if err != nil {
		return nil, fmt.Errorf("simulator socket %q: %w", name, err)
	}
	s.running.Go(s.serve)
	return s, nil
}

// Close disconnects every client, and frees the name.
func (s *Server) Close() {
	s.control.Close()
	s.running.Wait()
}

// address names a socket in the abstract namespace. The final NUL is part of the name.
func (s *Server) address(role string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@" + s.name + ":" + role + "\x00"}
}

func (s *Server) serve() {
	defer s.logViolations()
	defer s.dropEach(func(*client) bool { return true })
	for {
		_ = s.control.SetReadDeadline(time.Now().Add(patrolInterval)) // if it is closed, the read says so
		err := s.answerUntilDeadline()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		s.dropEach((*client).isGone)
		s.logViolations()
	}
}

func (s *Server) dropEach(matches func(*client) bool) {
	for _, c := range s.clients {
		if c != nil && matches(c) {
			s.drop(c)
		}
	}
}

func (s *Server) drop(c *client) {
	c.end()
	s.clients[c.slot] = nil
}

func (s *Server) logViolations() {
	counts := s.fabric.Counts()
	if counts.Violations > s.violations {
		s.violations = counts.Violations
		s.log.Warn("a packet broke a rule of the simulator", "latest", counts.LastViolation, "total", counts.Violations)
	}
}
