package system

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// TestReadme runs each "$ " line of the README's console blocks against the
// demonstration fabric. Whatever the README shows of the output must be there,
// in order; "..." stands for anything, and white space does not count.
func TestReadme(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(readme), "go run ./cmd/heddle serve --fabric sim\n") {
		t.Error("the README starts the server in some other way than this test")
	}
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	dir, examples := t.TempDir(), 0
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(string(readme), -1) {
		for _, example := range strings.Split(block[1], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(example, "\n")
			examples++
			t.Run(line, func(t *testing.T) { runExample(t, h, dir, line, shown) })
		}
	}
	if examples < 5 {
		t.Errorf("found only %d examples", examples)
	}
}

func runExample(t *testing.T, h *peers.Heddle, dir, line, shown string) {
	switch program, _, _ := strings.Cut(line, " "); program {
	case "curl":
		peers.Need(t, program, program)
	case "grpcurl":
		peers.NeedFrom(t, program, "micromamba install -c conda-forge grpcurl")
	}
	command := exec.Command(peers.Need(t, "sh", "dash"), "-c", strings.NewReplacer("localhost:7420", h.HTTP, "localhost:7421", h.GRPC).Replace(line))
	command.Dir, command.Env = dir, append(h.Env(), "PATH="+filepath.Dir(peers.HeddleBinary())+":"+os.Getenv("PATH"))
	out, err := command.CombinedOutput()
	if (err != nil) != strings.Contains(line, "# exits 1") {
		t.Fatalf("%v: %s", err, out)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	rest := squeeze(string(out))
	for piece := range strings.SplitSeq(shown, "...") {
		var found bool
		_, rest, found = strings.Cut(rest, squeeze(piece))
		if !found {
			t.Fatalf("the README shows\n%s\nbut the output is\n%s", piece, out)
		}
	}
}
