package discovery

import (
	"context"

	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// ReadAdaptiveRouting asks the switches that hold routes whether they may depart from them.
// Firmware may drop a vendor's attribute, so nobody is waited for long, or blamed.
func (x *Explorer) ReadAdaptiveRouting(ctx context.Context, switches []*subnet.Node) error {
	b := x.Client.Batch()
	for _, n := range switches {
		own := &n.Ports[0]
		if !n.Switch.HasRoutes() || !x.subnet.Reachable(own) {
			n.SetAdaptive(false)
			continue
		}
		to := x.subnet.Target(own)
		to.Hasty = true
		b.ReadAdaptiveRouting(to, n.Info(), func(on bool, err error) {
			if err == nil {
				n.SetAdaptive(on)
			}
		})
	}
	return b.Wait(ctx)
}
