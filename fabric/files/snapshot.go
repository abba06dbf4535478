package files

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// The limits of a snapshot. A port takes about 8 kB, and with its routes a large switch takes 2 MB.
const (
	maxSnapshotNodes   = 100_000
	maxSnapshotElement = 64 << 20
)

// A snapshotNumber is written in decimal or hexadecimal.
type snapshotNumber uint64

func (n *snapshotNumber) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 0, 64)
	if err != nil {
		return fmt.Errorf("%.40q is not a number", text)
	}
	*n = snapshotNumber(value)
	return nil
}

type snapshotNode struct {
	NodeDesc                                                string
	NodeGUID, SystemImageGUID, NumPorts, DeviceID, VendorID snapshotNumber
	Type                                                    snapshotNumber `xml:"NodeType_Int"`
	PortInfo                                                []struct{ PortNum, GUID, LID, LMC snapshotNumber }
	SwitchInfo                                              struct{ LinearFDBCap, U2 snapshotNumber }
}

type snapshotLink struct {
	From, To struct{ NodeGUID, PortNum snapshotNumber }
}

// ReadOmniPathSnapshot reads the nodes, links and LIDs of what `opareport -o snapshot` prints. Every link is at its full rate.
func ReadOmniPathSnapshot(name string, r io.Reader) (*fabric.Topology, error) {
	limited := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))}
	s := snapshotReader{decoder: xml.NewDecoder(limited), limited: limited, byGUID: map[fabric.GUID]*fabric.Node{}}
	if err := s.read(); err != nil {
		line, _ := s.decoder.InputPos()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		if limited.N == 0 {
			err = fmt.Errorf("an element has more than %d MiB, which is the limit", maxSnapshotElement>>20)
		}
		return nil, errorIn(name, line, "%s", fabric.Printable(err.Error()))
	}
	if len(s.nodes) == 0 {
		return nil, errorIn(name, 0, "it has no node: want the XML that `opareport -o snapshot` prints")
	}
	t, err := fabric.NewTopology(s.origin, s.nodes)
	if err != nil {
		return nil, errorIn(name, 0, "%w", err)
	}
	return t, nil
}

type snapshotReader struct {
	decoder *xml.Decoder
	limited *io.LimitedReader
	nodes   []*fabric.Node
	byGUID  map[fabric.GUID]*fabric.Node
	origin  fabric.PortID // the first host with a link
}

func (s *snapshotReader) read() error {
	for {
		s.limited.N = maxSnapshotElement
		token, err := s.decoder.Token()
		if errors.Is(err, io.EOF) && s.limited.N > 0 {
			return nil
		}
		if err != nil {
			return err
		}
		switch element, _ := token.(xml.StartElement); element.Name.Local {
		case "", "Snapshot", "Nodes", "Links":
		case "Node":
			err = decodeElement(s.decoder, element, s.addNode)
		case "Link":
			err = decodeElement(s.decoder, element, s.addLink)
		default:
			err = s.decoder.Skip()
		}
		if err != nil {
			return err
		}
	}
}

func decodeElement[T any](decoder *xml.Decoder, element xml.StartElement, take func(*T) error) error {
	var value T
	if err := decoder.DecodeElement(&value, &element); err != nil {
		return err
	}
	return take(&value)
}

func (s *snapshotReader) addNode(given *snapshotNode) error {
	const enhancedPort0 = 0x08
	guid := fabric.GUID(given.NodeGUID)
	switch {
	case len(s.nodes) == maxSnapshotNodes:
		return fmt.Errorf("it has more than %d nodes, which is the limit", maxSnapshotNodes)
	case guid == 0 || s.byGUID[guid] != nil:
		return fmt.Errorf("NodeGUID %v is zero, or another node's", guid)
	case given.Type != snapshotNumber(fabric.Adapter) && given.Type != snapshotNumber(fabric.Switch):
		return fmt.Errorf("node %v has NodeType_Int %d: want 1 or 2", guid, given.Type)
	case given.NumPorts == 0 || given.NumPorts > fabric.MaxPorts:
		return fmt.Errorf("node %v has NumPorts %d: want 1 to %d", guid, given.NumPorts, fabric.MaxPorts)
	}
	n := &fabric.Node{
		GUID: guid, System: fabric.GUID(given.SystemImageGUID), Type: fabric.NodeType(given.Type), Description: given.NodeDesc,
		VendorID: uint32(given.VendorID), DeviceID: uint16(given.DeviceID), Ports: make([]fabric.Port, given.NumPorts+1),
		EnhancedPort0: given.SwitchInfo.U2&enhancedPort0 != 0, TableCapacity: int(min(given.SwitchInfo.LinearFDBCap, snapshotNumber(fabric.FirstMLID))),
	}
	for _, p := range given.PortInfo {
		const maxLMC = 7
		switch addressed := (n.Type == fabric.Switch) == (p.PortNum == 0); {
		case p.PortNum > given.NumPorts:
			return fmt.Errorf("node %v has no port %d", guid, p.PortNum)
		case addressed && (p.LID > snapshotNumber(routing.MaxUnicastLID) || p.LMC > maxLMC):
			return fmt.Errorf("node %v has LID %#x with LMC %d: the limits are %#x and %d", guid, uint64(p.LID), p.LMC, uint16(routing.MaxUnicastLID), maxLMC)
		case addressed:
			n.Ports[p.PortNum] = fabric.Port{GUID: fabric.GUID(p.GUID), LID: fabric.LID(p.LID), LMC: uint8(p.LMC), State: fabric.Active}
		}
	}
	s.nodes, s.byGUID[guid] = append(s.nodes, n), n
	return nil
}

func (s *snapshotReader) addLink(given *snapshotLink) error {
	var ends [2]fabric.PortID
	for i, end := range [...]struct{ NodeGUID, PortNum snapshotNumber }{given.From, given.To} {
		n := s.byGUID[fabric.GUID(end.NodeGUID)]
		if n == nil || end.PortNum == 0 || end.PortNum >= snapshotNumber(len(n.Ports)) {
			return fmt.Errorf("a link ends at port %d of %v, which no node before it has", end.PortNum, fabric.GUID(end.NodeGUID))
		}
		ends[i] = n.PortID(uint8(end.PortNum))
	}
	for i, end := range ends {
		n := s.byGUID[end.Node]
		p := &n.Ports[end.Number]
		if !p.Peer.IsZero() && p.Peer != ends[1-i] {
			return fmt.Errorf("%s has two links", n.PortName(end.Number))
		}
		p.Peer, p.State, p.Speed, p.Width = ends[1-i], fabric.Active, fabric.EDR, 4
		if s.origin.IsZero() && n.Type == fabric.Adapter {
			s.origin = end
		}
	}
	return nil
}
