package system

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/heddle-sm/heddle/api/client"
	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/test/peers"
)

// A route is a line of proto/routes.txt.
type route struct{ verb, path, role, rpc string }

func promisedRoutes(t *testing.T) (routes []route) {
	text, err := os.ReadFile("../../proto/routes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if f := strings.Fields(line); len(f) == 4 && f[0] != "#" {
			routes = append(routes, route{f[0], f[1], f[2], f[3]})
		}
	}
	return routes
}

// buf notices neither an RPC without a route nor a route that has moved.
func TestEveryRPCHasItsPromisedRoute(t *testing.T) {
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	if err := json.Unmarshal([]byte(pb.OpenAPI()), &document); err != nil {
		t.Fatal(err)
	}
	served, promised := map[string]string{}, map[string]string{}
	protoregistry.GlobalFiles.RangeFilesByPackage("heddle.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for service, j := file.Services().Get(i), 0; j < service.Methods().Len(); j++ {
				served[fmt.Sprint(service.Name(), "/", service.Methods().Get(j).Name())] = "no route"
			}
		}
		return true
	})
	for path, verbs := range document.Paths {
		for verb, operation := range verbs {
			served[strings.Replace(operation.OperationID, "_", "/", 1)] = strings.ToUpper(verb) + " " + path
		}
	}
	for _, r := range promisedRoutes(t) {
		if r.rpc != "-" {
			promised[r.rpc] = r.verb + " " + r.path
		}
	}
	if diff := gocmp.Diff(promised, served); diff != "" {
		t.Errorf("-proto/routes.txt +served:\n%s", diff)
	}
}

func addToken(t *testing.T, h *peers.Heddle, role string) string {
	return strings.TrimSpace(h.Run(t, "tokens", "add", "a-"+role, "--role", role))
}

// rest makes a request with a token, and returns the status and the start of the body.
func rest(t *testing.T, h *peers.Heddle, token, verb, path, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), verb, "http://"+h.HTTP+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	if strings.HasPrefix(path, "/ufmRest") {
		request.SetBasicAuth("admin", token)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	limit := int64(1 << 20)
	if strings.Contains(path, ":watch") {
		limit = 100
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, limit))
	return reply.StatusCode, string(text)
}

func TestEveryRouteAndRPCNeedsItsRoleAndTellsNoSecret(t *testing.T) {
	t.Parallel()
	const key = "0x1badc0ffee15600d"
	h := peers.StartHeddle(t, "--fabric", "sim", "--m-key", key, "--sm-key", key, "--sa-key", key, "--log-level", "debug")
	h.AwaitUp(t)
	tokens := map[string]string{"nobody": "heddle_NOTATOKENATALL", "viewer": addToken(t, h, "viewer"), "operator": addToken(t, h, "operator")}
	fill := strings.NewReplacer("{node}", "leaf0001", "{switch}", "leaf0001", "{pkey}", "0x7fff", "{target}", "leaf0001/8", "{format}", "slurm", "{guids}", "0x1", "{id}", "latest")
	var seen strings.Builder
	for _, r := range promisedRoutes(t) {
		for who, token := range tokens {
			wantCode, wantHTTP := codes.OK, 0
			if who == "nobody" && r.role != "anyone" {
				wantCode, wantHTTP = codes.Unauthenticated, http.StatusUnauthorized
			} else if who == "viewer" && r.role == "operator" {
				wantCode, wantHTTP = codes.PermissionDenied, http.StatusForbidden
			}
			body := map[bool]string{true: "{}"}[r.verb != "GET" && r.verb != "DELETE"]
			code, reply := rest(t, h, token, r.verb, fill.Replace(r.path), body)
			if refused := code == http.StatusUnauthorized || code == http.StatusForbidden; refused && code != wantHTTP || !refused && wantHTTP != 0 || code == 500 || strings.Contains(reply, "no route for") {
				t.Errorf("%s %s as %s: %d %.200s", r.verb, r.path, who, code, reply)
			}
			seen.WriteString(reply)
			if r.rpc == "-" {
				continue
			}
			if got := callEmpty(t, h, token, r.rpc); got != wantCode && (wantCode != codes.OK || got == codes.Unauthenticated || got == codes.PermissionDenied) {
				t.Errorf("%s as %s: %v", r.rpc, who, got)
			}
		}
	}
	if events := h.Run(t, "events"); !strings.Contains(events, "CreateSweep was called by token a-operator") || !strings.Contains(events, "was set by token a-operator") {
		t.Errorf("changes do not name their caller:\n%s", events)
	}

	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	h.Run(t, "backup", backup)
	restored := filepath.Join(t.TempDir(), "restored")
	h.Run(t, "restore", backup, "--data-dir", restored)
	h.Stop()
	seen.WriteString(h.Log())
	for _, path := range []string{filepath.Join(h.DataDir, "history.db"), filepath.Join(restored, "state.db"), filepath.Join(restored, "history.db")} {
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		seen.Write(contents)
	}
	first, err := client.ReadToken(filepath.Join(h.DataDir, "operator.token"))
	if info, _ := os.Stat(filepath.Join(h.DataDir, "operator.token")); err != nil || info.Mode() != 0o600 {
		t.Fatal(info, err)
	}
	for _, secret := range []string{first, tokens["viewer"], tokens["operator"], key[2:], fmt.Sprint(uint64(0x1badc0ffee15600d)), "\x1b\xad\xc0\xff\xee\x15\x60\x0d"} {
		if strings.Contains(seen.String(), secret) {
			t.Errorf("%q is in a reply, the log, the history or a backup", secret)
		}
	}
}

