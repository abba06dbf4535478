package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The gateway ignores a query parameter that it does not know, so a misspelt one
// would be answered as if it were absent. The query is therefore carried to the
// gateway's connection, which knows the RPC, and is checked there.
type query struct {
	names   []string
	inPath  map[string]string
	hasBody bool // the gateway then reads no parameter at all
}

type queryKey struct{}

func rememberQuery(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, inPath map[string]string) {
		q := query{slices.Sorted(maps.Keys(r.URL.Query())), inPath, r.Method != http.MethodGet && r.Method != http.MethodDelete}
		next(w, r.WithContext(context.WithValue(r.Context(), queryKey{}, q)), inPath)
	}
}

func checkQuery(ctx context.Context, method string) error {
	q, _ := ctx.Value(queryKey{}).(query)
	if len(q.names) == 0 {
		return nil
	}
	if q.hasBody {
		return invalid("unknown query parameter %.64q: this route takes its fields in the body", q.names[0])
	}
	rpc, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", ".")))
	if err != nil {
		return err
	}
	var jsonNames, protoNames []string
	fields := rpc.(protoreflect.MethodDescriptor).Input().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		if _, taken := q.inPath[f.TextName()]; !taken {
			jsonNames, protoNames = append(jsonNames, f.JSONName()), append(protoNames, f.TextName())
		}
	}
	for _, name := range q.names {
		if !slices.Contains(jsonNames, name) && !slices.Contains(protoNames, name) {
			return invalid("unknown query parameter %.64q: this route takes %s", name, strings.Join(jsonNames, ", "))
		}
	}
	return nil
}

func checkCallQuery(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	if err := checkQuery(ctx, method); err != nil {
		return err
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func checkStreamQuery(ctx context.Context, kind *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if err := checkQuery(ctx, method); err != nil {
		return nil, err
	}
	return open(ctx, kind, conn, method, options...)
}
