package system

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/test/peers"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// TestAnswersSaqueryAsOpenSMDoes asks OpenSM, lets Heddle take the fabric over,
// and asks again. Each reply fits one packet, because ibsim does not segment.
func TestAnswersSaqueryAsOpenSMDoes(t *testing.T) {
	s := newSite(t, "leafspine:2,2,2,1")
	port := func(name string) uint64 { return uint64(s.node(t, name).GUID + 1) }
	partitions := writeFile(t, "partitions.conf", fmt.Sprintf(
		"Default=0x7fff, ipoib : ALL=limited, SELF=full;\nblue=0x10 : %#x=full, %#x=limited;\n", port("node00001"), port("node00002")))
	opensm := s.StartOpenSM(t, "-R", "ftree", "-P", partitions)
	opensm.AwaitUp(t)
	topology, _ := s.inspect(t)
	lid := func(name string) int {
		for e := range topology.Node(s.node(t, name).GUID).Endpoints() {
			return int(e.LID)
		}
		return 0
	}
	manager, a, b, stranger, leaf := lid("node00000"), lid("node00001"), lid("node00002"), lid("node00003"), lid("leaf0000")
	gid := func(name string) string { return fmt.Sprintf("fe80::2:c903:10:%x", uint16(port(name))) }

	queries := []struct {
		from, args string
		differs    string // the lines that may differ; see why beside it
	}{
		{"node00001", fmt.Sprint("NR ", b), ""},
		{"node00001", fmt.Sprint("NR ", stranger), ""},
		{"node00000", fmt.Sprint("NR ", leaf), ""},
		{"node00001", fmt.Sprint("-O ", b), ""},
		{"node00001", fmt.Sprint("PIR ", b, "/1"), ""},
		{"node00000", fmt.Sprint("PIR ", leaf, "/2"), ""},
		{"node00000", fmt.Sprint("SWIR ", leaf), ""},
		{"node00000", fmt.Sprint("LR ", leaf, "/3"), ""},
		{"node00000", fmt.Sprint("LFTR ", leaf, "/0"), ""},
		{"node00000", fmt.Sprint("--smkey 1 PKTR ", a, "/1/0"), ""},
		{"node00000", fmt.Sprint("GIR ", a, "/0"), ""},
		// A count of the SM's own activity.
		{"node00000", "SMIR", "ActCount"},
		{"node00000", "-s", ""},
		// Each says what it serves: Heddle has send-only full members and NDR, and no
		// notices or services of groups. OpenSM leaves the fields of a redirection that it never makes filled in.
		{"node00001", "-c", `Capability mask|(Redirect|Trap) (QP|PKey|QKey|HL/QP)|Response time`},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d", a, b), ""},
		{"node00002", fmt.Sprintf("PR --sgid %s --dgid %s", gid("node00002"), gid("node00001")), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d", a, manager), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d", a, stranger), ""},
		{"node00003", fmt.Sprintf("PR --slid %d --dlid %d", a, b), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d --pkey 0x7fff", a, b), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d --mtu 0x83", a, b), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid %d --mtu 0x85", a, b), ""},
		{"node00001", fmt.Sprintf("PR --slid %d --dlid 999", a), ""},
		{"node00001", "-g", ""},
		{"node00001", "MCMR --mgid ff12:401b:ffff::ffff:ffff", ""},
		{"node00001", "SR", ""},
		{"node00001", "IIR", ""},
	}
	ask := func() (answers []string) {
		for _, q := range queries {
			out, err := s.host(t, q.from).Try(t, "saquery", strings.Fields(q.args)...)
			if q.differs != "" {
				out = regexp.MustCompile(`(?m)^\s*(`+q.differs+`).*\n`).ReplaceAllString(out, "")
			}
			answers = append(answers, fmt.Sprintf("%sfailed: %v", out, err != nil))
		}
		return answers
	}
	theirs := ask()
	opensm.Stop()
	s.StartHeddle(t, "--partitions", partitions, "--sa-key", "1").AwaitUp(t)
	answered := 0
	for i, ours := range ask() {
		if diff := cmp.Diff(theirs[i], ours); diff != "" {
			t.Errorf("saquery %s, from %s (-OpenSM +Heddle):\n%s", queries[i].args, queries[i].from, diff)
		}
		if !strings.HasPrefix(ours, "failed") {
			answered++
		}
	}
	if answered < len(queries)/2 {
		t.Errorf("only %d queries had any record", answered)
	}
}

func TestPartitionsAndLanesReachThePorts(t *testing.T) {
	s := newSite(t, "leafspine:2,2,2,1")
	file := writeFile(t, "partitions.conf", "blue=0x10, indx0 : node00001=full, node00002;\n")
	h := s.StartHeddle(t, "--partitions", file, "--sl-to-vl", "0,1,2,3,0,1,2,3,0,1,2,3,0,1,2,15", "--vl-arbitration-low", "0:64,1:32")
	h.AwaitUp(t)
	// From the SM: its leaf is 0,1, where node00001 is on port 2.
	requireShows := func(want string, args ...string) {
		t.Helper()
		if out := s.Run(t, "smpquery", append([]string{"-D"}, args...)...); !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("smpquery %v does not show %s:\n%s", args, want, out)
		}
	}
	requireShows(`0: 0x8010 0x7fff 0x0000`, "pkeys", "0,1,2")
	requireShows(`0: 0x8010 0x7fff 0x0000`, "pkeys", "0,1", "2")
	requireShows(`in  1, out  3: \| 0\| 1\| 2\| 3\| 0\|.*\|15\|`, "sl2vl", "0,1", "3")
	requireShows(`WEIGHT: \|0x40\|0x20\|0x0 `, "vlarb", "0,1", "3")

	reload := func(text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		h.HangUp()
	}
	reload("blue=0x10 : node00001=fuul;\n")
	h.AwaitStatus(t, "the typo to be named", func(s peers.Status) bool {
		return len(s.Problems) == 1 && strings.Contains(s.Problems[0].Message, "partitions.conf:1")
	})
	requireShows(`0: 0x8010 0x7fff 0x0000`, "pkeys", "0,1,2")
	reload("red=0x20 : node00001;\n")
	h.AwaitStatus(t, "the new file", func(s peers.Status) bool { return len(s.Problems) == 0 })
	requireShows(`0: 0x7fff 0x0020 0x0000`, "pkeys", "0,1,2")
}
