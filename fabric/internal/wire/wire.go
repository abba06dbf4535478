// Package wire is the seam between managing a fabric and the format of its packets.
// Code above it speaks of nodes, ports and tables. A format, such as package
// infiniband, turns each call into as many MADs as it needs, and may add steps of its own.
package wire

import (
	"context"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

// A Conn is the local port, speaking one format. It is safe for concurrent use.
type Conn interface {
	// Receive reads from the port until it is closed or lost, and returns why. It passes
	// the SA's packets to administer, which must neither block nor keep them.
	Receive(administer func(*transport.Packet)) error
	// SendAdministration sends one of the SA's packets.
	SendAdministration(*transport.Packet) error
	// DefaultPartitions returns those that the fabric has unless it is given others. None means the default partition, open to all.
	DefaultPartitions() []fabric.Partition
	// Respond answers traps and other SMs, until ctx ends.
	Respond(ctx context.Context, r Responder)
	NewBatch(Client) Batch
	// AnnouncePriority tells the SM at master to look at the one at self. It gets no reply.
	AnnouncePriority(master, self fabric.LID, mkey uint64)
	// SendLoopPacket sends one data packet that asks for no reply.
	SendLoopPacket(to transport.Address)
	// Counts returns the SMPs sent and timed out so far.
	Counts() fabric.PacketCounts
}

// A Client makes batches. The zero Term makes it read-only.
type Client struct {
	Conn Conn
	// Keys are the M_Keys that ports may hold. A wrong key looks like a timeout,
	// so retries take them in turn.
	Keys []uint64
	// Term lets Sets through until it ends, or the Lease expires.
	Term   context.Context
	Lease  *Lease
	Timing Timing
	// Progress, if not nil, counts the requests.
	Progress *Progress
}

// Batch returns an empty batch.
func (c Client) Batch() Batch { return c.Conn.NewBatch(c) }

// Progress counts requests, for other goroutines to watch.
type Progress struct{ Done, Total atomic.Int64 }

// A Batch pipelines requests. One goroutine adds them and calls Wait. The reply
// functions run one at a time, and only during Wait. They may add requests, and must
// not block. A reply's value is valid only if its error is nil, and is never changed later.
type Batch interface {
	Reader
	Writer
	Elections
	Counters
	Inventory
	// Feed has Wait call add with each number below count, a few thousand requests ahead of
	// sending, so that a request for every port is never in memory at once. A batch has one feed.
	Feed(count int, add func(i int))
	// Wait runs until every request has had its reply. It fails only if the batch as
	// a whole cannot go on; the fate of the requests without a reply is then unknown.
	Wait(context.Context) error
}

// A Reader asks nodes what they are and what they hold.
type Reader interface {
	ReadNode(to Target, reply func(*NodeInfo, error))
	ReadDescription(to Target, reply func(string, error))
	ReadSwitch(to Target, reply func(*SwitchInfo, error))
	// ReadAdaptiveRouting says whether a switch may depart from its LFT. It asks only devices that are known to be able to.
	ReadAdaptiveRouting(to Target, node *NodeInfo, reply func(on bool, err error))
	// ReadPorts takes ports of one agent. One that has not changed gets Port.Info back.
	ReadPorts(ports []Port, reply func(i int, info *PortInfo, err error))
	// ReadPKeys returns capacity entries.
	ReadPKeys(p Port, capacity int, reply func([]fabric.PKey, error))
	// ReadLFT reads the first blocks of a switch's LFT.
	ReadLFT(to Target, blocks int, reply func(block int, entries routing.Block, err error))
	// ReadMFT reads one block from a switch with that many ports, port 0 included.
	ReadMFT(to Target, ports, block int, reply func(*MFTBlock, error))
}

// A Writer configures nodes. Where it is told what is held, it sends only what differs;
// nil means that nothing is known.
type Writer interface {
	// WriteSwitch with clearChange set also clears PortStateChange. The reply never shows that bit.
	WriteSwitch(to Target, held *SwitchInfo, want SwitchSettings, clearChange bool, reply func(*SwitchInfo, error))
	WritePort(p Port, change PortChange, reply func(*PortInfo, error))
	// PrepareLink gives a configured port in Init what it needs to be armed, if its node DividesBuffers.
	// Tables that are not planned get values with which every SL works.
	PrepareLink(p Port, planned *VLTables, reply func(error))
	// WritePKeys fails with ErrNotStored if the port shows other keys afterwards.
	WritePKeys(p Port, capacity int, held, want []fabric.PKey, reply func(error))
	// WriteAliases takes the port's own GUID too, and fails with ErrNotStored if the port shows others afterwards.
	WriteAliases(p Port, own fabric.GUID, held, want alias.Table, reply func(error))
	// WriteLFT replies with the entries that the switch shows afterwards.
	WriteLFT(to Target, want *routing.Table, blocks []int, reply func(block int, entries routing.Block, err error))
	// WriteMFT, and the two after it, fail with ErrNotStored if the node shows something else afterwards.
	WriteMFT(to Target, ports, block int, held, want *MFTBlock, reply func(error))
	WriteSLToVL(p Port, want *VLTables, reply func(error))
	WriteVLArbitration(p Port, want *VLTables, reply func(error))
	// WriteCongestion gives up on a silent agent after one timeout, since many nodes have none.
	WriteCongestion(to CongestionAgent, want *fabric.CongestionControl, reply func(error))
}

// MaxHops is the length of the longest directed route.
const MaxHops = 63

// A Path is a directed route: each byte is the port that one hop leaves by. The
// empty path leads to the local node.
type Path string

// Extend returns the path that goes on through port.
func (p Path) Extend(port uint8) Path { return p + Path([]byte{port}) }

// A Target is the management agent (SMA) of one switch or one end port.
type Target struct {
	Path   Path
	Switch bool // it can take two requests at a time, not one
	// Key, if not nil, is the M_Key to try first. It is set to the one that worked.
	Key *uint64
	// Hasty gives up after one timeout for each key, for an agent that is expected to be silent.
	Hasty bool
	// Pace, if not nil, is kept up to date, even by a reply that comes too late. A slow one outranks Hasty.
	Pace *Pace
}

// Raw is an attribute in its format's own layout. It lets a Set keep the fields
// that Heddle does not model, and the SA pass them on. It holds no M_Key.
type Raw string
