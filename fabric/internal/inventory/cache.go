// Package inventory asks devices for their firmware, and ports how their error correction fares.
// It sends no Set, and whatever does not answer is unknown.
package inventory

import (
	"context"
	"maps"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A Cache keeps the last reading of each node in the fabric. It is safe for concurrent use.
type Cache struct {
	turn    chan struct{} // guards devices, and lets one survey run at a time
	devices map[fabric.GUID]*fabric.Device
}

// NewCache returns an empty one.
func NewCache() *Cache {
	return &Cache{turn: make(chan struct{}, 1), devices: map[fabric.GUID]*fabric.Device{}}
}

// Devices returns one for each of the nodes, read since then. Callers that wait together share a survey.
func (c *Cache) Devices(ctx context.Context, s *Surveyor, nodes []*fabric.Node, since time.Time) ([]*fabric.Device, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { <-c.turn }()
	maps.DeleteFunc(c.devices, func(guid fabric.GUID, _ *fabric.Device) bool { return s.Snapshot.Topology.Node(guid) == nil })
	var stale []*fabric.Node
	for _, n := range nodes {
		if d := c.devices[n.GUID]; d == nil || d.Read.Before(since) || !d.Node.Equal(n) {
			stale = append(stale, n)
		}
	}
	fresh, err := s.survey(ctx, stale)
	if err != nil {
		return nil, err
	}
	for _, d := range fresh {
		c.devices[d.Node.GUID] = d
	}
	devices := make([]*fabric.Device, len(nodes))
	for i, n := range nodes {
		devices[i] = c.devices[n.GUID]
	}
	return devices, nil
}
