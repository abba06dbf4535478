package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/store"
)

// inMemory runs a test against a server with no socket, and a clock that moves only when everything waits.
func inMemory(t *testing.T, test func(context.Context, *testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{history: must(store.OpenHistory(t.TempDir(), store.Retention{MaxBytes: 1 << 30, MaxAge: time.Hour}))}
		defer r.history.Close()
		pipe, rpc := bufconn.Listen(gatewayWindow), newGRPCServer(Config{
			Manager: r, History: r.history, Access: Access{LocalOperators: true}, Log: slog.New(slog.DiscardHandler),
			Backup: func(w io.Writer) error {
				_, err := io.CopyN(w, rand.Reader, 16*gatewayWindow)
				return err
			},
		}, nil, nil)
		go func() { _ = rpc.Serve(pipe) }()
		defer rpc.Stop()
		r.conn = must(dialGateway(pipe))
		defer r.conn.Close()
		ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), remoteHeader, nearby), time.Hour)
		defer cancel()
		test(ctx, t, r)
	})
}

func drained(stream grpc.ServerStreamingClient[pb.Chunk]) (err error) {
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

func TestAStalledBackupGivesItsTurnBack(t *testing.T) {
	inMemory(t, func(ctx context.Context, t *testing.T, r *rig) {
		client := pb.NewSnapshotServiceClient(r.conn)
		stalled := must(client.CreateBackup(ctx, &pb.CreateBackupRequest{}))
		synctest.Wait()
		if err := drained(must(client.CreateBackup(ctx, &pb.CreateBackupRequest{}))); !errors.Is(err, io.EOF) {
			t.Errorf("the next backup: %v", err)
		}
		if errors.Is(drained(stalled), io.EOF) {
			t.Error("the backup that was cut short ended as if whole")
		}
	})
}

func TestHealthChecksThatSendNothingKeepNobodyOutForLong(t *testing.T) {
	inMemory(t, func(ctx context.Context, t *testing.T, r *rig) {
		for range maxProbes {
			must(r.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true}, health.Health_Check_FullMethodName))
		}
		probe := func() codes.Code {
			_, err := health.NewHealthClient(r.conn).Check(ctx, &health.HealthCheckRequest{})
			return status.Code(err)
		}
		if _, err := pb.NewStatusServiceClient(r.conn).GetStatus(ctx, &pb.GetStatusRequest{}); err != nil || probe() != codes.ResourceExhausted {
			t.Errorf("a viewer got %v, and a probe %v", err, probe())
		}
		time.Sleep(2 * readTimeout)
		if got := probe(); got != codes.OK {
			t.Errorf("the places were not given back: %v", got)
		}
	})
}

func TestAWatcherOfAQuietFabricIsNotStalled(t *testing.T) {
	inMemory(t, func(ctx context.Context, t *testing.T, r *rig) {
		stream := must(pb.NewEventServiceClient(r.conn).WatchEvents(ctx, &pb.WatchEventsRequest{}))
		for range 2 {
			time.Sleep(3 * stallTimeout)
			r.history.Log(fabric.Event{Kind: fabric.LinkDown, Time: time.Now()})
			if _, err := stream.Recv(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
