package fabric

import (
	"slices"
	"strconv"
	"strings"
)

// MaxPorts is the most ports that a node can have.
const MaxPorts = 254

// A NodeType has the values of NodeInfo's field.
type NodeType uint8

// The types of node.
const (
	Adapter NodeType = 1 + iota
	Switch
	Router
)

func (t NodeType) String() string { return nameOf(t, "unknown", "adapter", "switch", "router") }

// A PortState has the values of PortInfo's field. Zero means not observed.
type PortState uint8

// The states of a port, in the order it passes through them.
const (
	Down PortState = 1 + iota
	Init
	Armed
	Active
)

func (s PortState) String() string { return nameOf(s, "unknown", "down", "init", "armed", "active") }

// nameOf returns names[value], or the first name for a value past the last.
func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) >= len(names) {
		return names[0]
	}
	return names[value]
}

// A Node is an HCA, a switch or a router. Once in a Topology it is never
// changed, and later topologies share it for as long as it stays the same.
type Node struct {
	GUID        GUID
	System      GUID // the system image, shared by the nodes of one chassis
	Type        NodeType
	Description string // valid UTF-8, but untrusted: see Name
	// Reported is the node's own description, if a name map has replaced it and Mapped is set.
	Reported string
	Mapped   bool
	// Namesake says that another node has the same description.
	Namesake bool
	VendorID uint32
	DeviceID uint16
	// Ports is indexed by port number. Port 0 is a switch's own address, and is
	// unused on other nodes.
	Ports []Port

	// Switches only.
	EnhancedPort0 bool
	TableCapacity int // LinearFDBCap; zero when unknown
}

// A Port is one port of a node. Values that were not observed are zero.
type Port struct {
	Peer PortID // the far end of its link

	// End ports and a switch's port 0 only.
	GUID GUID
	LID  LID
	LMC  uint8
	// ManagementAllowed says that its switch lets it manage the fabric. Only Omni-Path's switches tell.
	ManagementAllowed bool
	PKeys             []PKey // by index, without the empty ones at the end

	State  PortState
	Speed  Speed
	Width  uint8  // lanes in the cable: 1, 2, 4, 8 or 12
	MTU    uint16 // in use, in bytes
	MTUCap uint16
	VLs    uint8 // data VLs in use
	VLCap  uint8
}

// Rate returns the port's nominal rate in Gb/s, or zero if it is unknown.
func (p *Port) Rate() float64 { return p.Speed.LaneRate() * float64(p.Width) }

// Owns reports whether the port answers to lid.
func (p *Port) Owns(lid LID) bool {
	return p.LID != 0 && lid >= p.LID && int(lid) < int(p.LID)+1<<p.LMC
}

// Equal reports whether two ports agree in every field.
func (p *Port) Equal(q *Port) bool {
	return p.Peer == q.Peer && p.GUID == q.GUID && p.LID == q.LID && p.LMC == q.LMC && p.ManagementAllowed == q.ManagementAllowed &&
		p.State == q.State && p.Speed == q.Speed && p.Width == q.Width &&
		p.MTU == q.MTU && p.MTUCap == q.MTUCap && p.VLs == q.VLs && p.VLCap == q.VLCap &&
		slices.Equal(p.PKeys, q.PKeys)
}

// Equal reports whether two nodes agree in every field.
func (n *Node) Equal(m *Node) bool {
	return n == m || n.GUID == m.GUID && n.System == m.System && n.Type == m.Type &&
		n.Description == m.Description && n.Reported == m.Reported && n.Mapped == m.Mapped && n.Namesake == m.Namesake &&
		n.VendorID == m.VendorID && n.DeviceID == m.DeviceID &&
		n.EnhancedPort0 == m.EnhancedPort0 && n.TableCapacity == m.TableCapacity &&
		slices.EqualFunc(n.Ports, m.Ports, func(p, q Port) bool { return p.Equal(&q) })
}

// PortID returns the name of one of the node's ports.
func (n *Node) PortID(number uint8) PortID { return PortID{n.GUID, number} }

// Name returns what to call the node in a message: its description made
// printable, or its GUID if it has none, or both if it shares one. Find takes each.
func (n *Node) Name() string {
	if strings.TrimSpace(n.Description) == "" {
		return n.GUID.String()
	}
	if n.Namesake {
		return Printable(n.Description) + "@" + n.GUID.String()
	}
	return Printable(n.Description)
}

// PortName returns NODE/NUMBER.
func (n *Node) PortName(number uint8) string { return n.Name() + "/" + strconv.Itoa(int(number)) }

// HostName returns the machine's name within the description: "node7" of
// "node7 mlx5_0", and "leaf3" of a managed switch's "MF0;leaf3:MQM9701/U1".
func (n *Node) HostName() string { return HostName(n.Description) }

// HostName is Node.HostName for any description.
func HostName(description string) string {
	if rest, managed := strings.CutPrefix(description, "MF0;"); managed {
		name, _, _ := strings.Cut(rest, ":")
		return name
	}
	name, _, _ := strings.Cut(strings.TrimSpace(description), " ")
	return name
}

// OwnDescription returns what the node calls itself, whatever a name map says.
func (n *Node) OwnDescription() string {
	if n.Mapped {
		return n.Reported
	}
	return n.Description
}

// Renamed returns the node under the name that a node name map gives it, if any.
func (n *Node) Renamed(names map[GUID]string) *Node {
	name, mapped := names[n.GUID]
	if !mapped {
		return n
	}
	renamed := *n
	renamed.Description, renamed.Reported, renamed.Mapped = name, n.OwnDescription(), true
	return &renamed
}

// IsAggregationNode reports whether the node is the reduction engine built into
// a switch, which looks like an HCA and runs no job.
func (n *Node) IsAggregationNode() bool {
	return n.Type == Adapter && strings.Contains(n.OwnDescription(), "Aggregation Node")
}

// Printable escapes whatever a terminal or a log would act on instead of showing.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
