package files_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const (
	ibrouteFooter = "5 valid lids dumped \n"
	ibroute       = `Unicast lids [0x0-0xa] of switch Lid 1 guid 0x0000000000000100 (MF0;leaf "A":QM9700/U1):
  Lid  Out   Destination
       Port     Info ` + `
0x0001 000 : (Switch portguid 0x0000000000000100: 'MF0;leaf "A":QM9700/U1')
0x0003 065 : (Channel Adapter portguid 0x0000000000000b00: 'store GUID=0xb00')
0x0005 004 : (unknown node and type)
0x0008 001 : (Channel Adapter portguid 0x0000000000000a02: 'head (rack #1) mlx5_0')
0x0009 001 : (path #2 out of 2: portguid 0x0000000000000a02)
` + ibrouteFooter
	iberror = "/usr/sbin/ibroute: iberror: failed: dump tables: linear forwarding table get failed\n"
)

func readTables(t *testing.T, text string) files.Dump {
	t.Helper()
	dump, err := files.ReadTables("f", strings.NewReader(text))
	must(t, err)
	return dump
}

func TestReadTables(t *testing.T) {
	forms := asSaved(t, ibroute)
	forms["an error for a last line"] = strings.Replace(ibroute, ibrouteFooter, iberror, 1)
	forms["dump_fts"] = "$ dump_fts\n" + strings.Replace(ibroute, "Lid 1 guid", "DR path slid 0; dlid 0; 0,2 guid", 1) +
		"Multicast mlids [0xc000-0xc3ff] of switch Lid 1 guid 0x0000000000000100 (leaf):\n0xc000      x x\n1 valid mlids dumped\n"
	forms["all LIDs"] = strings.Replace(ibroute, "0x0003", "0x0002 255 : (illegal port)\n0x0003", 1)
	forms["OpenSM"] = strings.NewReplacer("0x0-0xa", "0-10", " : (", " # ", "5 valid", "10").Replace(ibroute)
	for name, text := range forms {
		dump := readTables(t, text)
		same(t, name, maps.Collect(dump.Tables[0x100].Entries()), map[fabric.LID]uint8{1: 0, 3: 65, 5: 4, 8: 1, 9: 1})
		same(t, name, dump.LIDs, map[fabric.GUID]fabric.LID{0x100: 1, 0xb00: 3, 0xa02: 8})
		same(t, name, dump.LMCs, map[fabric.GUID]uint8{0xa02: 1})
	}
}

func TestReadTablesWithNoClosingLines(t *testing.T) {
	short := strings.Replace(ibroute, ibrouteFooter, "", 1)
	for name, text := range map[string]string{
		"up to its top":   strings.Replace(short, "0xa]", "0x9]", 1),
		"like the others": strings.Replace(short, "0100 (", "0200 (", 1) + short,
	} {
		same(t, name, maps.Collect(readTables(t, text).Tables[0x100].Entries()), map[fabric.LID]uint8{1: 0, 3: 65, 5: 4, 8: 1, 9: 1})
	}
}

func TestWriteTable(t *testing.T) {
	topology := read(t, site)
	var text strings.Builder
	must(t, files.WriteTable(&text, topology, topology.Node(0x100), readTables(t, ibroute).Tables[0x100]))
	same(t, "the table", text.String(), ibroute)
}

func TestBadTables(t *testing.T) {
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(ibroute) }
	for text, want := range map[string]string{
		site:              `^f: no unicast forwarding table`,
		ibroute + ibroute: `^f:10: .*already has a table, on line 1`,
		edit(ibrouteFooter, "", "0100 (", "0200 (") + ibroute: `^f:9: .*stops at LID 9 of 10`,
		edit(ibrouteFooter, iberror, "0xa]", "0x90]"):         `^f:9: .*truncated`,
		edit("0x0-", "0x3-"):                                  `^f:1: .*without a range`,
		edit("0xa]", "0xc000]"):                               `^f:1: .*last unicast LID`,
		edit("0x0009", "0x000b"):                              `^f:8: .*above the top`,
		edit("0x0005", "0x0003"):                              `^f:6: .*both port 65 and port 4`,
		edit("065", "256"):                                    `^f:5: .*not a LID and a port`,
		"0x0001 001\n":                                        `^f:1: an entry comes outside any table`,
	} {
		_, err := files.ReadTables("f", strings.NewReader(text))
		wantError(t, err, want)
	}
	for length := range len(ibroute) - len("d \n") {
		if _, err := files.ReadTables("f", strings.NewReader(ibroute[:length])); err == nil {
			t.Errorf("accepted a dump that ends in %q", ibroute[max(0, length-30):length])
		}
	}
}

func TestReadGUIDs(t *testing.T) {
	const list = "# roots\n0x2c90300100000\tspine 1\n0002C903001000A0, 0X10 # two\n0002:c903:0010:0000\n"
	for name, text := range asSaved(t, list) {
		guids, err := files.ReadGUIDs("f", strings.NewReader(text))
		must(t, err)
		same(t, name, guids, []fabric.GUID{0x2c90300100000, 0x2c903001000a0, 0x10})
	}
	for text, want := range map[string]string{
		"# none\n":    `^f: no GUID`,
		"0x1\n0x2g\n": `^f:2: "0x2g" is not a GUID`,
		"1234\n":      `^f:1: .*decimal or hexadecimal`,
	} {
		_, err := files.ReadGUIDs("f", strings.NewReader(text))
		wantError(t, err, want)
	}
}

func FuzzReadTablesAndGUIDs(f *testing.F) {
	f.Add(ibroute)
	f.Add("0x10 spine\n")
	f.Fuzz(func(t *testing.T, text string) {
		dump, err := files.ReadTables("f", strings.NewReader(text))
		if len(dump.Tables) == 0 {
			wantError(t, err, `^f(:\d+)?: [^\n\x1b]+$`)
		}
		if guids, err := files.ReadGUIDs("f", strings.NewReader(text)); len(guids) == 0 {
			wantError(t, err, `^f(:\d+)?: [^\n\x1b]+$`)
		}
	})
}
