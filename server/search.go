package server

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

const (
	maxQueryLength = 256
	matchesListed  = 20
)

var (
	lidPattern  = regexp.MustCompile(`^(?:lid[: ]*(\d+|0x[0-9a-f]+)|([1-9]\d*|0x[0-9a-f]{1,4}))$`)
	exitPattern = regexp.MustCompile(`^port[: ]*(\d+)$`)
)

// A search is what a person typed, in each of its meanings.
type search struct {
	text  string
	lid   string // as lid:N, or empty
	words []string
}

func newSearch(typed string) (search, error) {
	if len(typed) > maxQueryLength {
		return search{}, invalid("the query has %d bytes: the limit is %d", len(typed), maxQueryLength)
	}
	q := search{text: strings.ToLower(strings.TrimSpace(typed))}
	q.words = strings.Fields(q.text)
	if m := lidPattern.FindStringSubmatch(q.text); m != nil {
		q.lid = "lid:" + m[1] + m[2]
	}
	return q, nil
}

// isIn reports whether the node's description has every word. Its GUID counts only for
// a word too long to be there by chance, or else 12 would match a twentieth of any fabric.
func (q search) isIn(n *fabric.Node) bool {
	const telling = 6
	description := strings.ToLower(fabric.Printable(n.Description))
	return !slices.ContainsFunc(q.words, func(word string) bool {
		return !strings.Contains(description, word) && (len(word) < telling || !strings.Contains(n.GUID.String(), word))
	})
}

type searchService struct {
	pb.UnimplementedSearchServiceServer
	source
}

func (s *searchService) SearchNodes(ctx context.Context, r *pb.SearchNodesRequest) (*pb.SearchNodesResponse, error) {
	q, err := newSearch(r.GetQuery())
	if err != nil {
		return nil, err
	}
	snapshot, err := s.snapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	found := q.find(snapshot)
	reply := &pb.SearchNodesResponse{Generation: snapshot.Generation, TotalSize: uint32(len(found))}
	for _, id := range found[:min(len(found), matchesListed)] {
		reply.Matches = append(reply.Matches, nodeMatch(snapshot, id))
	}
	return reply, nil
}

// find returns the best match first. Port 0 stands for a whole node.
func (q search) find(s *fabric.Snapshot) (found []fabric.PortID) {
	if q.text == "" {
		return nil
	}
	if n, err := s.Topology.Find(q.lid); err == nil {
		found = append(found, n.PortID(0))
	}
	if named, err := findPorts(s, q.text); err == nil && !slices.Equal(named, found) {
		found = append(found, named...)
	}
	nodes := slices.DeleteFunc(slices.Concat(s.Topology.Nodes(), s.Losses.LostNodes().Nodes()), func(n *fabric.Node) bool {
		return !q.isIn(n) || slices.Contains(found, n.PortID(0))
	})
	slices.SortStableFunc(nodes, func(a, b *fabric.Node) int { // which puts leaf2 before leaf10
		return cmp.Or(cmp.Compare(len(a.Description), len(b.Description)), cmp.Compare(a.Description, b.Description))
	})
	for _, n := range nodes {
		found = append(found, n.PortID(0))
	}
	return found
}

func nodeMatch(s *fabric.Snapshot, id fabric.PortID) *pb.NodeMatch {
	m := &pb.NodeMatch{Guid: guid(id.Node), Port: uint32(id.Number)}
	if n := s.Topology.Node(id.Node); n != nil {
		m.Name, m.Detail = n.Name(), whereabouts(s.Topology, n)
	} else {
		lost := s.Losses.Node(id.Node)
		m.Name, m.Detail, m.Lost = lost.Name(), strings.TrimPrefix(s.LastSeen(lost), "was "), true
	}
	if id.Number != 0 {
		m.Name, m.Detail = s.PortName(id), "port with no link"
		if peer := lastPeer(s, id); !peer.IsZero() {
			m.Detail = "link to " + s.PortName(peer)
		}
	}
	return m
}

// whereabouts reads like "adapter, LID 12, on leaf1/6".
func whereabouts(t *fabric.Topology, n *fabric.Node) string {
	parts := []string{n.Type.String()}
	if n.IsAggregationNode() {
		parts[0] = "aggregation node"
	}
	for i := range n.Ports {
		p := &n.Ports[i]
		switch {
		case p.LID != 0 && p.LMC != 0:
			parts = append(parts, fmt.Sprintf("LIDs %d to %d", p.LID, int(p.LID)+1<<p.LMC-1))
		case p.LID != 0:
			parts = append(parts, fmt.Sprintf("LID %d", p.LID))
		}
		if n.Type != fabric.Switch && !p.Peer.IsZero() {
			parts = append(parts, "on "+t.PortName(p.Peer))
		}
	}
	return strings.Join(parts, ", ")
}

func (s *searchService) SearchRoutes(ctx context.Context, r *pb.SearchRoutesRequest) (*pb.SearchRoutesResponse, error) {
	q, err := newSearch(r.GetQuery())
	if err != nil {
		return nil, err
	}
	c, snapshot, err := s.page(ctx, r)
	if err != nil {
		return nil, err
	}
	n, err := findSwitch(snapshot, r.GetSwitch())
	if err != nil {
		return nil, err
	}
	t, table := snapshot.Topology, snapshot.Tables[n.GUID]
	wanted := q.routeFilter(t)
	var lids []fabric.LID
	for lid := fabric.LID(1); lid.IsUnicast(); lid++ {
		owner, owned := t.ByLID(lid)
		if exit := table.Port(lid); (owned || exit != routing.NoRoute) && wanted(lid, exit, owner.Node) {
			lids = append(lids, lid)
		}
	}
	c.Position = max(c.Position, uint64(r.GetSkip()))
	page, next := cut(c, lids)
	reply := &pb.SearchRoutesResponse{Generation: snapshot.Generation, NextPageToken: next, TotalSize: uint32(len(lids))}
	for _, lid := range page {
		entry := &pb.RouteEntry{Lid: uint32(lid), Port: uint32(table.Port(lid))}
		if owner, owned := t.ByLID(lid); owned {
			entry.Destination = portRef(t, owner.ID())
		}
		reply.Entries = append(reply.Entries, entry)
	}
	return reply, nil
}

// routeFilter takes a LID for that entry alone, since most short numbers are in many names.
func (q search) routeFilter(t *fabric.Topology) func(_ fabric.LID, exit uint8, owner *fabric.Node) bool {
	if m := exitPattern.FindStringSubmatch(q.text); m != nil {
		port, err := strconv.Atoi(m[1])
		return func(_ fabric.LID, exit uint8, _ *fabric.Node) bool { return err == nil && int(exit) == port }
	}
	if e, err := t.FindEndpoint(q.lid); err == nil {
		return func(lid fabric.LID, _ uint8, _ *fabric.Node) bool { return lid == e.LID }
	}
	named, _ := t.Find(q.text)
	return func(_ fabric.LID, _ uint8, owner *fabric.Node) bool {
		return q.text == "" || owner != nil && (owner == named || q.isIn(owner))
	}
}
