package files_test

import (
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

func TestNodeNames(t *testing.T) {
	names, err := files.ReadNodeNames("map", strings.NewReader("\uFEFF[root@sm ~]# cat map\r\n# leaves\r\n0x0000000000000010 \"leaf #1\" # top\r\n\r\n"+
		"0X20\tleaf 2 # unquoted\r\n0x10 \"again\"\r\n0002c90300000030;“leaf 3”"))
	must(t, err)
	same(t, "names", names, map[fabric.GUID]string{0x10: "leaf #1", 0x20: "leaf 2", 0x0002c90300000030: "leaf 3"})

	for text, want := range map[string]string{
		"0x10 \"a\"\n0x20": "map:2: 0x0000000000000020 has no name", "0x10 \"cut sh": "map:1: the name's quotation mark",
		"0x1g \"a\"": "map:1: \"0x1g\" is not a GUID", "16 \"a\"": "could be decimal", "leaf 0x10": "map:1: no line starts with a GUID",
		"0x10 " + strings.Repeat("x", 257): "the limit is 256",
	} {
		if _, err := files.ReadNodeNames("map", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestLIDs(t *testing.T) {
	lids, err := files.ReadLIDs("g", strings.NewReader("0x0000000000000011 0x0004 0x0005\n\n0x21 10 10\r\n0x11 0x4 0x5"))
	must(t, err)
	same(t, "LIDs", lids, map[fabric.GUID]fabric.LID{0x11: 4, 0x21: 10})

	for text, want := range map[string]string{
		"0x11 0x4": "g:1: \"0x4\" is not a first and a last", "0x11 0x4 0x0": "not a range", "0x11 0xc000 0xc000": "not a range", "0x11 0x10004 0x10004": "not a range",
		"0x11 0x4 0x5\n0x21 0x5 0x5": "g:2: LID 0x0005 belongs to another port on line 1", "0x11 0x4 0x4\n0x11 0x5 0x5": "another LID on line 1",
	} {
		if _, err := files.ReadLIDs("g", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzReadNodeNamesAndLIDs(f *testing.F) {
	f.Add("0x10 \"spine 1\" # top\n0x11 leaf\n")
	f.Add("0x0000000000000011 0x0004 0x0005\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		names, namesErr := files.ReadNodeNames("f", strings.NewReader(text))
		lids, lidsErr := files.ReadLIDs("f", strings.NewReader(text))
		for _, err := range []error{namesErr, lidsErr} {
			if err != nil {
				wantError(t, err, `^f(:\d+)?: [^\n\x1b]+$`)
			}
		}
		if _, named := names[0]; named {
			t.Error("GUID 0 has a name")
		}
		held := map[fabric.LID]bool{}
		for _, lid := range lids {
			if !lid.IsUnicast() || held[lid] {
				t.Errorf("LID %d is not unicast, or is given twice", lid)
			}
			held[lid] = true
		}
	})
}
