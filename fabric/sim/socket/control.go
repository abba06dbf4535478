package socket

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
)

const (
	controlMagic = 0xdeadbeef
	replyTimeout = 100 * time.Millisecond
)

// The kinds of control message that ibsim's library sends.
const (
	kindRefusal    = 0
	kindConnect    = 1
	kindDisconnect = 2
	kindVendor     = 4
	kindNodeInfo   = 7
	kindPortInfo   = 8
	kindSetIsSM    = 9
	kindPKeys      = 10
)

// A control message is four words in host order (magic, slot, kind, length), then its data.
// Its reply is the same message, with other data or as a refusal.
type control [16 + 64]byte

func (m *control) magic() uint32   { return binary.NativeEndian.Uint32(m[0:]) }
func (m *control) kind() uint32    { return binary.NativeEndian.Uint32(m[8:]) }
func (m *control) refuse()         { binary.NativeEndian.PutUint32(m[8:], kindRefusal) }
func (m *control) data() *[64]byte { return (*[64]byte)(m[16:]) }

func (s *Server) answerUntilDeadline() error {
	for {
		var m control
		from, err := receive(s.control, m[:])
		switch {
		case errors.Is(err, errMalformed), err == nil && (from == nil || m.magic() != controlMagic):
		case errors.Is(err, errOtherUser):
			s.refuseOtherUser(&m, from)
		case err != nil:
			return err
		default:
			s.answer(&m, from)
		}
	}
}

func (s *Server) answer(m *control, from *net.UnixAddr) {
	if err := s.obey(m, from.Name); err != nil {
		s.log.Warn("the simulator's socket refused a program", "error", err) // the protocol carries no reason
		m.refuse()
	}
	s.reply(m, from)
}

func (s *Server) refuseOtherUser(m *control, from *net.UnixAddr) {
	if !s.warned {
		s.warned = true
		s.log.Warn("the simulator's socket refused a program", "error", errOtherUser)
	}
	// Unread replies fill the socket's own buffer, which must stay free for those who are admitted.
	if from != nil && allWasRead(s.control) {
		m.refuse()
		s.reply(m, from)
	}
}

func (s *Server) reply(m *control, to *net.UnixAddr) {
	_ = s.control.SetWriteDeadline(time.Now().Add(replyTimeout))
	_, _ = s.control.WriteToUnix(m[:], to) // one that has gone, or does not read, misses it
}

// obey knows a client by its socket's address, and not by the slot that it names.
func (s *Server) obey(m *control, sender string) error {
	if m.kind() == kindConnect {
		s.dropEach(func(c *client) bool { return c.control.Name == sender || c.isGone() })
		return s.connect(m.data(), sender)
	}
	slot := slices.IndexFunc(s.clients[:], func(c *client) bool { return c != nil && c.control.Name == sender })
	if slot < 0 {
		return errors.New("it is not connected")
	}
	c := s.clients[slot]
	switch m.kind() {
	case kindDisconnect:
		s.drop(c)
	case kindVendor:
		*m.data() = vendor(c.port.Local())
	case kindNodeInfo:
		*m.data() = nodeInfoForLibrary(c.port.Local())
	case kindPortInfo:
		*m.data() = c.port.Local().PortInfo
	case kindPKeys:
		*m.data() = c.port.Local().PKeys
	case kindSetIsSM:
		return s.setIsSM(c, binary.NativeEndian.Uint32(m.data()[:]) != 0)
	default:
		return fmt.Errorf("there is no control message %d", m.kind())
	}
	return nil
}

// connect takes an id, a queue pair, IsSM and a node's name, and returns the slot in place of the id.
func (s *Server) connect(data *[64]byte, sender string) error {
	id, isSM, nameField := binary.NativeEndian.Uint32(data[0:]), binary.NativeEndian.Uint32(data[8:]) != 0, data[12:44]
	name, _, _ := bytes.Cut(nameField, []byte{0})
	at, err := s.find(string(name))
	if err != nil {
		return fmt.Errorf("SIM_HOST: %w", err)
	}
	slot, found := s.takeSlot()
	if !found {
		return fmt.Errorf("%d programs are connected, which is the limit", maxClients)
	}
	packets, err := dial(s.address(fmt.Sprint("out", slot)), s.address(fmt.Sprint("in", id)))
	if err != nil {
		return err
	}
	port, err := s.fabric.OpenGuest(at)
	if err != nil {
		packets.Close()
		return err
	}
	c := newClient(slot, &net.UnixAddr{Net: "unixgram", Name: sender}, packets, port)
	s.clients[slot] = c
	s.running.Go(c.run)
	binary.NativeEndian.PutUint32(data[0:], uint32(slot))
	if len(name) == 0 {
		local := port.Local()
		info := (*mad.NodeInfo)(&local.NodeInfo)
		copy(nameField, fmt.Sprintf("%c-%016x\x00", "?HSR"[info.NodeType()&3], info.NodeGUID()))
	}
	return s.setIsSM(c, isSM)
}

// takeSlot goes round the slots, because the socket of one that was just freed may still hold its name.
func (s *Server) takeSlot() (slot int, found bool) {
	for range maxClients {
		slot, s.nextSlot = s.nextSlot, (s.nextSlot+1)%maxClients
		if s.clients[slot] == nil {
			return slot, true
		}
	}
	return 0, false
}

// nodeID is ibsim's name for a node: its type and its GUID.
var nodeID = regexp.MustCompile(`^[HSRhsr]-([[:xdigit:]]{16})$`)

// find returns the zero PortID, which is the simulator's own choice, for no name.
func (s *Server) find(name string) (fabric.PortID, error) {
	if name == "" {
		return fabric.PortID{}, nil
	}
	end, err := s.plan.FindEndpoint(nodeID.ReplaceAllString(name, "0x$1"))
	if err != nil {
		return fabric.PortID{}, err
	}
	return end.ID(), nil
}

// setIsSM drops a client that is refused the port. ibsim's library hides the
// refusal, and OpenSM would go on to manage the fabric beside the port's own SM.
func (s *Server) setIsSM(c *client, isSM bool) error {
	if !isSM {
		c.port.Release()
		return nil
	}
	s.dropEach((*client).isGone)
	err := c.port.Claim()
	if err != nil {
		s.drop(c)
		return fmt.Errorf("%w: choose another node with SIM_HOST, or serve with --read-only", err)
	}
	return nil
}

func vendor(local sim.LocalPort) (data [64]byte) {
	info := (*mad.NodeInfo)(&local.NodeInfo)
	binary.NativeEndian.PutUint32(data[0:], info.VendorID())
	binary.NativeEndian.PutUint32(data[4:], uint32(info.DeviceID()))
	return data
}

// nodeInfoForLibrary bends the node's GUID, because ibsim's library adds the port's
// number to it to get the port's GUID, and OpenSM finds itself by that.
func nodeInfoForLibrary(local sim.LocalPort) [64]byte {
	info := (*mad.NodeInfo)(&local.NodeInfo)
	info.SetNodeGUID(info.PortGUID() - uint64(info.LocalPortNum()))
	return local.NodeInfo
}
