package system

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/test/peers"
)

// netlist makes up a chain of modules, each an included switch with two hosts, in every spelling that ibsim takes.
func netlist(t *testing.T, random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	gap := func() string { return pick("", " ", "\t") }
	options := func() string { return pick("", "", " w=3", " w=31 s=7", "\ts=3,e=1", " e=7 # far", " spare words") }
	var text strings.Builder
	for module := range 2 + random.IntN(3) {
		rack := fmt.Sprintf("Switch%s%s%s\"edge\"%s\n", gap(), pick("8", "0x10", " ports=12"), gap(),
			pick("", " # top of rack", fmt.Sprintf(` # "named" enhanced port 0 lid %d lmc 0`, 100+module), fmt.Sprintf("#plain lid %d", 100+module)))
		rack += fmt.Sprintf("[1]%s\"one\"%s%s\n# a remark\n@[3]%s\"next\"%s\n", gap(), pick("", "[1]"), options(), gap(), options())
		if module > 0 {
			rack += fmt.Sprintf("[4] to \"m%d@next\"%s\n", module-1, options())
		}
		rack += fmt.Sprintf("\n%s%s2%s\"one\"\n[1]%s\"edge\"[1]%s\n\nHca 2 \"two\"\n\n", pick("Hca", "Ca "), gap(), gap(), gap(), options())
		rack += "do Link \"edge\"[2] \"two\"[2]\n" + pick("", fmt.Sprintf("do Baselid \"one\"[1] %d 1\n", 2+2*module),
			fmt.Sprintf("do Guid \"one\"[1] %#x\n", 0x7000+module), fmt.Sprintf("do Guid %q %#x\n", pick("two", "edge"), 0x8000+16*module))
		for range random.IntN(4) {
			fmt.Fprintln(&text, pick("width=11", "width = 0x12", "speed=7", "extspeed=3", "devid=0x1017", "vendid=713", "sysimgguid=0x77",
				fmt.Sprint("hcaguids=", 1000*(module+1)), fmt.Sprintf("switchguids+%#x", 16*(module+1))))
		}
		fmt.Fprintf(&text, "module=\"m%d\"\ninclude %q\n", module, writeFile(t, "rack", rack))
	}
	return text.String()
}

// facts returns the lines of ibnetdiscover's output in an order that does not depend on where it started.
func facts(output string) []string {
	var records []string
	for record := range strings.SplitSeq(regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(output, ""), "\n\n") {
		if words := strings.Fields(record); len(words) > 0 {
			records = append(records, strings.Join(words, " "))
		}
	}
	slices.Sort(records)
	return records
}

func compareWithIBSim(t *testing.T, path string) {
	t.Parallel()
	theirs := peers.LoadIBSim(t, path).Run(t, "ibnetdiscover")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	topology, err := files.ReadLocalTopology(path, strings.NewReader(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	var ours strings.Builder
	if err := files.WriteTopology(&ours, topology); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(facts(theirs), facts(ours.String())); diff != "" {
		t.Errorf("%s\n(-ibsim +Heddle):\n%s", text, diff)
	}
}

func TestNetlistsLoadAsInIBSim(t *testing.T) {
	// A slim image has the package without its documents.
	examples, _ := filepath.Glob("/usr/share/doc/ibsim-utils/net-examples/net*")
	for _, path := range examples {
		t.Run(filepath.Base(path), func(t *testing.T) { compareWithIBSim(t, path) })
	}
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			compareWithIBSim(t, writeFile(t, "netlist", netlist(t, rand.New(rand.NewPCG(seed, 0)))))
		})
	}
}
