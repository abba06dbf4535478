package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/server/internal/strict"
)

// The gateway passes over a parameter that it does not know, the query of a route with a body,
// the body of a route without one, and a field that the path has too. A restRequest is therefore
// carried to the gateway's connection, which knows the RPC, and is checked there.
type restRequest struct {
	parameters []string
	inPath     map[string]string
	takesBody  bool
	inBody     map[string]json.RawMessage // read only if the path has fields
	fault      error
}

type restRequestKey struct{}

func rememberRequest(next runtime.HandlerFunc) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, inPath map[string]string) {
		query, err := strict.Query(r)
		rest := restRequest{parameters: slices.Sorted(maps.Keys(query)), inPath: inPath, takesBody: strict.TakesBody(r), fault: err}
		switch {
		case err != nil:
		case !rest.takesBody:
			rest.fault = strict.NoBody(r)
		case len(inPath) > 0:
			rest.inBody = peekAtFields(r)
		}
		next(w, r.WithContext(context.WithValue(r.Context(), restRequestKey{}, rest)), inPath)
	}
}

// peekAtFields leaves the body to be read again.
func peekAtFields(r *http.Request) (fields map[string]json.RawMessage) {
	var seen bytes.Buffer
	_ = json.NewDecoder(io.TeeReader(r.Body, &seen)).Decode(&fields) // the gateway meets the same fault, and reports it
	r.Body = io.NopCloser(io.MultiReader(&seen, r.Body))
	return fields
}

func checkRequest(ctx context.Context, conn *grpc.ClientConn, method string) error {
	rest, _ := ctx.Value(restRequestKey{}).(restRequest)
	if rest.fault != nil || len(rest.parameters)+len(rest.inBody) == 0 {
		return rest.fault
	}
	rpc, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:], "/", ".")))
	if err != nil {
		return err
	}
	fields := rpc.(protoreflect.MethodDescriptor).Input().Fields()
	if err := rest.checkParameters(fields); err != nil {
		return err
	}
	return rest.checkPath(ctx, conn, fields)
}

func (rest restRequest) checkParameters(fields protoreflect.FieldDescriptors) error {
	if rest.takesBody && len(rest.parameters) > 0 {
		return invalid("unknown query parameter %.64q: this route takes its fields in the body", rest.parameters[0])
	}
	var jsonNames, protoNames []string
	for i := range fields.Len() {
		f := fields.Get(i)
		if _, taken := rest.inPath[f.TextName()]; !taken {
			jsonNames = append(jsonNames, parameterNames(f, protoreflect.FieldDescriptor.JSONName)...)
			protoNames = append(protoNames, parameterNames(f, protoreflect.FieldDescriptor.TextName)...)
		}
	}
	for _, name := range rest.parameters {
		if !slices.Contains(jsonNames, name) && !slices.Contains(protoNames, name) {
			return strict.Unknown(name, jsonNames)
		}
	}
	return nil
}

// parameterNames gives a field's name, or for one of the API's own messages those of its parts, such as filter.node.
func parameterNames(f protoreflect.FieldDescriptor, nameOf func(protoreflect.FieldDescriptor) string) (names []string) {
	if f.Message() == nil || f.IsList() || f.Message().ParentFile().Package() != f.ParentFile().Package() {
		return []string{nameOf(f)}
	}
	for i, parts := 0, f.Message().Fields(); i < parts.Len(); i++ {
		names = append(names, nameOf(f)+"."+nameOf(parts.Get(i)))
	}
	return names
}

// checkPath refuses a body that names something other than the path does.
func (rest restRequest) checkPath(ctx context.Context, conn *grpc.ClientConn, fields protoreflect.FieldDescriptors) error {
	for name, inPath := range rest.inPath {
		for _, spelling := range []string{name, fields.ByTextName(name).JSONName()} {
			var inBody string
			_ = json.Unmarshal(rest.inBody[spelling], &inBody) // it is absent, or the gateway has read it as a string
			same := inBody == "" || inBody == inPath
			if !same && name == "pkey" {
				var err error
				same, err = samePartition(ctx, conn, inPath, inBody)
				if err != nil {
					return err
				}
			}
			if !same {
				return invalid("%s is %.64q in the path, and %.64q in the body: leave it out of the body", spelling, inPath, inBody)
			}
		}
	}
	return nil
}

// samePartition lets a partition that was read be put back under its name, or another spelling of its key.
func samePartition(ctx context.Context, conn *grpc.ClientConn, a, b string) (bool, error) {
	ctx = context.WithValue(ctx, restRequestKey{}, restRequest{})
	var keys [2]string
	for i, text := range []string{a, b} {
		if key, err := parseKey(text); err == nil {
			keys[i] = key.String()
			continue
		}
		named, err := pb.NewPartitionServiceClient(conn).GetPartition(ctx, &pb.GetPartitionRequest{Pkey: text})
		if status.Code(err) == codes.NotFound {
			return false, nil
		} else if err != nil {
			return false, err
		}
		keys[i] = named.GetPkey()
	}
	return keys[0] == keys[1], nil
}

func checkCall(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn,
	invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	if err := checkRequest(ctx, conn, method); err != nil {
		return err
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

func checkStream(ctx context.Context, kind *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	if err := checkRequest(ctx, conn, method); err != nil {
		return nil, err
	}
	return open(ctx, kind, conn, method, options...)
}
