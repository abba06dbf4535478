package discovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// ErrLocalPort means that the manager's own port does not answer, or answers nonsense.
var ErrLocalPort = errors.New("the local port is not usable")

// examineLocal checks the manager's own port, of which no trap tells.
func (x *Explorer) examineLocal(ctx context.Context) error {
	x.doubtLocal = false
	if x.subnet.Local == nil {
		if err := x.meetLocal(ctx); err != nil {
			return err
		}
	}
	local := x.subnet.Local
	if local.Node.Switch != nil {
		return nil // examined like any other switch
	}
	var failure error
	b := x.Client.Batch()
	b.ReadPorts([]wire.Port{x.subnet.WirePort(local)}, func(_ int, info *wire.PortInfo, err error) {
		if err == nil {
			err = checkPortInfo(info)
		}
		if err == nil {
			x.observePort(local, info, Ports)
		}
		failure = err
	})
	if err := waitForLocal(ctx, b, &failure); err != nil {
		return err
	}
	if local.Peer == nil && x.Client.Term == nil {
		// No trap has kept the old links true, and if the next switch is a clone they would lead astray.
		x.subnet.Prune()
	}
	return nil
}

// LocalNodeInfo asks the manager's own port who it is.
func LocalNodeInfo(ctx context.Context, client wire.Client) (*wire.NodeInfo, error) {
	var local *wire.NodeInfo
	var failure error
	b := client.Batch()
	b.ReadNode(wire.Target{}, func(info *wire.NodeInfo, err error) {
		if err == nil {
			err = checkNodeInfo(info, true)
		}
		local, failure = info, err
	})
	if err := waitForLocal(ctx, b, &failure); err != nil {
		return nil, err
	}
	return local, nil
}

func (x *Explorer) meetLocal(ctx context.Context) error {
	info, err := LocalNodeInfo(ctx, x.Client)
	if err != nil {
		return err
	}
	n := x.subnet.Add(info)
	x.subnet.Local = n.Ports[info.ArrivalPort].Management()
	x.subnet.Identify(x.subnet.Local, info.PortGUID)
	x.welcome(x.subnet.Local)
	return nil
}

// waitForLocal runs a batch whose reply leaves its error in failure.
func waitForLocal(ctx context.Context, b wire.Batch, failure *error) error {
	if err := b.Wait(ctx); err != nil {
		return err
	}
	if *failure != nil {
		return fmt.Errorf("%w: %w", ErrLocalPort, *failure)
	}
	return nil
}
