package mad_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
	"github.com/heddle-sm/heddle/test/peers"
)

// fields holds an attribute's values under the names that smpquery prints. A
// string need only start what it prints.
type fields map[string]any

func nodeInfoFields(d *mad.Data) fields {
	n := (*mad.NodeInfo)(d)
	return fields{
		"NodeType": []string{"", "Channel Adapter", "Switch"}[n.NodeType()], "NumPorts": n.NumPorts(),
		"SystemGuid": n.SystemImageGUID(), "Guid": n.NodeGUID(), "PortGuid": n.PortGUID(), "PartCap": n.PartitionCap(),
		"DevId": n.DeviceID(), "LocalPort": n.LocalPortNum(), "VendorId": n.VendorID(),
	}
}

func switchInfoFields(d *mad.Data) fields {
	s := (*mad.SwitchInfo)(d)
	return fields{
		"LinearFdbCap": s.LinearFDBCap(), "McastFdbCap": s.MulticastFDBCap(), "LinearFdbTop": s.LinearFDBTop(),
		"LifeTime": s.LifeTimeValue(), "StateChange": s.PortStateChange(), "PartEnforceCap": s.PartitionEnforcementCap(),
		"InboundPartEnf": s.InboundEnforcementCap(), "OutboundPartEnf": s.OutboundEnforcementCap(),
		"EnhancedPort0": s.EnhancedPort0(), "MulticastFDBTop": s.MulticastFDBTop(),
	}
}

func portInfoFields(d *mad.Data) fields {
	p := (*mad.PortInfo)(d)
	vls := func(code uint8) string { return "VL0-" + strconv.Itoa(int(mad.DataVLs(code))-1) }
	return fields{
		"GidPrefix": p.GIDPrefix(), "Lid": p.LID(), "SMLid": p.MasterSMLID(), "CapMask": p.CapabilityMask(),
		"MkeyLeasePeriod": p.MKeyLeasePeriod(), "LocalPort": p.LocalPortNum(), "ProtectBits": p.MKeyProtectBits(), "LMC": p.LMC(),
		"LinkWidthActive":    map[uint8]string{1: "1X", 2: "4X"}[p.LinkWidthActive()],
		"LinkState":          []string{"", "Down", "Initialize", "Armed", "Active"}[p.PortState()],
		"PhysLinkState":      map[uint8]string{mad.PhysPolling: "Polling", mad.PhysLinkUp: "LinkUp"}[p.PortPhysicalState()],
		"LinkSpeedActive":    map[uint8]string{1: "2.5", 2: "5.0", 4: "10.0"}[p.LinkSpeedActive()],
		"LinkSpeedExtActive": map[uint8]string{1: "14.0625", 2: "25.78125"}[p.LinkSpeedExtActive()],
		"NeighborMTU":        mad.MTUBytes(p.NeighborMTU()), "MtuCap": mad.MTUBytes(p.MTUCap()), "SMSL": p.MasterSMSL(),
		"VLCap": vls(p.VLCap()), "OperVLs": vls(p.OperationalVLs()), "VLHighLimit": p.VLHighLimit(),
		"VLArbHighCap": p.VLArbitrationHighCap(), "VLArbLowCap": p.VLArbitrationLowCap(),
		"VLStallCount": p.VLStallCount(), "HoqLife": p.HOQLife(), "PartEnforceInb": p.PartitionEnforcementInbound(),
		"PartEnforceOutb": p.PartitionEnforcementOutbound(), "MkeyViolations": p.MKeyViolations(),
		"PkeyViolations": p.PKeyViolations(), "GuidCap": p.GUIDCap(), "SubnetTimeout": p.SubnetTimeOut(),
		"LocalPhysErr": p.LocalPhyErrors(), "OverrunErr": p.OverrunErrors(), "CapabilityMask2": p.CapabilityMask2(),
	}
}

func (f fields) compare(t *testing.T, printed string) {
	t.Helper()
	for name, value := range f {
		_, rest, found := strings.Cut(printed, "\n"+name+":")
		text, _, _ := strings.Cut(strings.TrimLeft(rest, "."), "\n")
		if !found || !agrees(value, text) {
			t.Errorf("%s is %v, and smpquery prints %q", name, value, text)
		}
	}
}

func agrees(value any, text string) bool {
	number, err := strconv.ParseUint(text, 0, 64)
	switch v := value.(type) {
	case string:
		return v != "" && strings.HasPrefix(text, v)
	case bool:
		return err == nil && v == (number == 1)
	}
	return err == nil && reflect.ValueOf(value).Uint() == number
}

// TestAgainstSmpquery reads a fabric that OpenSM has configured, so that few fields are zero.
func TestAgainstSmpquery(t *testing.T) {
	topology, err := sim.Shape("leafspine:1,1,2,1")
	if err != nil {
		t.Fatal(err)
	}
	s := peers.StartIBSim(t, topology)
	s.StartOpenSM(t, "--lmc", "2").AwaitUp(t)
	port, err := ibsim.Open(s.Socket, "")
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()

	for _, c := range []struct {
		query     string
		attribute mad.Attribute
		path      mad.Path
		port      uint32
		decode    func(*mad.Data) fields
	}{
		{"nodeinfo", mad.AttrNodeInfo, "\x01", 0, nodeInfoFields},
		{"nodeinfo", mad.AttrNodeInfo, "\x01\x02", 0, nodeInfoFields},
		{"switchinfo", mad.AttrSwitchInfo, "\x01\x03", 0, switchInfoFields},
		{"portinfo", mad.AttrPortInfo, "\x01\x02", 1, portInfoFields},
		{"portinfo", mad.AttrPortInfo, "\x01", 3, portInfoFields},
	} {
		t.Run(c.query+" "+c.path.String(), func(t *testing.T) {
			var m mad.MAD
			m.Reset(mad.ClassDirectedRoute)
			m.Ask(mad.Get, c.attribute, c.port)
			m.SetPath(c.path)
			p := transport.Packet{Address: transport.Address{LID: transport.PermissiveLID}, MAD: m[:], Timeout: time.Second}
			if err := port.Send(&p); err != nil {
				t.Fatal(err)
			}
			if err := port.Receive(&p); err != nil || p.Lost {
				t.Fatalf("no reply: %v", err)
			}
			c.decode((*mad.MAD)(p.MAD).Data()).compare(t, s.Run(t, "smpquery", "--extended", "-D", c.query, c.path.String(), strconv.Itoa(int(c.port))))
		})
	}
}
