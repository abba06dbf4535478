package mad_test

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// What ibsim 0.10 answered on a fabric that OpenSM had configured with LMC 2.
const (
	capturedHeader = "0181018180000002 0001000000000000 0015000000000001 0000000000000000 ffffffff"
	capturedNode   = "01010101 0002c90300100000 0002c90300100000 0002c90300100001 0040 1017 000000a1 010002c9"
	capturedSwitch = "c000 0000 0400 000d 000000 90 0000 0040 30"
	capturedPort   = "0000000000000000 fe80000000000000 0008 0004 0050c048 0000 0ff9 01031f02 74520247 40400008 0804e040" +
		"000000000000 201f 0000000000000000 0030 2703"
)

func capture(t *testing.T, text string, into []byte) {
	t.Helper()
	if _, err := hex.Decode(into, []byte(strings.ReplaceAll(text, " ", ""))); err != nil {
		t.Fatal(err)
	}
}

func TestCapturedAttributes(t *testing.T) {
	for _, c := range []struct {
		bytes   string
		decode  func(*mad.Data) fields
		printed string
	}{
		{capturedNode, nodeInfoFields, `NodeType:Channel Adapter|NumPorts:1|SystemGuid:0x0002c90300100000|Guid:0x0002c90300100000|
			PortGuid:0x0002c90300100001|PartCap:64|DevId:0x1017|LocalPort:1|VendorId:0x0002c9`},
		{capturedSwitch, switchInfoFields, `LinearFdbCap:49152|McastFdbCap:1024|LinearFdbTop:13|LifeTime:18|StateChange:0|
			PartEnforceCap:64|InboundPartEnf:0|OutboundPartEnf:0|EnhancedPort0:0|MulticastFDBTop:0`},
		{capturedPort, portInfoFields, `GidPrefix:0xfe80000000000000|Lid:8|SMLid:4|CapMask:0x50c048|MkeyLeasePeriod:4089|LocalPort:1|
			ProtectBits:0|LMC:2|LinkWidthActive:4X|LinkState:Active|PhysLinkState:LinkUp|LinkSpeedActive:10.0 Gbps|
			LinkSpeedExtActive:25.78125 Gbps|NeighborMTU:2048|MtuCap:2048|SMSL:0|VLCap:VL0-7|OperVLs:VL0-7|VLHighLimit:0|
			VLArbHighCap:8|VLArbLowCap:8|VLStallCount:7|HoqLife:0|PartEnforceInb:0|PartEnforceOutb:0|MkeyViolations:0|
			PkeyViolations:0|GuidCap:32|SubnetTimeout:31|LocalPhysErr:0|OverrunErr:0|CapabilityMask2:0x0030`},
	} {
		var d mad.Data
		capture(t, c.bytes, d[:])
		c.decode(&d).compare(t, "\n"+strings.NewReplacer("|", "\n", "\t", "").Replace(c.printed))
	}
}

func TestHeaderMatchesACapturedReply(t *testing.T) {
	var want, m mad.MAD
	capture(t, capturedHeader, want[:])
	want[129], want[130] = 1, 2

	m.Reset(mad.ClassDirectedRoute)
	m.Ask(mad.Get, mad.AttrPortInfo, 1)
	m.SetPath(mad.Path("").Extend(1).Extend(2))
	m.SetTID(1 << 48)
	m.Answer(0)
	if m != want {
		t.Errorf("built\n%x, want\n%x", m, want)
	}
	if !want.Returning() || want.Status() != 0 || want.HopCount() != 2 || want.AttributeName() != "PortInfo" {
		t.Errorf("misread %x", want[:mad.HeaderSize])
	}
}

func TestUnchangedRequestsNothing(t *testing.T) {
	var all, want mad.PortInfo
	copy(all[:], bytes.Repeat([]byte{0xFF}, len(all)))
	want = all
	want[29], want[32], want[33], want[35], want[51], want[56], want[63] = 0, 0xF0, 0, 0xF0, 0x7F, 0xF8, 0xE0
	if got := all.Unchanged(); got != want {
		t.Errorf("got\n%x, want\n%x", got, want)
	}
}

// TestSettersKeepToTheirFields writes each field of a dirty buffer, and reads all of them.
func TestSettersKeepToTheirFields(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, view := range []any{new(mad.PortInfo), new(mad.SwitchInfo), new(mad.NodeInfo), new(mad.SMInfo)} {
		v := reflect.ValueOf(view)
		var names []string
		for method := range v.Type().Methods() {
			if v.MethodByName("Set" + method.Name).IsValid() {
				names = append(names, method.Name)
			}
		}
		read := func() map[string]any {
			values := map[string]any{}
			for _, name := range names {
				values[name] = v.MethodByName(name).Call(nil)[0].Interface()
			}
			return values
		}
		dirty := func() {
			for i := range v.Elem().Len() {
				v.Elem().Index(i).SetUint(uint64(random.UintN(256)))
			}
		}
		for range 8 {
			for _, name := range names {
				dirty()
				value := read()[name] // one that fits
				dirty()
				want := read()
				want[name] = value
				v.MethodByName("Set" + name).Call([]reflect.Value{reflect.ValueOf(value)})
				if got := read(); !reflect.DeepEqual(got, want) {
					t.Fatalf("%T.Set%s(%v) gave\n%v, want\n%v", view, name, value, got, want)
				}
			}
		}
	}
}

func TestDescriptionsAreValidText(t *testing.T) {
	for raw, want := range map[string]string{"node1\x00junk": "node1", "a\xffb": "a\uFFFDb", strings.Repeat("x", 70): strings.Repeat("x", 64)} {
		var d mad.NodeDescription
		d.SetText(raw)
		if d.Text() != want {
			t.Errorf("%q reads as %q, want %q", raw, d.Text(), want)
		}
	}
}
