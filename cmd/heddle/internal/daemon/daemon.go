// Package daemon is `heddle serve`: it joins a port, the databases, the engine and the API.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/notify"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/capture"
	"github.com/heddle-sm/heddle/server"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/store/etcd"
)

// Options are the settings of one run.
type Options struct {
	engine.Settings
	Fabric                         Fabric
	SimSocket                      string // empty for none
	PartitionsFile, LIDsFile       string
	QoSPolicyFile                  string
	AvoidPortsFile                 string
	PartitionSLs                   bool
	RoutingFiles                   []engine.File // which Settings were read from
	DataDir                        string        // empty for the fabric's default
	HTTPListen, GRPCListen         string
	TLS                            server.TLSFiles
	Etcd                           etcd.Config
	Webhook, WebhookSecret, Syslog string // empty for none
	PortMetrics                    bool
	Retention                      store.Retention
	Once                           bool
	Described                      string // all of these as text, without the keys

	Out      io.Writer // where to reach the server, and that the fabric is up
	Log      *slog.Logger
	Progress *view.Progress
}

// Validate finds the faults that need no device and no file.
func (o *Options) Validate() error {
	switch {
	case o.Once && o.ReadOnly:
		return errors.New("once brings the fabric up, which read-only forbids: choose one")
	case o.SimSocket != "" && !o.Fabric.isEmbedded():
		return errors.New("sim-socket serves the embedded simulator: it needs a fabric of sim, sim:FILE or sim:SHAPE, or opasim likewise")
	case o.Retention.MaxAge < time.Minute:
		return fmt.Errorf("history-age is %v: want at least 1m", o.Retention.MaxAge)
	}
	for _, address := range []string{o.HTTPListen, o.GRPCListen} {
		if _, err := server.ParseAddress(address, o.TLS != server.TLSFiles{}); err != nil {
			return err
		}
	}
	_, err := o.receivers()
	return cmp.Or(err, o.Settings.Validate())
}

// Run manages the fabric until ctx ends, or with Once until it is up.
func Run(ctx context.Context, o *Options) (err error) {
	setGCPercent()
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)

	// All that can be refused comes before the databases, so that a refusal leaves no files.
	for _, f := range o.hostFiles() {
		if err := f.Read(&o.Settings); err != nil {
			return err
		}
	}
	if err := o.Settings.Validate(); err != nil {
		return err
	}
	open, simulation, err := o.Fabric.attach()
	if err != nil {
		return err
	}
	if simulation != nil {
		defer simulation.Close()
	}
	if o.SimSocket != "" {
		guests, err := serveGuests(o.SimSocket, simulation, o.Log)
		if err != nil {
			return err
		}
		defer guests.Close()
	}
	packets := new(capture.Ring)
	port, err := openAhead(open.capturedIn(packets))
	if err != nil {
		return err
	}
	defer port.release()
	var listeners server.Listeners
	if !o.Once {
		listeners, err = server.Listen(o.HTTPListen, o.GRPCListen, o.TLS, o.Log)
		if err != nil {
			return err
		}
		defer listeners.Close()
	}
	data, err := openData(o)
	if err != nil {
		return err
	}
	defer data.close(o.Log)
	intents, err := data.intents(ctx, o)
	if err != nil {
		return err
	}
	if err := data.openSharedTokens(ctx, o); err != nil {
		return err
	}
	receivers, err := o.receivers()
	if err != nil {
		return err
	}
	lastEvent, _ := data.history.LastEvent()
	metrics := server.NewMetrics()
	manager, err := engine.New(engine.Config{
		Open: port.take, State: data.state, Intents: intents, History: data.history, Samples: data.history,
		Records: data.state, SharedRecords: data.sharedRecords(), Log: o.Log, OnSweep: metrics.ObserveSweep, Settings: o.Settings,
	})
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() error { return manager.Run(ctx) })
	group.Go(func() error { reloadOn(ctx, hangUp, manager, o.files(listeners, data), o.Log); return nil })
	if o.Once {
		outcome := bringUp(ctx, manager, *o)
		stop()
		return cmp.Or(group.Wait(), outcome)
	}
	for setting, to := range receivers {
		group.Go(func() error { notify.Forward(ctx, data.history, lastEvent, to, o.Log.With("to", setting)); return nil })
	}
	if data.tokens != nil {
		group.Go(func() error { data.tokens.Follow(ctx); return nil })
	}
	advertise(o, data, listeners)
	group.Go(func() error { return serveAPI(ctx, o, manager, data, simulation, packets, metrics, listeners) })
	group.Go(func() error { notifySystemd(ctx, manager); return nil })
	group.Go(func() error {
		collectWhenIdle(ctx, manager.Sweeping)
		return nil
	})
	announce(ctx, manager, *o)
	return group.Wait()
}

// An earlyPort was opened to learn that it can be, and is the first that the engine gets.
type earlyPort struct {
	open opener
	held transport.Transport
}

func openAhead(open opener) (*earlyPort, error) {
	held, err := open(0)
	return &earlyPort{open, held}, err
}

func (p *earlyPort) take(_ context.Context, same fabric.GUID) (transport.Transport, error) {
	if held := p.held; held != nil {
		p.held = nil
		return held, nil
	}
	return p.open(same)
}

func (p *earlyPort) release() {
	if p.held != nil {
		p.held.Close()
	}
}
