package server

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/heddle-sm/heddle/store"
)

// Access says who may do what.
type Access struct {
	Tokens *store.Tokens // nil for none
	// LocalOperators makes a caller on loopback with no token an operator, and not a viewer.
	LocalOperators bool
	// Shared, unless it is nil, decides on every token but operator.token.
	Shared SharedTokens
}

// SharedTokens are those that several SMs have in common.
type SharedTokens interface {
	// Find does not wait. It fails if it cannot tell whether the token has been revoked.
	Find(secret string) (_ store.Token, ok bool, _ error)
}

// A caller is who sent a request.
type caller struct {
	name  string
	role  store.Role // empty for nobody
	local bool
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c
}

// admit is the one check. Everything that gRPC, REST, the UFM routes and the metrics serve passes through it.
func (a Access) admit(authorization, remote string, need store.Role) (caller, error) {
	address, err := netip.ParseAddrPort(remote)
	c := caller{name: "a caller on loopback", local: err == nil && address.Addr().IsLoopback()}
	switch {
	case need == anyone:
		return c, nil
	case authorization != "":
		token, known, err := a.find(authorization)
		if err != nil {
			return c, status.Errorf(codes.Unavailable, "%v: only the server's own %s works for now", err, store.OperatorTokenFile)
		}
		if !known {
			return c, status.Error(codes.Unauthenticated, "the token is not one of this server's")
		}
		c.name, c.role = "token "+token.Name, token.Role
	case !c.local:
		return c, status.Error(codes.Unauthenticated, "send a token, as Authorization: Bearer, or with --token-file")
	case a.LocalOperators:
		c.role = store.Operator
	default:
		c.role = store.Viewer
	}
	if need != store.Viewer && c.role != store.Operator {
		return c, status.Errorf(codes.PermissionDenied,
			"this needs an operator, and %s is a viewer: send the token in the server's %s, as Authorization: Bearer, or with --token-file", c.name, store.OperatorTokenFile)
	}
	return c, nil
}

func (a Access) find(authorization string) (token store.Token, ok bool, _ error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return store.Token{}, false, nil
	}
	secret = strings.TrimSpace(secret)
	if a.Tokens != nil {
		token, ok = a.Tokens.Find(secret)
	}
	if a.Shared == nil || ok && token.Name == store.OperatorName {
		return token, ok, nil
	}
	return a.Shared.Find(secret)
}

// These headers carry an HTTP client's address and connection. They are believed only on the gateway's own connection.
const (
	remoteHeader     = "heddle-remote-address"
	connectionHeader = "heddle-connection"
)

func connectionOf(r *http.Request) string {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return connectionName(local, r.RemoteAddr)
}

// originOf returns the client's address and the name of its connection.
func originOf(ctx context.Context, header metadata.MD) (remote, connection string) {
	from, ok := peer.FromContext(ctx)
	switch {
	case !ok:
		return "", ""
	case from.Addr.Network() == gatewayNetwork:
		return strings.Join(header.Get(remoteHeader), ","), strings.Join(header.Get(connectionHeader), ",")
	}
	return from.Addr.String(), connectionName(from.LocalAddr, from.Addr.String())
}

// credentialsOf returns what an HTTP request's RPC is to be judged by. The gateway adds the Authorization header itself.
func credentialsOf(_ context.Context, r *http.Request) metadata.MD {
	return metadata.Pairs(remoteHeader, r.RemoteAddr, connectionHeader, connectionOf(r))
}

// A gate admits RPCs before their requests are read, and bounds how many are under way.
type gate struct {
	Access
	connections *connections
	roles       map[string]store.Role
	// Each role has places of its own, so that no crowd of a lesser one can keep it out.
	places map[store.Role]chan struct{}
	// reserve lets an operator's token read when viewers fill their places. It is apart from the
	// places for changes, so that a dashboard with that token cannot keep a change out either.
	reserve chan struct{}
}

func newGate(a Access, open *connections) *gate {
	return &gate{a, open, roles(), map[store.Role]chan struct{}{
		anyone: make(chan struct{}, maxProbes), store.Viewer: make(chan struct{}, maxCalls), store.Operator: make(chan struct{}, maxChanges),
	}, make(chan struct{}, reservedReads)}
}

func (g *gate) open(ctx context.Context, call *tap.Info) (context.Context, error) {
	need, declared := g.roles[call.FullMethodName]
	if !declared {
		return nil, status.Errorf(codes.Unimplemented, "there is no RPC called %.100q", call.FullMethodName)
	}
	remote, connection := originOf(ctx, call.Header)
	authorization := strings.Join(call.Header.Get("authorization"), ",")
	c, err := g.admit(authorization, remote, need)
	if err != nil {
		return nil, err
	}
	pools := []chan struct{}{g.places[need]}
	if need == store.Viewer && c.role == store.Operator && authorization != "" {
		pools = append(pools, g.reserve)
	}
	for _, places := range pools {
		select {
		case places <- struct{}{}:
			ctx = withWatchdog(ctx)
			context.AfterFunc(ctx, func() { <-places })
			context.AfterFunc(ctx, g.connections.hold(connection))
			return context.WithValue(ctx, callerKey{}, c), nil
		default:
		}
	}
	return nil, status.Errorf(codes.ResourceExhausted, "%d calls are under way, which is the limit: try again", cap(pools[0]))
}
