package program

import (
	"context"
	"maps"
	"slices"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// An audit reads back only what was acknowledged. A request that fails shows
// nothing: ReadTables is what blames a switch for silence.

// AuditPKeys returns the switch ports that no longer hold their hosts' keys, and
// forgets what they hold.
func (w *Writer) AuditPKeys(ctx context.Context, switches []*subnet.Node) (differing []*subnet.Port, err error) {
	b := w.Client.Batch()
	for _, n := range switches {
		for i := range n.Ports {
			p := &n.Ports[i]
			if p.Peer == nil || p.IsTrunk() || p.PKeys() == nil || !w.Subnet.Reachable(p) {
				continue
			}
			b.Add(&smp.Job{
				To: w.Subnet.Target(p), Count: (p.PKeyCapacity() + mad.PKeysPerBlock - 1) / mad.PKeysPerBlock,
				Ask: func(block int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrPKeyTable, mad.PKeyTableModifier(p.Number, block)) },
				Reply: func(block int, data *mad.Data, err error) {
					if err == nil && p.PKeys() != nil && !showsPKeys(data, PKeyTable{p, p.PKeys()}, block) {
						p.SetPKeys(nil)
						differing = append(differing, p)
					}
				},
			})
		}
	}
	err = b.Wait(ctx)
	return differing, err
}

// AuditMulticast returns the switches that no longer forward multicast as they
// were told to, and records the tiles that they hold.
func (w *Writer) AuditMulticast(ctx context.Context, switches []*subnet.Node) (differing []*subnet.Node, err error) {
	b := w.Client.Batch()
	for _, n := range switches {
		s := n.Switch
		if len(s.Multicast) == 0 || !w.Subnet.Reachable(&n.Ports[0]) {
			continue
		}
		tiles, differs := slices.Sorted(maps.Keys(s.Multicast)), topHidesTiles(n)
		if differs {
			differing = append(differing, n)
		}
		b.Add(&smp.Job{
			To: w.Subnet.Target(&n.Ports[0]), Count: len(tiles),
			Ask: func(i int, m *mad.MAD) { m.Ask(mad.Get, mad.AttrMulticastTable, tiles[i]) },
			Reply: func(i int, data *mad.Data, err error) {
				if err != nil || s.Multicast[tiles[i]] == mad.MulticastTile(*data) {
					return
				}
				if s.Multicast[tiles[i]] = mad.MulticastTile(*data); !differs {
					differs, differing = true, append(differing, n)
				}
			},
		})
	}
	err = b.Wait(ctx)
	return differing, err
}

// topHidesTiles reports whether a switch's MulticastFDBTop is below a block that is in use.
func topHidesTiles(n *subnet.Node) bool {
	top := int(n.Switch.Info.MulticastFDBTop())
	if top == 0 || n.Ports[0].Info().CapabilityMask()&mad.CapMulticastFDBTop == 0 {
		return false
	}
	const blockBits = 1<<28 - 1 // of a tile's modifier
	for at, tile := range n.Switch.Multicast {
		if tile != (mad.MulticastTile{}) && mad.FirstMulticastLID+int(at&blockBits)*mad.MLIDsPerBlock > top {
			return true
		}
	}
	return false
}
