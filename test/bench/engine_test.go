package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/test/peers"
)

// runEngine manages a fabric in this process, where -cpuprofile can see it, and waits until it is up.
func runEngine(b *testing.B, open func() (transport.Transport, error)) *engine.Engine {
	dir := b.TempDir()
	state, err1 := store.OpenState(dir)
	history, err2 := store.OpenHistory(dir, store.DefaultRetention())
	if err := errors.Join(err1, err2); err != nil {
		b.Fatal(err)
	}
	e, err := engine.New(engine.Config{
		Open:  func(context.Context, fabric.GUID) (transport.Transport, error) { return open() },
		State: state, Intents: state, History: history, Settings: engine.DefaultSettings(),
	})
	if err != nil {
		b.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := errors.Join(e.Run(b.Context()), history.Close(), state.Close()); err != nil {
			b.Error(err)
		}
	})
	b.Cleanup(running.Wait)
	await(e, func(s fabric.Status) bool { return s.Up })
	b.Log(e.Status().LastSweep.Phases)
	return e
}

func await(e *engine.Engine, fits func(fabric.Status) bool) {
	for changed := e.Changed(); !fits(e.Status()); changed = e.Changed() {
		<-changed
	}
}

func BenchmarkBringUpOnIBSim(b *testing.B) {
	site := peers.StartIBSim(b, shapeOf(b, "fattree:24"))
	e := runEngine(b, func() (transport.Transport, error) { return ibsim.Open(site.Socket, "") })
	b.ReportMetric(float64(e.Status().LastSweep.Duration), "ns/op")
}

// BenchmarkRepair cuts and mends uplinks of different leaves on the embedded simulator.
func BenchmarkRepair(b *testing.B) {
	for _, shape := range []string{"fattree:24", "fattree:36", "fattree:56"} {
		b.Run(shape, func(b *testing.B) {
			plan := shapeOf(b, shape)
			simulator := sim.New(plan, 1)
			b.Cleanup(simulator.Close)
			e := runEngine(b, func() (transport.Transport, error) { return simulator.Open(fabric.PortID{}) })
			var times []time.Duration
			for i := range 21 {
				leaf := find(b, plan, fmt.Sprintf("leaf%04d", 13*i))
				cable := leaf.PortID(uint8(len(leaf.Ports) - 1 - i%8))
				cabled := func(s fabric.Status) bool { return !s.Snapshot.Topology.Port(cable).Peer.IsZero() }
				start := time.Now()
				simulator.Unplug(cable)
				await(e, func(s fabric.Status) bool { return s.Up && !cabled(s) })
				times = append(times, time.Since(start))
				if i == 10 {
					b.Log(e.Status().LastSweep.Phases)
				}
				simulator.Replug(cable)
				await(e, cabled)
			}
			// The first comes at once after bring-up, while the whole fabric is planned again.
			b.ReportMetric(slices.Max(times[1:]).Seconds()*1000, "worst-but-first-ms")
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
		})
	}
}

// BenchmarkServe runs the whole program on the embedded simulator, and is its client.
func BenchmarkServe(b *testing.B) {
	for _, shape := range []string{"fattree:24", "fattree:36", "fattree:56"} {
		b.Run(shape, func(b *testing.B) {
			start := time.Now()
			h := peers.StartHeddle(b, "--fabric", "sim:"+shape)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(awaitLine(b, h.Process, "The fabric is up", 0, start), "up-s")
			awaitIdle(b, h.Process)
			b.ReportMetric(h.PeakMegabytes(b), "up-MB")

			conn, err := grpc.NewClient(h.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			streamTables(b, conn)
			b.ReportMetric(h.PeakMegabytes(b), "streamed-MB")
			b.ReportMetric(medianTrace(b, conn), "trace-µs")

			var sweeping sync.WaitGroup
			sweeping.Go(func() {
				if reply, err := http.Post("http://"+h.HTTP+"/v1/sweeps", "application/json", strings.NewReader("{}")); err == nil {
					reply.Body.Close()
				}
			})
			b.ReportMetric(medianTrace(b, conn), "trace-in-sweep-µs")
			sweeping.Wait()
		})
	}
}

func streamTables(b *testing.B, conn *grpc.ClientConn) {
	stream, err := pb.NewForwardingServiceClient(conn).StreamLfts(b.Context(), &pb.StreamLftsRequest{})
	for err == nil {
		_, err = stream.Recv()
	}
	if !errors.Is(err, io.EOF) {
		b.Fatal(err)
	}
}

// medianTrace traces for a fifth of a second, which the shortest sweep here outlasts.
func medianTrace(b *testing.B, conn *grpc.ClientConn) float64 {
	var times []time.Duration
	for i, began := 0, time.Now(); i < 20 || time.Since(began) < 200*time.Millisecond; i++ {
		start := time.Now()
		reply, err := pb.NewTraceServiceClient(conn).Trace(b.Context(), &pb.TraceRequest{
			Source: fmt.Sprintf("node%05d", i%3000), Destination: fmt.Sprintf("node%05d", (i*7+1500)%3000),
		})
		if err != nil || !reply.GetReachable() {
			b.Fatal(reply, err)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}
