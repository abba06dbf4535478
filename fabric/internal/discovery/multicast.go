package discovery

import (
	"cmp"
	"context"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// ReadMFTs reads the MFTs of the switches that another master has programmed, so that
// its trees can be proved beside our routes. A block that cannot be read stays unknown.
//
// A switch may hold 512 blocks, and few say where those in use end. Managers fill them
// from the first, so each is read on every switch until one is empty on all of them.
func (x *Explorer) ReadMFTs(ctx context.Context) error {
	var unread []*subnet.Node
	inUse := 0
	for _, n := range x.subnet.Switches() {
		inUse = max(inUse, n.Switch.MFT().Extent())
		if !n.Switch.Adopted && n.Switch.LFT() != nil && n.Switch.MFT() == nil {
			unread = append(unread, n)
		}
	}
	for block := 0; block <= inUse && len(unread) > 0; block++ {
		b := x.Client.Batch()
		for _, n := range unread {
			if block >= liveMFTBlocks(n.Switch.Info()) {
				continue
			}
			b.ReadMFT(x.subnet.Target(&n.Ports[0]), len(n.Ports), block, func(entries *wire.MFTBlock, err error) {
				if err == nil {
					n.SetMFT(n.Switch.MFT().With(block, entries))
					inUse = max(inUse, n.Switch.MFT().Extent())
				}
			})
		}
		if err := b.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// liveMFTBlocks returns the number of blocks that a switch may look entries up in.
func liveMFTBlocks(info *wire.SwitchInfo) int {
	if top := info.Settings.MFTTop; top >= fabric.FirstMLID {
		block, _ := wire.MFTIndex(top)
		return min(block+1, info.MFTBlocks())
	}
	return info.MFTBlocks()
}

// AuditMFTs reads back the blocks that the switches are known to hold. A request that fails shows nothing.
func (x *Explorer) AuditMFTs(ctx context.Context, switches []*subnet.Node, into *Reading) error {
	for _, n := range x.hiddenMFTs {
		if x.subnet.Node(n.GUID) == n {
			into.alter(&n.Ports[0], fabric.ItemMFT)
		}
	}
	x.hiddenMFTs = nil
	b := x.Client.Batch()
	for _, n := range switches {
		own := &n.Ports[0]
		if !n.Switch.Adopted || !x.subnet.Reachable(own) {
			continue
		}
		for block, known := range n.Switch.MFT() {
			if known == nil {
				continue
			}
			b.ReadMFT(x.subnet.Target(own), len(n.Ports), block, func(entries *wire.MFTBlock, err error) {
				if err == nil && *entries != *known {
					n.SetMFT(n.Switch.MFT().With(block, entries))
					into.alter(own, fabric.ItemMFT)
				}
			})
		}
	}
	return b.Wait(ctx)
}

// topHidesEntries reports whether a switch's MulticastFDBTop is below a block that is in use.
func topHidesEntries(n *subnet.Node) bool {
	own, top, blocks := &n.Ports[0], n.Switch.Info().Settings.MFTTop, n.Switch.MFT().Extent()
	if top == 0 || blocks == 0 || !own.Info().HasMFTTop {
		return false
	}
	return top < fabric.FirstMLID+fabric.LID((blocks-1)*wire.MLIDsPerBlock)
}

// ReadMFT returns what a switch with that many ports holds now. It touches no model, so any goroutine may call it.
func ReadMFT(ctx context.Context, client wire.Client, to wire.Target, ports int) (table wire.MFT, failure error) {
	b := client.Batch()
	b.ReadSwitch(to, func(info *wire.SwitchInfo, err error) {
		failure = err
		if err != nil {
			return
		}
		table = make(wire.MFT, liveMFTBlocks(info))
		for block := range table {
			b.ReadMFT(to, ports, block, func(entries *wire.MFTBlock, err error) {
				table[block], failure = entries, cmp.Or(failure, err)
			})
		}
	})
	err := b.Wait(ctx)
	return table, cmp.Or(err, failure)
}
