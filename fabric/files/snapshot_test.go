package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const snapshot = `<?xml version="1.0" encoding="utf-8" ?>
<Snapshot stats="0">
<Nodes>
  <Node id="0x11"><NodeDesc>a &amp; b hfi1_0</NodeDesc><NodeGUID>0x11</NodeGUID><NodeType_Int>1</NodeType_Int><NumPorts>1</NumPorts>
    <PortInfo><PortNum>1</PortNum><GUID>0x11</GUID><LID>0x00000004</LID><LMC>1</LMC></PortInfo></Node>
  <Node id="0x22"><NodeDesc>edge</NodeDesc><NodeGUID>0x22</NodeGUID><NodeType_Int>2</NodeType_Int><NumPorts>48</NumPorts>
    <PortInfo><PortNum>0</PortNum><GUID>0x22</GUID><LID>0x00000002</LID></PortInfo>
    <PortInfo><PortNum>47</PortNum><LID>0xffffffff</LID></PortInfo>
    <SwitchInfo><LinearFDBCap>49152</LinearFDBCap><U2>0x8</U2></SwitchInfo></Node>
</Nodes>
<SMs><SM><Link>not one</Link></SM></SMs>
<Links>
  <Link><From><NodeGUID>0x11</NodeGUID><PortNum>1</PortNum></From><To><NodeGUID>0x22</NodeGUID><PortNum>47</PortNum></To></Link>
</Links>
</Snapshot>
`

func TestReadOmniPathSnapshot(t *testing.T) {
	for _, text := range []string{snapshot, "\uFEFF" + strings.ReplaceAll(snapshot, "\n", "\r\n"), "$ opareport -o snapshot\nGetting All Node Records...\n" + snapshot} {
		topology, err := files.ReadOmniPathSnapshot("s.xml", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		host, edge := topology.Node(0x11), topology.Node(0x22)
		if p := host.Ports[1]; host.Description != "a & b hfi1_0" || p.LID != 4 || p.LMC != 1 || p.Peer != edge.PortID(47) || topology.Origin() != host.PortID(1) {
			t.Errorf("the host is %+v", host)
		}
		if len(edge.Ports) != 49 || edge.Type != fabric.Switch || !edge.EnhancedPort0 || edge.Ports[0].LID != 2 || edge.Ports[47].LID != 0 {
			t.Errorf("the switch is %+v", edge)
		}
	}
}

func TestReadOmniPathSnapshotNamesTheFault(t *testing.T) {
	for want, text := range map[string]string{
		"s.xml:13: unexpected EOF":                     strings.Split(snapshot, "<To>")[0],
		"s.xml:13: a link ends at port 49":             strings.Replace(snapshot, "47</PortNum></To>", "49</PortNum></To>", 1),
		"s.xml:9: NodeGUID 0x0000000000000011 is zero": strings.Replace(snapshot, "0x22</NodeGUID>", "0x11</NodeGUID>", 1),
		`s.xml:6: "many" is not a number`:              strings.Replace(snapshot, ">48<", ">many<", 1),
		"has LID 0x10000":                              strings.Replace(snapshot, "0x00000004", "0x10000", 1),
		"want the XML that `opareport":                 "Switch 36 \"S-0002c90300100000\"\n",
	} {
		if _, err := files.ReadOmniPathSnapshot("s.xml", strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReadOmniPathSnapshot(f *testing.F) {
	f.Add(snapshot)
	f.Fuzz(func(t *testing.T, text string) {
		topology, err := files.ReadOmniPathSnapshot("s.xml", strings.NewReader(text))
		if (topology == nil) == (err == nil) {
			t.Errorf("got %v and %v", topology, err)
		}
	})
}
