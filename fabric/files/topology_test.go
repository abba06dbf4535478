package files_test

import (
	_ "embed"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

//go:embed testdata/site.ibnetdiscover
var site string

const portRows = `DR path slid 0; dlid 0; 0 -> new Channel Adapter {0000000000000a00} portnum 1 lid 0-0 ""
SW     1  3 0x0000000000000100 4x SDR                                    'it's a leaf'
SW     1  2 0x0000000000000100 4x QDR - CA     7  2 0x0000000000000a02 ( 'it's a leaf' - 'head (1) - HCA' )
CA     7  2 0x0000000000000a02 4x QDR - SW     1  2 0x0000000000000100 ( 'head (1) - HCA' - 'it's a leaf' )
`

const handWritten = `# two hosts
Switch 8 "edge"
[1] "one"[1] w=1 s=7
[2] "two"

Hca 2 "one"
[1] "edge"[1]

Hca 1 "two"
[1] "edge" [2]
`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got error %v, want %s", err, pattern)
	}
}

func read(t *testing.T, text string) *fabric.Topology {
	t.Helper()
	topology, err := files.ReadTopology("f", strings.NewReader(text))
	must(t, err)
	return topology
}

func write(t *testing.T, topology *fabric.Topology) string {
	t.Helper()
	var text strings.Builder
	must(t, files.WriteTopology(&text, topology))
	return text.String()
}

func undated(text string) string {
	return regexp.MustCompile(`generated on .*`).ReplaceAllString(text, "")
}

// asSaved returns text in the forms that people save or paste it.
func asSaved(t *testing.T, text string) map[string]string {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	return map[string]string{
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16":          wide,
		"spaces":          strings.ReplaceAll(text, "\t", " \u00a0 "),
		"blank, indented": strings.ReplaceAll(text, "\n", "\n\n  "),
		"no last newline": strings.TrimSpace(text),
		"colours":         strings.ReplaceAll(text, "0x", "\x1b[01;31m0x\x1b[m"),
	}
}

func TestReadIbnetdiscover(t *testing.T) {
	topology := read(t, site)
	same(t, "origin", topology.Origin(), fabric.PortID{Node: 0xa00, Number: 2})
	same(t, "head", topology.Node(0xa00), &fabric.Node{
		GUID: 0xa00, System: 0xa00, Type: fabric.Adapter, Description: "head (rack #1) mlx5_0", VendorID: 0x2c9, DeviceID: 0x1017,
		Ports: []fabric.Port{2: {Peer: fabric.PortID{Node: 0x100, Number: 1}, GUID: 0xa02, LID: 8, LMC: 1, State: fabric.Active, Speed: fabric.HDR, Width: 2}},
	})
	same(t, "the leaf's name", topology.Node(0x100).Description, `MF0;leaf "A":QM9700/U1`)
	same(t, "written again", undated(write(t, topology)), undated(site))
}

func TestTopologyQuirks(t *testing.T) {
	forms := asSaved(t, site)
	forms["prompt and warnings"] = "[root@head ~]# ibnetdiscover\n" + strings.Replace(site, "[2]\t", "ibwarn: [77] mad_rpc: failed\n[2]\t", 1) + "[root@head ~]# "
	forms["tabs lost"] = strings.ReplaceAll(site, "\t", "")
	forms["quoted in a reply"] = "> " + strings.ReplaceAll(site, "\n", "\n> ")
	forms["suffixes"] = strings.ReplaceAll(site, "4xNDR", "4xNDR s=4 w=2")
	forms["empty LID"] = strings.Replace(site, "# lid 0 lmc", "# lid  lmc", 1)
	forms["LID 65535"] = strings.ReplaceAll(site, "lid 0 ", "lid 65535 ")
	forms["letter case"] = strings.NewReplacer("Switch", "SWITCH", "HDR", "hdr", `"H-0000000000000a00"[`, `"h-0000000000000A00"[`).Replace(site)
	forms["chassis ports"] = strings.ReplaceAll(site, "[65]", "[65][ext 3]")
	forms["ibdiagnet"] = strings.NewReplacer("switchguid=0x100(100)", "switchguid=0x1ff(1ff)", "[1]\t", "[1](1)\t", "[3]\t", "[3](3)\t").Replace(site)
	for name, text := range forms {
		same(t, name, read(t, text).Nodes(), read(t, site).Nodes())
	}
}

func TestReadPortRows(t *testing.T) {
	cabled := fabric.Port{State: fabric.Active, Speed: fabric.QDR, Width: 4}
	up, down := cabled, cabled
	up.Peer, up.GUID, up.LID, down.Peer = fabric.PortID{Node: 0x100, Number: 2}, 0xa02, 7, fabric.PortID{Node: 0xa02, Number: 2}
	want := []*fabric.Node{
		{GUID: 0x100, Type: fabric.Switch, Description: "it's a leaf", Ports: []fabric.Port{{GUID: 0x100, LID: 1, State: fabric.Active}, {State: fabric.Down}, down, {State: fabric.Down}}},
		{GUID: 0xa02, Type: fabric.Adapter, Description: "head (1) - HCA", Ports: []fabric.Port{2: up}},
	}
	for name, text := range asSaved(t, portRows) {
		same(t, name, read(t, text).Nodes(), want)
	}
}

