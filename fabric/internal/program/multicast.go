package program

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/routing"
)

// Trees holds the tree of each multicast LID that has members.
type Trees map[fabric.LID]routing.MulticastTree

func blockOf(mlid fabric.LID) int { return int(mlid-mad.FirstMulticastLID) / mad.MLIDsPerBlock }

func positions(ports int) int { return (ports-1)/mad.PortsPerPosition + 1 }

// WriteMulticast brings the switches to the trees. It takes ports away everywhere
// before it adds any, because half of one tree and half of another can hold a
// cycle, round which a packet would be copied without end.
func (w *Writer) WriteMulticast(ctx context.Context, trees Trees) error {
	desired := map[fabric.GUID]map[uint32]*mad.MulticastTile{}
	blocks := 0
	for mlid, tree := range trees {
		blocks = max(blocks, blockOf(mlid)+1)
		for guid, mask := range tree {
			if desired[guid] == nil {
				desired[guid] = map[uint32]*mad.MulticastTile{}
			}
			paint(desired[guid], mlid, mask)
		}
	}
	for _, pruning := range []bool{true, false} {
		b := w.Client.Batch()
		for _, n := range w.Subnet.Switches() {
			w.writeTiles(b, n, blocks, desired[n.GUID], pruning)
		}
		if err := b.Wait(ctx); err != nil || len(w.Failures) > 0 {
			return err
		}
	}
	return nil
}

func paint(tiles map[uint32]*mad.MulticastTile, mlid fabric.LID, mask routing.PortMask) {
	for position := range positions(fabric.MaxPorts + 1) {
		if ports := mask.Position(position); ports != 0 {
			at := mad.MulticastTileModifier(blockOf(mlid), position)
			if tiles[at] == nil {
				tiles[at] = new(mad.MulticastTile)
			}
			tiles[at].SetMask(int(mlid%mad.MLIDsPerBlock), ports)
		}
	}
}

func (w *Writer) writeTiles(b *smp.Batch, n *subnet.Node, blocks int, desired map[uint32]*mad.MulticastTile, pruning bool) {
	s, to := n.Switch, w.Subnet.Target(&n.Ports[0])
	blocks = min(blocks, (int(s.Info.MulticastFDBCap())+mad.MLIDsPerBlock-1)/mad.MLIDsPerBlock)
	if s.Multicast == nil {
		s.Multicast = map[uint32]mad.MulticastTile{}
	}
	tiles := slices.Collect(maps.Keys(s.Multicast))
	for block := range blocks {
		for position := range positions(len(n.Ports)) {
			tiles = append(tiles, mad.MulticastTileModifier(block, position))
		}
	}
	slices.Sort(tiles)
	for _, at := range slices.Compact(tiles) {
		held, known := s.Multicast[at]
		tile := *cmp.Or(desired[at], new(mad.MulticastTile))
		for i := 0; pruning && i < len(tile); i++ {
			tile[i] &= held[i]
		}
		if known && tile == held {
			continue
		}
		delete(s.Multicast, at)
		b.Set(to, mad.AttrMulticastTable, at, mad.Data(tile), func(_ *mad.Data, err error) {
			if err != nil {
				w.fail(&n.Ports[0], err)
			} else {
				s.Multicast[at] = tile
			}
		})
	}
	if !pruning && blocks > 0 {
		w.raiseMulticastTop(b, n, blocks)
	}
}

func (w *Writer) raiseMulticastTop(b *smp.Batch, n *subnet.Node, blocks int) {
	s := n.Switch
	top := uint16(mad.FirstMulticastLID + min(blocks*mad.MLIDsPerBlock, int(s.Info.MulticastFDBCap())) - 1)
	if n.Ports[0].Info().CapabilityMask()&mad.CapMulticastFDBTop == 0 || s.Info.MulticastFDBTop() == top {
		return
	}
	info := s.Info
	info.SetMulticastFDBTop(top)
	info.SetPortStateChange(false)
	b.Set(w.Subnet.Target(&n.Ports[0]), mad.AttrSwitchInfo, 0, mad.Data(info), func(_ *mad.Data, err error) {
		if err != nil {
			w.fail(&n.Ports[0], err)
		} else {
			n.AcknowledgeSwitchInfo(&info)
		}
	})
}

// ReadMulticast returns the ports that a switch with that many copies each multicast LID to.
func ReadMulticast(ctx context.Context, client smp.Client, to smp.Target, ports int) (map[fabric.LID]routing.PortMask, error) {
	masks, failure := map[fabric.LID]routing.PortMask{}, error(nil)
	b, across := client.Batch(), positions(ports)
	b.Get(to, mad.AttrSwitchInfo, 0, func(data *mad.Data, err error) {
		if failure = err; err != nil {
			return
		}
		info := (*mad.SwitchInfo)(data)
		mlids := min(int(info.MulticastFDBCap()), 0xFFFF-mad.FirstMulticastLID)
		if top := int(info.MulticastFDBTop()); top >= mad.FirstMulticastLID {
			mlids = min(mlids, top+1-mad.FirstMulticastLID)
		}
		b.Add(&smp.Job{
			To: to, Count: (mlids + mad.MLIDsPerBlock - 1) / mad.MLIDsPerBlock * across,
			Ask: func(i int, m *mad.MAD) {
				m.Ask(mad.Get, mad.AttrMulticastTable, mad.MulticastTileModifier(i/across, i%across))
			},
			Reply: func(i int, data *mad.Data, err error) {
				if failure = cmp.Or(failure, err); err == nil {
					unpaint(masks, (*mad.MulticastTile)(data), i/across, i%across)
				}
			},
		})
	})
	err := b.Wait(ctx)
	return masks, cmp.Or(err, failure)
}

func unpaint(masks map[fabric.LID]routing.PortMask, tile *mad.MulticastTile, block, position int) {
	for i := range mad.MLIDsPerBlock {
		mlid := fabric.LID(mad.FirstMulticastLID + block*mad.MLIDsPerBlock + i)
		for bit := range mad.PortsPerPosition {
			if tile.Mask(i)>>bit&1 != 0 {
				masks[mlid] = masks[mlid].With(uint8(position*mad.PortsPerPosition + bit))
			}
		}
	}
}
