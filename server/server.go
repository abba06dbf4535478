// Package server answers for an SM over gRPC and REST. It maps to protobuf,
// and decides nothing.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/store"
)

const (
	maxIdleConnections = 1024 // over both listeners
	maxStreams         = 512  // on each connection
	maxCalls           = 512  // under way, over all connections
	maxChanges         = 64   // and that many more that need an operator
	reservedReads      = 64   // and reads with an operator's token
	maxProbes          = 64   // and health checks, which anyone may make
	maxScrapes         = 2
	maxHeaderSize      = 64 << 10
	maxRequestSize     = 512 << 10
	readTimeout        = 10 * time.Second
	stallTimeout       = time.Minute // for each write or message, so that a stream can last
	idleTimeout        = 2 * time.Minute
	callTimeout        = 10 * time.Minute
	shutdownGrace      = 2 * time.Second
)

// A Manager is the engine, as the API sees it.
type Manager interface {
	Status() fabric.Status
	Snapshot() *fabric.Snapshot
	Sweep(context.Context) (fabric.SweepReport, error)
	HostOrder(generation uint64) (_ []routing.HostSlot, ok bool)
	ReadTable(ctx context.Context, switchGUID fabric.GUID) (*routing.Table, error)
}

// Config is what a server answers from.
type Config struct {
	Manager          Manager
	LoopTests        LoopTester
	Counters         CounterReader
	Devices          DeviceReader
	Simulation       *Simulation // nil on any other fabric
	Intents          Intender
	Expected         Forgetter
	Routes           Rerouter
	Multicast        MulticastReader
	History          *store.History
	Backup           func(io.Writer) error
	Support          Support
	Metrics          *Metrics
	Access           Access
	Version, DataDir string
	// Classes and Routing are those that the SM routes with.
	Classes fabric.Classes
	Routing routing.Options
	Log     *slog.Logger
}

// Serve answers on both listeners until ctx ends or one of them fails. It then
// gives the requests under way a moment to finish, and closes the listeners.
func Serve(ctx context.Context, c Config, on Listeners) error {
	group, ctx := errgroup.WithContext(ctx)
	rpc := newGRPCServer(c, on.connections, ctx.Done())

	// The gateway is a client like any other, so that interceptors and streams work.
	pipe := bufconn.Listen(gatewayWindow)
	conn, err := dialGateway(pipe)
	if err != nil {
		return err
	}
	defer conn.Close()
	handler, err := newSite(ctx, conn, c, on)
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelWarn),
		ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderSize,
	}

	serve := func(what string, run func(net.Listener) error, l net.Listener) {
		group.Go(func() error {
			if err := run(l); ctx.Err() == nil {
				return fmt.Errorf("serving %s: %w", what, err)
			}
			return nil
		})
	}
	serve("gRPC", rpc.Serve, on.GRPC)
	serve("the gateway", rpc.Serve, pipe)
	serve("HTTP", web.Serve, on.HTTP)
	<-ctx.Done()
	shutDown(web, rpc)
	return group.Wait()
}

func shutDown(web *http.Server, rpc *grpc.Server) {
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	err := web.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		web.Close()
	}
	defer context.AfterFunc(grace, rpc.Stop)()
	rpc.GracefulStop()
}

func newGRPCServer(c Config, open *connections, stopping <-chan struct{}) *grpc.Server {
	recovered := recovery.WithRecoveryHandler(func(fault any) error { return panicked(c.Log, fault) })
	from, gate := source{c.Manager, c.History}, newGate(c.Access, open)
	audit := auditor{from, gate.roles}
	s := grpc.NewServer(
		grpc.InTapHandle(gate.open),
		grpc.ChainUnaryInterceptor(recovery.UnaryServerInterceptor(recovered), watchCall, interceptCall, audit.call),
		grpc.ChainStreamInterceptor(recovery.StreamServerInterceptor(recovered), watchStream, interceptStream, audit.stream),
		grpc.StaticStreamWindowSize(maxHeaderSize), // what a stream can hold unread
		grpc.MaxRecvMsgSize(maxRequestSize),
		grpc.MaxHeaderListSize(2*maxHeaderSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.ConnectionTimeout(readTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: idleTimeout, Time: idleTimeout}),
	)
	changes, tiers := changer{from, c.Intents, newTurn()}, newTierCache(c)
	statuses := &statusService{source: from, intender: c.Intents, version: c.Version, dataDir: c.DataDir, simulated: c.Simulation != nil}
	pb.RegisterStatusServiceServer(s, statuses)
	pb.RegisterSupportServiceServer(s, &supportService{source: from, Support: c.Support, status: statuses, turn: newTurn()})
	pb.RegisterSweepServiceServer(s, &sweepService{source: from})
	pb.RegisterTopologyServiceServer(s, &topologyService{source: from, tiers: tiers})
	pb.RegisterMapServiceServer(s, newMapService(from, tiers))
	pb.RegisterSearchServiceServer(s, &searchService{source: from})
	pb.RegisterForwardingServiceServer(s, &forwardingService{source: from})
	pb.RegisterTraceServiceServer(s, &traceService{source: from})
	pb.RegisterRoutingServiceServer(s, &routingService{changer: changes, orders: c.Manager.HostOrder, rerouter: c.Routes, classes: c.Classes, options: c.Routing})
	pb.RegisterSnapshotServiceServer(s, &snapshotService{source: from, backup: c.Backup, turn: newTurn()})
	pb.RegisterEventServiceServer(s, &eventService{source: from, stopping: stopping})
	pb.RegisterCounterServiceServer(s, &counterService{source: from, reader: c.Counters})
	pb.RegisterCounterHistoryServiceServer(s, &counterHistoryService{source: from})
	pb.RegisterInventoryServiceServer(s, &inventoryService{source: from, reader: c.Devices})
	pb.RegisterCheckServiceServer(s, newCheckService(from, c, tiers))
	pb.RegisterJobServiceServer(s, &jobService{source: from, reader: c.Counters, turn: newTurn()})
	pb.RegisterLoopTestServiceServer(s, &loopTestService{source: from, tester: c.LoopTests})
	pb.RegisterPartitionServiceServer(s, &partitionService{changer: changes})
	pb.RegisterHoldServiceServer(s, &holdService{changer: changes})
	pb.RegisterRerouteServiceServer(s, &rerouteService{changer: changes, rerouter: c.Routes})
	pb.RegisterLossServiceServer(s, &lossService{source: from, forgetter: c.Expected})
	pb.RegisterDrainServiceServer(s, &drainService{changer: changes})
	pb.RegisterMulticastServiceServer(s, &multicastService{source: from, reader: c.Multicast})
	pb.RegisterCablingServiceServer(s, &cablingService{source: from, turn: newTurn()})
	if c.Simulation != nil {
		pb.RegisterSimulatorServiceServer(s, &simulatorService{source: from, Simulation: c.Simulation})
		pb.RegisterSimulatedDeviceServiceServer(s, &simulatedDeviceService{source: from, simulation: c.Simulation})
	}
	grpc_health_v1.RegisterHealthServer(s, healthService{health.NewServer(), c.Manager})
	reflection.Register(s)
	return s
}
