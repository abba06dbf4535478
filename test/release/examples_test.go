package release

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// The two hosts are on one leaf, so that their path does not depend on the routing.
const (
	source, destination = "node00000", "node00001"
	path                = "node00000 mlx5_0\nleaf0000\nnode00001 mlx5_0\n"
)

// expect runs an example, which must print the path or else fail with a complaint.
func expect(t *testing.T, example *exec.Cmd, complaint string) {
	t.Helper()
	out, err := example.CombinedOutput()
	if complaint == "" && (err != nil || string(out) != path) ||
		complaint != "" && (err == nil || !strings.Contains(string(out), complaint) || strings.Contains(string(out), "Traceback")) {
		t.Errorf("%v: %v, want the path or %q:\n%s", example, err, complaint, out)
	}
}

func TestGoExample(t *testing.T) {
	program := filepath.Join(t.TempDir(), "example")
	build := exec.Command("go", "build", "-o", program, inCheckout(t, "api/client/example"))
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as heddle was built, to share its packages
	output(t, build)
	example := func(address string, variables ...string) *exec.Cmd {
		command := exec.Command(program, source, destination)
		command.Env = append([]string{"HEDDLE_SERVER=" + address}, variables...)
		return command
	}
	plain := peers.StartHeddle(t, "--fabric", "sim")
	plain.AwaitUp(t)
	expect(t, example(plain.GRPC), "")

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		t.Error("a call with no TLS went to a proxy")
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	expect(t, example(strings.Replace(plain.GRPC, "127.0.0.1", "LOCALHOST", 1), "HTTPS_PROXY="+proxy.URL), "")

	secure, cert, token := startSecure(t)
	for text, complaint := range map[string]string{
		token: "", "\ufeff" + token + "\r\n": "", "wrong": "Unauthenticated", "$ cat token\n" + token: "want one word",
	} {
		expect(t, example(secure.GRPC, "HEDDLE_CA_FILE="+cert, "HEDDLE_TOKEN_FILE="+write(t, "token", text)), complaint)
	}
}

func startSecure(t *testing.T) (h *peers.Heddle, cert, token string) {
	cert, key := peers.SelfSigned(t)
	h = peers.StartHeddle(t, "--fabric", "sim", "--tls-cert", cert, "--tls-key", key)
	peers.Await(t, "the fabric to be up", func() bool { return strings.Contains(h.Log(), "The fabric is up") })
	return h, cert, strings.TrimSpace(read(t, filepath.Join(h.DataDir, "operator.token")))
}

func TestPythonExample(t *testing.T) {
	peers.Need(t, "grpc_python_plugin", "protobuf-compiler-grpc libprotobuf-dev python3-grpcio python3-protobuf")
	python := peers.Need(t, "/usr/bin/python3", "python3") // Debian's modules are its alone
	if err := exec.Command(python, "-c", "import grpc, google.protobuf").Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("apt-get install python3-grpcio python3-protobuf")
	}
	stubs := t.TempDir()
	run(t, inCheckout(t, "api/python/generate.sh"), stubs)
	example := func(h *peers.Heddle, flags ...string) *exec.Cmd {
		command := exec.Command(python, append([]string{inCheckout(t, "api/python/example.py"), source, destination, "--server", h.GRPC}, flags...)...)
		command.Env = []string{"PYTHONPATH=" + stubs}
		return command
	}
	plain := peers.StartHeddle(t, "--fabric", "sim")
	plain.AwaitUp(t)
	expect(t, example(plain), "")

	secure, cert, token := startSecure(t)
	for text, complaint := range map[string]string{
		token: "", "\ufeff" + token + "\r\n": "", "wrong": "UNAUTHENTICATED", "$ cat token\n" + token: "want one line",
	} {
		expect(t, example(secure, "--ca-file", cert, "--token-file", write(t, "token", text)), complaint)
	}
	stranger, _ := peers.SelfSigned(t)
	expect(t, example(secure, "--ca-file", stranger), "UNAVAILABLE")
}
