package smp

import (
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A Framing lays out the requests of a format whose MADs vary in length. They begin as InfiniBand's
// do, up to an SMP's M_Key, so the window, the retries and the paces are the same for both.
type Framing interface {
	// Size is the length of the longest MAD.
	Size() int
	// Frame makes buffer an empty request to a target. It returns where the data goes, and the packet's address.
	Frame(buffer []byte, to *Target) (data int, address transport.Address)
	// Describe names what an SMP asks about.
	Describe(request *mad.MAD) string
}

// Long stands in for a Job's Ask and Reply on a Mux with a Framing.
type Long struct {
	// Ask fills in the method and attribute of request i, and its data, whose length it returns.
	Ask func(i int, header *mad.MAD, data []byte) (length int)
	// Reply gets as much data as came. It is valid only during the call, and only if err is nil.
	Reply func(i int, data []byte, err error)
}

// NewLong is New for a format with a Framing.
func NewLong(port transport.Transport, framing Framing) *Mux {
	m := New(port)
	m.framing = framing
	for i := range m.window.flights {
		m.window.flights[i].long = &longFlight{request: make([]byte, framing.Size())}
	}
	return m
}

// sharedHeader is the part of a long request that its flight keeps, and changes between attempts.
const sharedHeader = mad.HeaderSize + 8

// A longFlight has the whole of the packets that its flight has the beginning of.
type longFlight struct {
	request, reply []byte
	data           int // where it begins, in both
	address        transport.Address
}

func (l *longFlight) compose(f *flight, framing Framing) {
	l.request = l.request[:framing.Size()]
	l.data, l.address = framing.Frame(l.request, &f.job.To)
	header, length := (*mad.MAD)(l.request), 0
	if f.job.Long != nil {
		length = f.job.Long.Ask(f.index, header, l.request[l.data:])
	} else {
		f.job.Ask(f.index, header) // the multiplexer's own Get, which has no data
	}
	f.request = *header
	l.request = l.request[:max(l.data+length, mad.RMPPHeaderSize+4)]
}

func (l *longFlight) packet(header *mad.MAD) (transport.Address, []byte) {
	copy(l.request, header[:sharedHeader])
	return l.address, l.request
}

func (l *longFlight) replyData() []byte { return l.reply[min(l.data, len(l.reply)):] }
