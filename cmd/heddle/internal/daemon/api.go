package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/transport/capture"
	"github.com/heddle-sm/heddle/server"
	"github.com/heddle-sm/heddle/store"
)

// AddressFile holds the gRPC address of the server that is using the data folder.
const AddressFile = "grpc.address"

// serveAPI answers on the listeners until ctx ends.
func serveAPI(ctx context.Context, o *Options, manager *engine.Engine, d data, simulation *server.Simulation, packets *capture.Ring, metrics *server.Metrics, on server.Listeners) error {
	metrics.Administration, metrics.Routes, metrics.Ports = manager.AdministrationCounts, manager, o.PortMetrics
	defer os.Remove(filepath.Join(d.dir, AddressFile))
	return server.Serve(ctx, server.Config{
		Manager: manager, LoopTests: manager, Counters: manager, Devices: manager, Intents: manager, Expected: manager, Routes: manager, Multicast: manager, Simulation: simulation,
		History: d.history, Backup: d.backup, Metrics: metrics, Classes: o.Classes, Routing: o.RoutingOptions(),
		Access:  d.access(simulation != nil),
		Support: server.Support{Settings: o.Described, WritePcap: packets.WritePcap},
		Version: Version(), DataDir: d.dir, Log: o.Log,
	}, on)
}

// advertise tells people and the command line where the server is. With a full disk there may be
// no token, which leaves the fabric managed and the API read-only.
func advertise(o *Options, d data, on server.Listeners) {
	err := errors.Join(store.OpenTokens(d.dir).EnsureOperator(), os.WriteFile(filepath.Join(d.dir, AddressFile), fmt.Appendln(nil, on.GRPC.Addr()), 0o600))
	if err != nil {
		o.Log.Error("the command line may find no operator token", "error", err)
	}
	fmt.Fprintf(o.Out, "Web   %s://%s/\nREST  %[1]s://%s/v1/status\ngRPC  %s\nData  %s\n", on.Scheme(), on.HTTP.Addr(), on.GRPC.Addr(), d.dir)
}

func (d data) backup(w io.Writer) error {
	state, stored := d.state.(*store.State)
	if !stored {
		return d.state.Err()
	}
	return store.Backup(w, state, d.history)
}
