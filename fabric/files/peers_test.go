package files_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/test/peers"
)

func records(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSpace(undated(text)), "\n\n"))
}

func TestAgainstTheStockTools(t *testing.T) {
	shape, err := sim.Shape("leafspine:2,2,2,2")
	must(t, err)
	ibsim := peers.StartIBSim(t, shape)
	opensm := ibsim.StartOpenSM(t, "--lmc", "1", "-D", "0x43") // 0x40 has it dump its tables
	opensm.AwaitUp(t)

	printed := ibsim.Run(t, "ibnetdiscover")
	topology := read(t, printed)
	same(t, "ibnetdiscover", records(write(t, topology)), records(printed))
	same(t, "origin", topology.Origin(), shape.Origin())
	for _, form := range []string{"--full", "--grouping"} {
		same(t, form, records(write(t, read(t, ibsim.Run(t, "ibnetdiscover", form)))), records(printed))
	}
	same(t, "cables", maps.Collect(topology.Cables()), maps.Collect(shape.Cables()))
	same(t, "cables in ibnetdiscover -p", len(maps.Collect(read(t, ibsim.Run(t, "ibnetdiscover", "-p")).Cables())), 12)

	own, err := os.ReadFile(filepath.Join(opensm.Directory, "opensm-lfts.dump"))
	must(t, err)
	for _, dump := range []files.Dump{readTables(t, string(own)), readTables(t, ibsim.Run(t, "dump_fts"))} {
		for sw := range topology.Switches() {
			var text strings.Builder
			must(t, files.WriteTable(&text, topology, sw, dump.Tables[sw.GUID]))
			same(t, "ibroute", text.String(), ibsim.Run(t, "ibroute", fmt.Sprint(sw.Ports[0].LID)))
		}
		for e := range topology.Endpoints() {
			same(t, "LID and LMC", []any{dump.LIDs[e.Port().GUID], dump.LMCs[e.Port().GUID]}, []any{e.LID, e.Port().LMC})
		}
	}
}

func TestIbsimLoadsAnyDescription(t *testing.T) {
	shape, err := sim.Shape("leafspine:2,2,2,1")
	must(t, err)
	names := []string{`say "hi" lid 99999`, "row=99 bus=9", "=44", "a # b \\n (c)", "two\nlines\x1b[2J", "", "nœud", strings.Repeat("long", 80)}
	for i, n := range shape.Nodes() {
		n.Description = names[i] // before anything has indexed the topology
	}
	found := read(t, peers.StartIBSim(t, shape).Run(t, "ibnetdiscover"))
	same(t, "cables", maps.Collect(found.Cables()), maps.Collect(shape.Cables()))
	for i, n := range read(t, write(t, shape)).Nodes()[1:7] {
		same(t, "round trip", n.Description, strings.NewReplacer("\n", " ", "\x1b", " ").Replace(names[i+1]))
	}
}
