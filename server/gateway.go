package server

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// gatewayWindow bounds what a stalled REST stream keeps in memory.
const gatewayWindow = 256 << 10

// gatewayNetwork is the network of the gateway's in-memory connection.
const gatewayNetwork = "bufconn"

// JSON returns the options that make the API's JSON: `false`, `0` and `[]` are
// written, and only absent messages are left out.
func JSON() protojson.MarshalOptions { return protojson.MarshalOptions{EmitDefaultValues: true} }

// printableJSON makes replies safe for the terminal that curl prints them on.
type printableJSON struct{ *runtime.JSONPb }

func (m printableJSON) Marshal(v any) ([]byte, error) {
	text, err := m.JSONPb.Marshal(v)
	return fabric.PrintableJSON(text), err
}

func dialGateway(pipe *bufconn.Listener) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///gateway",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(gatewayWindow),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithUnaryInterceptor(checkCall),
		grpc.WithStreamInterceptor(checkStream),
	)
}

func newGateway(ctx context.Context, conn *grpc.ClientConn) (*runtime.ServeMux, error) {
	json := printableJSON{&runtime.JSONPb{MarshalOptions: JSON()}}
	mux := runtime.NewServeMux(append(fileOptions(json),
		runtime.WithMarshalerOption(runtime.MIMEWildcard, json),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllCharacters),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithIncomingHeaderMatcher(func(string) (string, bool) { return "", false }), // or a client could set remoteHeader
		runtime.WithMetadata(credentialsOf),
		runtime.WithMiddlewares(rememberRequest),
		runtime.WithRoutingErrorHandler(noRoute),
	)...)
	err := errors.Join(
		pb.RegisterStatusServiceHandler(ctx, mux, conn),
		pb.RegisterSweepServiceHandler(ctx, mux, conn),
		pb.RegisterSupportServiceHandler(ctx, mux, conn),
		pb.RegisterTopologyServiceHandler(ctx, mux, conn),
		pb.RegisterMapServiceHandler(ctx, mux, conn),
		pb.RegisterSearchServiceHandler(ctx, mux, conn),
		pb.RegisterForwardingServiceHandler(ctx, mux, conn),
		pb.RegisterTraceServiceHandler(ctx, mux, conn),
		pb.RegisterRoutingServiceHandler(ctx, mux, conn),
		pb.RegisterSnapshotServiceHandler(ctx, mux, conn),
		pb.RegisterEventServiceHandler(ctx, mux, conn),
		pb.RegisterCounterServiceHandler(ctx, mux, conn),
		pb.RegisterCounterHistoryServiceHandler(ctx, mux, conn),
		pb.RegisterInventoryServiceHandler(ctx, mux, conn),
		pb.RegisterCheckServiceHandler(ctx, mux, conn),
		pb.RegisterSimulatedDeviceServiceHandler(ctx, mux, conn),
		pb.RegisterJobServiceHandler(ctx, mux, conn),
		pb.RegisterLoopTestServiceHandler(ctx, mux, conn),
		pb.RegisterPartitionServiceHandler(ctx, mux, conn),
		pb.RegisterHoldServiceHandler(ctx, mux, conn),
		pb.RegisterRerouteServiceHandler(ctx, mux, conn),
		pb.RegisterLossServiceHandler(ctx, mux, conn),
		pb.RegisterDrainServiceHandler(ctx, mux, conn),
		pb.RegisterMulticastServiceHandler(ctx, mux, conn),
		pb.RegisterCablingServiceHandler(ctx, mux, conn),
		pb.RegisterSimulatorServiceHandler(ctx, mux, conn),
	)
	return mux, err
}

func noRoute(ctx context.Context, mux *runtime.ServeMux, m runtime.Marshaler, w http.ResponseWriter, r *http.Request, httpStatus int) {
	code := codes.NotFound
	if httpStatus != http.StatusNotFound {
		code = codes.InvalidArgument
	}
	err := status.Errorf(code, "there is no route for %s %.100q: /openapi.json lists them", r.Method, r.URL.Path)
	runtime.HTTPError(ctx, mux, m, w, r, &runtime.HTTPStatusError{HTTPStatus: httpStatus, Err: err})
}
