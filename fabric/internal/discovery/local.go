package discovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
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
	data, err := askLocal(ctx, x.Client, x.subnet.Target(local), mad.AttrPortInfo, local.Modifier())
	if err != nil {
		return err
	}
	info := (*mad.PortInfo)(&data)
	if err := checkPortInfo(info); err != nil {
		return fmt.Errorf("%w: %w", ErrLocalPort, err)
	}
	x.observePort(local, info, Ports)
	return nil
}

// LocalNodeInfo asks the manager's own port who it is.
func LocalNodeInfo(ctx context.Context, client smp.Client) (*mad.NodeInfo, error) {
	data, err := askLocal(ctx, client, smp.Target{}, mad.AttrNodeInfo, 0)
	if err != nil {
		return nil, err
	}
	info := (*mad.NodeInfo)(&data)
	if err := checkNodeInfo(info, true); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLocalPort, err)
	}
	return info, nil
}

func (x *Explorer) meetLocal(ctx context.Context) error {
	info, err := LocalNodeInfo(ctx, x.Client)
	if err != nil {
		return err
	}
	n := x.subnet.Add(info)
	x.subnet.Local = n.Ports[info.LocalPortNum()].Management()
	x.subnet.Identify(x.subnet.Local, fabric.GUID(info.PortGUID()))
	x.welcome(x.subnet.Local)
	return nil
}

func askLocal(ctx context.Context, client smp.Client, to smp.Target, attribute mad.Attribute, modifier uint32) (data mad.Data, failure error) {
	b := client.Batch()
	b.Get(to, attribute, modifier, func(reply *mad.Data, err error) {
		if data = *reply; err != nil {
			failure = fmt.Errorf("%w: %w", ErrLocalPort, err)
		}
	})
	if err := b.Wait(ctx); err != nil {
		return data, err
	}
	return data, failure
}
