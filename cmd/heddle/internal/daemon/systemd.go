package daemon

import (
	"context"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/heddle-sm/heddle/fabric/engine"
)

// notifySystemd says when the SM has its port, and then feeds the watchdog for
// as long as the engine works. It does not wait for the fabric, which may be down for a
// reason that no restart would cure. Outside systemd it does nothing.
func notifySystemd(ctx context.Context, manager *engine.Engine) {
	notify := func(state string) { _, _ = systemd.SdNotify(false, state) } // systemd's own timeout reports a failure
	for changed := manager.Changed(); manager.Status().Self.GUID == 0; changed = manager.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
	notify(systemd.SdNotifyReady)
	defer notify(systemd.SdNotifyStopping)
	var beat <-chan time.Time
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		beat = time.Tick(limit / 4)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-beat:
			if !manager.Stalled() {
				notify(systemd.SdNotifyWatchdog + "\nSTATUS=" + manager.Status().Self.Role.String())
			}
		}
	}
}
