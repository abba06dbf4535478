package peers

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const prompt = "sim> "

// An IBSim is a running ibsim. Its Host is the topology's origin.
type IBSim struct {
	Host
	*Process
	input   io.Writer
	output  *os.File
	replies *bufio.Reader
}

// StartIBSim loads topology into an ibsim with a socket name of its own.
func StartIBSim(t testing.TB, topology *fabric.Topology) *IBSim {
	t.Helper()
	var text bytes.Buffer
	file := filepath.Join(t.TempDir(), "topology")
	check(t, files.WriteTopology(&text, topology))
	check(t, os.WriteFile(file, text.Bytes(), 0o600))

	switches, ports := 1, 1
	for _, n := range topology.Nodes() {
		ports += len(n.Ports)
		if n.Type == fabric.Switch {
			switches++
		}
	}
	return LoadIBSim(t, file, "-S", strconv.Itoa(switches), "-N", strconv.Itoa(len(topology.Nodes())+1), "-P", strconv.Itoa(ports))
}

// LoadIBSim starts an ibsim on a netlist.
func LoadIBSim(t testing.TB, file string, args ...string) *IBSim {
	t.Helper()
	program, directory := Need(t, "ibsim", "ibsim-utils"), t.TempDir()
	s := &IBSim{Host: Host{Socket: "heddle-" + rand.Text()}}
	command := exec.Command(program, slices.Concat([]string{"-s", "-L", "49152"}, args, []string{file})...)
	command.Env = s.environment()

	output, toOutput, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { output.Close() })
	s.output, s.replies, command.Stdout = output, bufio.NewReader(output), toOutput
	s.input, err = command.StdinPipe()
	check(t, err)
	s.Process = start(t, command, filepath.Join(directory, "ibsim.log"))
	toOutput.Close()

	s.awaitPrompt(t)
	s.Console(t, "Attached") // the first prompt comes before the sockets are open
	return s
}

// Console runs one command, such as Unlink "S-0002c90300100000"[3], and returns what it printed.
func (s *IBSim) Console(t testing.TB, format string, args ...any) string {
	t.Helper()
	_, err := fmt.Fprintf(s.input, format+"\n", args...)
	check(t, err)
	return s.awaitPrompt(t)
}

func (s *IBSim) awaitPrompt(t testing.TB) string {
	t.Helper()
	check(t, s.output.SetReadDeadline(time.Now().Add(patience)))
	var reply []byte
	for !bytes.HasSuffix(reply, []byte(prompt)) {
		c, err := s.replies.ReadByte()
		if err != nil {
			t.Fatalf("ibsim gave no prompt: %v\n%s%s", err, reply, s.Log())
		}
		reply = append(reply, c)
	}
	return string(reply[:len(reply)-len(prompt)])
}

// At returns the host that a node's id or description names.
func (s *IBSim) At(node string) Host { return Host{Socket: s.Socket, Node: node} }

// ID returns ibsim's name for a node, which its console wants in quotes.
func ID(n *fabric.Node) string {
	return fmt.Sprintf("%c-%016x", "?HSR"[n.Type], uint64(n.GUID))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
