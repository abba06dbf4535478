package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/test/peers"
)

func fatTree(t testing.TB, radix int) *peers.Heddle {
	t.Helper()
	h := peers.StartHeddle(t, "--fabric", fmt.Sprint("sim:fattree:", radix))
	h.AwaitUp(t)
	return h
}

// cut unplugs a leaf's last uplink, and returns the length of the sweep that routed round it.
func cut(t testing.TB, c client, leaf, radix int) (repair time.Duration) {
	t.Helper()
	cable, err := pb.NewSimulatorServiceClient(c.rpc).ChangeCable(t.Context(),
		&pb.ChangeCableRequest{Port: fmt.Sprintf("leaf%04d/%d", leaf, radix), Action: pb.CableAction_CABLE_ACTION_UNPLUG})
	if err != nil {
		t.Fatal(err)
	}
	peers.Await(t, "the repair", func() bool {
		s, err := pb.NewStatusServiceClient(c.rpc).GetStatus(t.Context(), &pb.GetStatusRequest{})
		if err != nil {
			t.Fatal(err)
		}
		sweep := s.GetLastSweep()
		repair = sweep.GetDuration().AsDuration()
		return s.GetUp() && sweep.GetGeneration() > cable.GetGeneration() && sweep.GetBlocksWritten() > 0
	})
	return repair
}

func TestACrowdStopsNoRepair(t *testing.T) {
	const radix = 12
	h := fatTree(t, radix)
	if answers := gather(t, h).Load(); answers < 200 {
		t.Fatalf("200 clients had %d answers", answers)
	}
	cut(t, newClient(t, h), 1, radix)
	h.Run(t, "routing") // which fails unless the tables are sound
	h.Run(t, "sweep")
}

func TestAnOperatorGetsPastAFullHouse(t *testing.T) {
	const limit = 512
	h := fatTree(t, 4)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	viewers := []client{newClient(t, h), newClient(t, h)} // since one connection carries no more than the limit
	watch := func(i int) error {
		stream, err := watchEvents(ctx, viewers[i%2].rpc)
		if err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	for i := range limit {
		if err := watch(i); err != nil {
			t.Fatalf("stream %d: %v", i, err)
		}
	}
	if err := watch(limit); status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a stream past the limit got %v", err)
	}
	late := newClient(t, h)
	get := func(path string, want int) error {
		return late.rest(t.Context(), http.MethodGet, path, "", want, func(io.Reader) {})
	}
	if err := errors.Join(get("/v1/nodes", http.StatusTooManyRequests), get("/metrics", http.StatusOK), get("/readyz", http.StatusOK)); err != nil {
		t.Error(err)
	}
	h.Run(t, "sweep", "--token-file", filepath.Join(h.DataDir, "operator.token"))

	leave()
	peers.Await(t, "the places to be free", func() bool { return get("/v1/nodes", http.StatusOK) == nil })
}

// Run with -benchtime 40x. Both cases cut the same cables, a quarter of a second apart.
func BenchmarkRepair(b *testing.B) {
	const radix = 24 // its tables overflow the buffers of a stalled stream
	for _, clients := range []int{0, 200} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			h := fatTree(b, radix)
			if clients > 0 {
				gather(b, h)
			}
			operator := newClient(b, h)
			var repairs []time.Duration
			before := h.CPU(b)
			for b.Loop() {
				pause(b.Context(), pace/4)
				repairs = append(repairs, cut(b, operator, len(repairs)+1, radix))
			}
			slices.Sort(repairs)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(repairs[len(repairs)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(slices.Max(repairs).Seconds()*1000, "slowest-ms")
			b.ReportMetric((h.CPU(b)-before).Seconds()/b.Elapsed().Seconds(), "server-cores")
			b.ReportMetric(h.PeakMegabytes(b), "peak-MiB")
		})
	}
}
