package ibsim

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// A control message is four words in host order (magic, client, kind, length), then its data.
const (
	controlMagic      = 0xdeadbeef
	controlDataOffset = 16
	controlSize       = controlDataOffset + 64

	kindConnect    = 1
	kindDisconnect = 2
	kindSetIsSM    = 9

	maxClients     = 10
	maxNodeName    = 31
	maxSocketName  = 80 // with the longest suffix, it fills a socket address
	controlTimeout = 5 * time.Second
	readTimeout    = 20 * time.Millisecond // Close waits for a read
	writeTimeout   = time.Second
)

var errRefused = errors.New("ibsim refused the request")

// A session is one of ibsim's client slots.
type session struct {
	slot uint32
	data *os.File // a read or a write that waits too long fails with EAGAIN

	mu  sync.Mutex // one exchange at a time
	ctl *net.UnixConn
}

// abstract names one of ibsim's sockets. The final NUL is part of the name.
func abstract(name, role string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@" + name + ":" + role + "\x00"}
}

// attach takes a slot at node.
func attach(name, node string) (*session, error) {
	ctl, bound, id, err := bind(name)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("no ibsim listens at %q: start one with IBSIM_SOCKNAME=%[1]q ibsim -s FILE", name)
	}
	if err != nil {
		return nil, fmt.Errorf("ibsim %q: %w", name, err)
	}
	defer bound.Close()
	s := &session{ctl: ctl}
	request := binary.NativeEndian.AppendUint32(nil, id)
	request = append(request, make([]byte, 8)...) // QP 0, and not yet an SM
	s.slot, err = s.exchange(kindConnect, append(request, node...))
	if err != nil {
		s.closeSockets()
		return nil, explainRefusal(name, node, err)
	}
	s.data, err = connect(bound, abstract(name, fmt.Sprint("out", s.slot)))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("ibsim %q: %w", name, err), s.detach())
	}
	return s, nil
}

// bind opens both sockets under an id that no other client on the machine has.
func bind(name string) (ctl, data *net.UnixConn, id uint32, err error) {
	const attempts = 8
	for range attempts {
		id = 1 + rand.Uint32N(math.MaxInt32)
		ctl, err = net.DialUnix("unixgram", abstract(name, fmt.Sprint("ctl", id)), abstract(name, "ctl"))
		if err == nil {
			data, err = net.ListenUnixgram("unixgram", abstract(name, fmt.Sprint("in", id)))
			if err == nil {
				return ctl, data, id, nil
			}
			ctl.Close()
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return nil, nil, 0, err
}

// explainRefusal finds the reason that ibsim does not give: it never refuses
// its first node while it has a free slot.
func explainRefusal(name, node string, err error) error {
	switch {
	case !errors.Is(err, errRefused):
		return fmt.Errorf("ibsim %q does not answer: %w", name, err)
	case node == "":
		return fmt.Errorf("ibsim %q is full: it takes %d clients; on its console, Attached lists them and X N drops one", name, maxClients)
	}
	s, err := attach(name, "")
	if err != nil {
		return err
	}
	return errors.Join(fmt.Errorf("ibsim %q has no node %q: give an id or a whole description from its topology file", name, node), s.detach())
}

// exchange sends one control message, and returns the first word of the reply's data.
func (s *session) exchange(kind uint32, data []byte) (uint32, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var message [controlSize]byte
	for i, word := range []uint32{controlMagic, s.slot, kind, uint32(len(data))} {
		binary.NativeEndian.PutUint32(message[4*i:], word)
	}
	copy(message[controlDataOffset:], data)
	if err := s.ctl.SetDeadline(time.Now().Add(controlTimeout)); err != nil {
		return 0, err
	}
	if _, err := s.ctl.Write(message[:]); err != nil {
		return 0, err
	}
	if _, err := s.ctl.Read(message[:]); err != nil {
		return 0, err
	}
	if binary.NativeEndian.Uint32(message[8:]) != kind {
		return 0, errRefused
	}
	return binary.NativeEndian.Uint32(message[controlDataOffset:]), nil
}

func (s *session) setIsSM(value uint32) error {
	_, err := s.exchange(kindSetIsSM, binary.NativeEndian.AppendUint32(nil, value))
	return err
}

// detach gives the slot back.
func (s *session) detach() error {
	defer s.closeSockets()
	_, err := s.exchange(kindDisconnect, nil)
	return err
}

func (s *session) closeSockets() {
	s.ctl.Close()
	s.data.Close()
}

// read waits for a datagram until done says not to, and then returns EAGAIN.
func (s *session) read(d *datagram, done func() bool) (n int, err error) {
	for {
		n, err = s.data.Read(d[:])
		if !errors.Is(err, syscall.EAGAIN) || done() {
			return n, err
		}
	}
}

// isGone reports whether err means that the socket's far end no longer exists.
func isGone(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTCONN) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