// callEmpty sends an RPC of any kind one empty request, and returns how its first reply went.
func callEmpty(t *testing.T, h *peers.Heddle, token, rpc string) codes.Code {
	conn, err := client.Dial(client.Config{Address: h.GRPC, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stream, err := conn.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/heddle.v1."+rpc)
	if err == nil {
		_ = cmp.Or(stream.SendMsg(&emptypb.Empty{}), stream.CloseSend()) // RecvMsg says what went wrong
		err = stream.RecvMsg(&emptypb.Empty{})
	}
	return status.Code(err)
}

func TestTheCommandLineFindsTheTokenOfARealFabric(t *testing.T) {
	s := newSite(t, "fattree:4")
	h := s.StartHeddle(t)
	h.AwaitUp(t)
	reply, err := http.Post("http://"+h.HTTP+"/v1/sweeps", "application/json", nil)
	if err == nil {
		err = reply.Body.Close()
	}
	if err != nil || reply.StatusCode != http.StatusForbidden {
		t.Errorf("a sweep with no token: %v, %v", reply, err)
	}
	sweep := exec.Command(peers.HeddleBinary(), "sweep", "--server", h.GRPC) // and no word of the data folder
	if out, err := sweep.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	if _, err := h.Try("sweep", "--token-file", writeFile(t, "token", "\uFEFF"+addToken(t, h, "viewer")+"\r\n")); !strings.Contains(fmt.Sprint(err), "a-viewer is a viewer") {
		t.Errorf("a viewer's sweep: %v", err)
	}
}

// The requests are those that ib-kubernetes and networking-mlnx-baremetal send.
func TestUFMClientsManagePartitions(t *testing.T) {
	t.Parallel()
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	token := addToken(t, h, "operator")
	var node struct{ Ports []struct{ GUID string } }
	h.Get(t, "/v1/nodes/node00007", &node)
	guid := strings.TrimPrefix(node.Ports[0].GUID, "0x")
	member := `{"guid":"` + guid + `","membership":"full","index0":true}`
	for _, step := range [][4]string{
		{"GET", "/app/ufm_version", "", "ufm_release_version"},
		{"POST", "/resources/pkeys", `{"pkey": "0x001A", "index0": true, "ip_over_ib": true, "membership": "full", "guids": ["` + guid + `"]}`, "{}"},
		{"POST", "/resources/pkeys/", `{"guids": ["0002c903000e0b72", "0002c903000e0b73"], "ip_over_ib": true, "index0": true, "membership": "limited", "pkey": "0x1a"}`, "{}"},
		{"GET", "/resources/pkeys/?guids_data=true", "", `"0x1a":{"partition":"","ip_over_ib":true,"guids":[` + member},
		{"GET", "/resources/pkeys?guids_data=False", "", `["0x1a","0x7fff"]`},
		{"POST", "/actions/remove_guids_from_pkey", `{"pkey": "0x001A", "guids": ["0002c903000e0b72"]}`, "{}"},
		{"DELETE", "/resources/pkeys/0x1a/guids/0002c903000e0b73,0002c903000e0b74", "", "{}"},
		{"GET", "/resources/pkeys/0x1a?guids_data=True", "", `"guids":[` + member + `]`},
		{"PUT", "/resources/pkeys", `{"guids": ["` + guid + `"], "ip_over_ib": true, "index0": false, "membership": "limited", "pkey": "0x1b"}`, "{}"},
		{"DELETE", "/resources/pkeys/0x1a", "", "{}"},
	} {
		if code, reply := rest(t, h, token, step[0], "/ufmRest"+step[1], step[2]); code != http.StatusOK || !strings.Contains(reply, step[3]) {
			t.Errorf("%v: %d %s", step, code, reply)
		}
	}
	if code, _ := rest(t, h, token, "GET", "/ufmRest/resources/pkeys/0x1a", ""); code != http.StatusNotFound {
		t.Errorf("a deleted partition gave %d", code)
	}
	if keys := regexp.MustCompile(`0x[0-9a-f]{4}\b`).FindAllString(h.Run(t, "nodes", "node00007", "-o", "json"), -1); !slices.Contains(keys, "0x001b") || slices.Contains(keys, "0x801a") {
		t.Errorf("the port holds %v", keys)
	}
}