func TestReadHandWritten(t *testing.T) {
	topology := read(t, handWritten)
	same(t, "the first host's port", *topology.Port(fabric.PortID{Node: 0x100000, Number: 1}), fabric.Port{
		Peer: fabric.PortID{Node: 0x200000, Number: 1}, GUID: 0x100001, State: fabric.Active, Speed: fabric.QDR, Width: 1,
	})
	same(t, "the second host", topology.Node(0x100003).Description, "two")
	same(t, "round trip", read(t, write(t, topology)).Nodes(), topology.Nodes())
}

func TestIncludes(t *testing.T) {
	dir := t.TempDir()
	load := func(included string) (*fabric.Topology, error) {
		must(t, os.WriteFile(filepath.Join(dir, "rack"), []byte(included), 0o600))
		return files.ReadLocalTopology(filepath.Join(dir, "hall"), strings.NewReader("module=\"a\"\ninclude \"rack\"\nmodule=\"b\"\ninclude \"rack\"\n"))
	}
	topology, err := load(handWritten)
	must(t, err)
	same(t, "the second rack's switch", topology.Node(0x200001).Description, "b#edge")
	_, err = load("include \"rack\"\n")
	wantError(t, err, `hall:2: .*rack:1: .*include itself`)
	_, err = load("Hca 1 \"one\"\n[1] \"edge\"[1]\n")
	wantError(t, err, `rack:2: .*"a#edge", which is never defined`)
}

func TestBadTopologies(t *testing.T) {
	noRouter, _, _ := strings.Cut(site, "rtguid")
	_, noTop, _ := strings.Cut(site, "mlx5_0\"\n")
	edit := func(from, to string) string { return strings.Replace(site, from, to, 1) }
	for text, want := range map[string]string{
		"":                           `^f: no switch or adapter`,
		"name,lid\nnode1,4\n":        `^f: no switch or adapter`,
		strings.Repeat("\x00", 5000): `^f:1: the line is longer`,
		noRouter:                     `^f:21: .*R-0000000000000c00.* never defined`,
		site[:strings.LastIndex(site, "[1](c01)")]: `^f:21: .*lists no such cable`,
		noTop:                             `^f:1: a cable comes before any node`,
		site + site:                       `^f:44: .*already defined on line 10`,
		edit(`100"[3]`, `100"[4]`):        `^f:19: .*line 21 cables that elsewhere`,
		edit("[3]\t\"", "[2]\t\""):        `^f:20: .*already listed on line 19`,
		edit("[65]\t\"", "[66]\t\""):      `^f:22: .*has no port 66`,
		edit("Switch\t65", "Switch\t255"): `^f:17: the number of ports is 255`,
		edit("lmc 1", "lmc 8"):            `^f:11: lmc is 8`,
		edit("caguid=0xb00", "caguid=zz"): `^f:26: caguid needs`,
		portRows[:len(portRows)-9]:        `^f:4: .*not a whole line`,
		"include \"other\"\n":             `^f:1: .*not supported`,
	} {
		_, err := files.ReadTopology("f", strings.NewReader(text))
		wantError(t, err, want)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	r := strings.Split(site, "\n\n")
	text := strings.Join([]string{r[0], r[2], r[4], r[3], r[1]}, "\n\n") // the origin last, as ibnetdiscover has it
	for length := range len(text) {
		if _, err := files.ReadTopology("f", strings.NewReader(text[:length])); err == nil {
			t.Errorf("accepted a file that ends in %q", text[max(0, length-30):length])
		}
	}
}

func FuzzReadTopology(f *testing.F) {
	f.Add(site)
	f.Add(portRows)
	f.Add(handWritten)
	f.Add("extspeed=3\nmodule=\"m\"\nhcaguids+8\nSwitch4\"s\"\n@[1]\"up\"\n\nCa2\"h\"\n[1]\"@up\"w=3\n\ndo Link \"s\"[2] \"h\"[2]\ndo Baselid \"s\"[0] 4\n")
	f.Fuzz(func(t *testing.T, text string) {
		topology, err := files.ReadTopology("f", strings.NewReader(text))
		if err != nil {
			wantError(t, err, `^f(:\d+)?: [^\n\x1b]+$`)
			return
		}
		if topology.Summary().Cables == 0 {
			return // as the output of ibnetdiscover, it would pass for truncated
		}
		once := write(t, topology)
		same(t, "written twice", undated(write(t, read(t, once))), undated(once))
	})
}
