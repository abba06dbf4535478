package server

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/store"
)

// These addresses are only strings given to the check. Nothing is sent to them.
const nearby, faraway = "127.0.0.1:5000", "192.0.2.1:5000"

func TestWhoMayDoWhat(t *testing.T) {
	dir := t.TempDir()
	tokens := store.OpenTokens(dir)
	if err := tokens.EnsureOperator(); err != nil {
		t.Fatal(err)
	}
	operator := "Bearer " + string(must(os.ReadFile(filepath.Join(dir, store.OperatorTokenFile))))
	viewer, revoked := "bearer "+must(tokens.Add(store.Token{Name: "grafana", Role: store.Viewer})), must(tokens.Add(store.Token{Name: "old", Role: store.Operator}))
	_, known := tokens.Find(revoked)
	if err := tokens.Remove("old"); err != nil || !known {
		t.Fatal("a new token does not work, or cannot be removed")
	}
	const ok, nobody, denied = codes.OK, codes.Unauthenticated, codes.PermissionDenied
	for _, c := range []struct {
		authorization, from string
		simulated           bool
		view, change        codes.Code
	}{
		{"", nearby, false, ok, denied},
		{"", nearby, true, ok, ok},
		{"", faraway, true, nobody, nobody},
		{"", "", true, nobody, nobody},
		{viewer, faraway, false, ok, denied},
		{viewer, nearby, true, ok, denied},
		{operator, faraway, false, ok, ok},
		{"Bearer " + revoked, nearby, true, nobody, nobody},
		{"Bearer ", nearby, true, nobody, nobody},
		{"Basic" + operator[len("Bearer"):], nearby, false, nobody, nobody},
	} {
		access := Access{Tokens: tokens, LocalOperators: c.simulated}
		_, view := access.admit(c.authorization, c.from, store.Viewer)
		_, change := access.admit(c.authorization, c.from, store.Operator)
		if status.Code(view) != c.view || status.Code(change) != c.change {
			t.Errorf("%+v: %v; %v", c, view, change)
		}
	}
}

func TestTheGateRefusesWhatIsNotDeclaredOrClaimsToBeLocal(t *testing.T) {
	g := newGate(Access{LocalOperators: true}, nil)
	open := func(from, method string) codes.Code {
		ctx := peer.NewContext(t.Context(), &peer.Peer{Addr: must(net.ResolveTCPAddr("tcp", from))})
		_, err := g.open(ctx, &tap.Info{FullMethodName: method, Header: metadata.Pairs(remoteHeader, nearby)})
		return status.Code(err)
	}
	for method, need := range roles() {
		if got := open(faraway, method); (got == codes.Unauthenticated) == (need == anyone) {
			t.Errorf("%s from elsewhere with no token: %v", method, got)
		}
	}
	delete(g.roles, pb.DrainService_CreateDrain_FullMethodName)
	if got := open(nearby, pb.DrainService_CreateDrain_FullMethodName); got == codes.OK {
		t.Error("an RPC with no role was let in")
	}
}

func TestNoCrowdOfReadersKeepsAnOperatorOut(t *testing.T) {
	tokens := store.OpenTokens(t.TempDir())
	viewer, operator := must(tokens.Add(store.Token{Name: "grafana", Role: store.Viewer})), must(tokens.Add(store.Token{Name: "admin", Role: store.Operator}))
	g := newGate(Access{Tokens: tokens}, nil)
	ctx := peer.NewContext(t.Context(), &peer.Peer{Addr: must(net.ResolveTCPAddr("tcp", nearby))})
	for _, c := range []struct {
		token, method string
		want          int
	}{
		{viewer, pb.EventService_WatchEvents_FullMethodName, maxCalls},
		{operator, pb.EventService_WatchEvents_FullMethodName, reservedReads},
		{operator, pb.SweepService_CreateSweep_FullMethodName, maxChanges},
	} {
		for admitted := range c.want + 1 {
			_, err := g.open(ctx, &tap.Info{FullMethodName: c.method, Header: metadata.Pairs("authorization", "Bearer "+c.token)})
			if refused := status.Code(err) == codes.ResourceExhausted; refused != (admitted == c.want) {
				t.Fatalf("%s, after %d of %d: %v", c.method, admitted, c.want, err)
			}
		}
	}
}
