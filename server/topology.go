package server

import (
	"context"
	"slices"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// maxPagePorts keeps a page of nodes under the 4 MiB that gRPC clients accept by default.
const maxPagePorts = 8000

type topologyService struct {
	pb.UnimplementedTopologyServiceServer
	source
	tiers *tierCache
}

func (s *topologyService) ListNodes(ctx context.Context, r *pb.ListNodesRequest) (*pb.ListNodesResponse, error) {
	if _, known := pb.NodeType_name[int32(r.GetType())]; !known {
		return nil, invalid("type: %d is not a NodeType", r.GetType())
	}
	c, snapshot, err := s.page(ctx, r)
	if err != nil {
		return nil, err
	}
	t := snapshot.Topology
	nodes := t.Nodes()
	if r.GetShowLost() {
		nodes = slices.Concat(nodes, snapshot.Losses.LostNodes().Nodes())
	}
	if r.GetNode() != "" {
		nodes, err = findNodes(snapshot, r.GetNode(), r.GetShowLost())
		if err != nil {
			return nil, err
		}
	}
	if r.GetType() != pb.NodeType_NODE_TYPE_UNSPECIFIED {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *fabric.Node) bool { return pb.NodeType(n.Type) != r.GetType() })
	}
	page, next := cut(c, nodes)
	reply := &pb.ListNodesResponse{
		Generation: snapshot.Generation, NextPageToken: next, TotalSize: uint32(len(nodes)), Origin: portRef(t, t.Origin()),
	}
	ports, tiers := 0, s.tiers.of(t)
	for i, n := range page {
		ports += len(n.Ports)
		if ports > maxPagePorts {
			reply.NextPageToken = c.token(c.Position + uint64(i))
			break
		}
		reply.Nodes = append(reply.Nodes, node(snapshot, n, tiers[n.GUID]))
	}
	return reply, nil
}

func (s *topologyService) GetNode(ctx context.Context, r *pb.GetNodeRequest) (*pb.Node, error) {
	snapshot, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	n, err := findNode(snapshot, r.GetNode(), r.GetShowLost())
	if err != nil {
		return nil, err
	}
	return node(snapshot, n, s.tiers.of(snapshot.Topology)[n.GUID]), nil
}

func (s *topologyService) ListLinks(ctx context.Context, r *pb.ListLinksRequest) (*pb.ListLinksResponse, error) {
	c, snapshot, err := s.page(ctx, r)
	if err != nil {
		return nil, err
	}
	nodes := []*fabric.Node{nil}
	if r.GetNode() != "" {
		nodes, err = findNodes(snapshot, r.GetNode(), r.GetShowLost())
		if err != nil {
			return nil, err
		}
	}
	var links []fabric.ExpectedLink
	for _, of := range nodes {
		if of == nil || snapshot.Topology.Node(of.GUID) != nil {
			links = append(links, presentLinks(snapshot.Topology, of)...)
		}
		if r.GetShowLost() {
			links = append(links, lostLinks(snapshot, of)...)
		}
	}
	page, next := cut(c, links)
	reply := &pb.ListLinksResponse{Generation: snapshot.Generation, NextPageToken: next, TotalSize: uint32(len(links))}
	for _, l := range page {
		if l.Lost.IsZero() {
			reply.Links = append(reply.Links, link(snapshot.Topology, l.A))
		} else {
			reply.Links = append(reply.Links, &pb.Link{A: knownPort(snapshot, l.A), B: knownPort(snapshot, l.B), State: pb.PortState_PORT_STATE_DOWN, Lost: loss(l.Lost)})
		}
	}
	return reply, nil
}

// presentLinks returns one end of each link of a node, or with nil of the fabric.
func presentLinks(t *fabric.Topology, n *fabric.Node) (links []fabric.ExpectedLink) {
	if n == nil {
		for end := range t.Cables() {
			links = append(links, fabric.ExpectedLink{A: end})
		}
		return links
	}
	for number, p := range n.Ports {
		if end := n.PortID(uint8(number)); !p.Peer.IsZero() && (p.Peer.Node != n.GUID || end.Less(p.Peer)) {
			links = append(links, fabric.ExpectedLink{A: end})
		}
	}
	return links
}

// NodeType and PortState have the specification's values, in the API as in fabric.
func node(s *fabric.Snapshot, n *fabric.Node, tier int) *pb.Node {
	out := &pb.Node{
		Generation: s.Generation, Guid: guid(n.GUID), Description: n.Description, Type: pb.NodeType(n.Type), SystemGuid: guid(n.System),
		VendorId: n.VendorID, DeviceId: uint32(n.DeviceID), EnhancedPort0: n.EnhancedPort0, LftCapacity: uint32(n.TableCapacity), Tier: uint32(tier),
		Name: n.Name(), Host: fabric.Printable(n.Host()), AggregationNode: n.IsAggregationNode(),
	}
	for number := range n.Ports {
		if number > 0 || n.Type == fabric.Switch {
			out.Ports = append(out.Ports, port(s, number, &n.Ports[number]))
		}
	}
	markLosses(s, n, out)
	return out
}

func port(s *fabric.Snapshot, number int, p *fabric.Port) *pb.Port {
	out := &pb.Port{
		Number: uint32(number), State: pb.PortState(p.State), Peer: portRef(s.Topology, p.Peer),
		Guid: guid(p.GUID), Lid: uint32(p.LID), Lmc: uint32(p.LMC), Pkeys: pkeys(p.PKeys),
		Speed: speed(p.Speed), Width: uint32(p.Width), Rate: p.Rate(),
		Mtu: uint32(p.MTU), MaxMtu: uint32(p.MTUCap), VirtualLanes: uint32(p.VLs), MaxVirtualLanes: uint32(p.VLCap),
	}
	if p.GUID != 0 {
		out.Gid = fabric.NewGID(s.SubnetPrefix, p.GUID).String()
	}
	return out
}

func link(t *fabric.Topology, end fabric.PortID) *pb.Link {
	a := t.Port(end)
	b := t.Port(a.Peer)
	return &pb.Link{
		A: portRef(t, end), B: portRef(t, a.Peer), State: pb.PortState(min(a.State, b.State)),
		Speed: speed(min(a.Speed, b.Speed)), Width: uint32(min(a.Width, b.Width)), Rate: min(a.Rate(), b.Rate()),
		Mtu: uint32(min(a.MTU, b.MTU)), VirtualLanes: uint32(min(a.VLs, b.VLs)),
	}
}

func speed(s fabric.Speed) string {
	if s == 0 {
		return ""
	}
	return s.String()
}

func pkeys(keys []fabric.PKey) (texts []string) {
	for _, key := range keys {
		texts = append(texts, key.String())
	}
	return texts
}
