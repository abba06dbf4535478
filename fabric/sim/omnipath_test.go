package sim_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// An omniRig sends literal bytes from the first host of one switch with two.
type omniRig struct {
	*testing.T
	*sim.Fabric
	plan *fabric.Topology
	port transport.Transport
}

const (
	omniGet, omniSet = 1, 2
	omniInvalid      = 0x1C
	omniNoReply      = -1
)

// ask sends a directed SMP with the P_Key at an index, and returns the reply's status and data.
func (r *omniRig) ask(keyIndex uint16, path []byte, method, attribute byte, modifier uint32, data []byte) (status int, reply []byte) {
	r.Helper()
	m := append(make([]byte, 176), data...)
	m[0], m[1], m[2], m[3], m[7], m[17] = 0x80, 0x81, 0x80, method, byte(len(path)), attribute
	binary.BigEndian.PutUint32(m[20:], modifier)
	copy(m[32:], bytes.Repeat([]byte{0xFF}, 8))
	copy(m[41:], path)
	before := r.Counts()
	p := transport.Packet{Address: transport.Address{LID: 0xFFFF, PKeyIndex: keyIndex}, MAD: m, Timeout: time.Second}
	if err := r.port.Send(&p); err != nil {
		r.Fatal(err)
	}
	if now := r.Counts(); now.Gets+now.Sets == before.Gets+before.Sets {
		return omniNoReply, nil
	}
	if err := r.port.Receive(&p); err != nil {
		r.Fatal(err)
	}
	return int(p.MAD[5]), p.MAD[176:]
}

func (r *omniRig) set(path []byte, attribute byte, modifier uint32, data []byte) (status int) {
	status, _ = r.ask(2, path, omniSet, attribute, modifier, data)
	return status
}

// tell sets a port's state by PortStateInfo, and returns the status and the state that it then has.
func (r *omniRig) tell(path []byte, modifier uint32, state byte) (status int, now byte) {
	status, reply := r.ask(2, path, omniSet, 0x87, 1<<24|modifier|1, []byte{3: state, 7: 0})
	return status, reply[3] & 0xF
}

func (r *omniRig) giveCredits(path []byte, vls int, each byte) (status int) {
	table := make([]byte, 132)
	for vl := range vls {
		table[4+4*vl] = each
	}
	return r.set(path, 0x8A, 1<<24|1, table)
}

func (r *omniRig) want(what string, got, want int) {
	r.Helper()
	if got != want {
		r.Errorf("%s: got %#x, want %#x", what, got, want)
	}
}

func (r *omniRig) wantViolation(status int, words string) {
	r.Helper()
	if last := r.Counts().LastViolation; status == 0 || !strings.Contains(last, words) {
		r.Errorf("got status %#x and violation %q, want %q", status, last, words)
	}
}

func onOmniRig(t *testing.T, story func(*omniRig)) {
	synctest.Test(t, func(t *testing.T) {
		plan, err := sim.OmniPathShape("leafspine:1,1,2,1")
		if err != nil {
			t.Fatal(err)
		}
		r := &omniRig{T: t, Fabric: sim.NewOmniPath(plan, 1), plan: plan}
		defer r.Close()
		r.port, err = r.Open(fabric.PortID{})
		if err != nil {
			t.Fatal(err)
		}
		story(r)
	})
}

func TestAnOmniPathHostIsArmedAsLinuxDemands(t *testing.T) {
	onOmniRig(t, func(r *omniRig) {
		const started, armed, active = 0x200, 3, 4
		toSwitch := []byte{1}
		step := func(what string, path []byte, modifier uint32, state byte, wantStatus int, wantState byte) {
			r.Helper()
			status, now := r.tell(path, modifier, state)
			r.want(what, status<<8|int(now), wantStatus<<8|int(wantState))
		}
		step("before its configuration has started", nil, 0, armed, omniInvalid, 2)
		step("with no credits", nil, started, armed, 0, 2)
		r.giveCredits(nil, 7, 1)
		step("with a VL that has an MTU and no credits", nil, 0, armed, 0, 2)
		r.giveCredits(nil, 8, 1)
		step("straight to Active", nil, 0, active, omniInvalid, 2)
		step("with credits", nil, 0, armed, 0, armed)
		step("before its neighbour is armed", nil, 0, active, omniInvalid, armed)
		r.giveCredits(toSwitch, 8, 1)
		step("its neighbour", toSwitch, started, armed, 0, armed)
		step("after its neighbour", nil, 0, active, 0, active)
		r.want("violations so far", r.Counts().Violations, 0)

		r.wantViolation(r.set(nil, 0x84, 1<<24, bytes.Repeat([]byte{15}, 32)), "another SC-to-VL table on a link that is active")
		status, _ := r.tell(nil, 0, 1)
		r.wantViolation(status, "state 1 and physical state 0")
		step("polling", nil, 0, 0x20, 0, 2)
		r.giveCredits(nil, 8, 1)
		step("after its link has restarted", nil, 0, armed, omniInvalid, 2)
	})
}

func TestAnOmniPathFabricRefusesWhatItsHostsDo(t *testing.T) {
	onOmniRig(t, func(r *omniRig) {
		toHost := []byte{1, 2}
		keys := func(keys ...byte) []byte { return append(keys, make([]byte, 64-len(keys))...) }
		r.wantViolation(r.set(toHost, 0x16, 1<<24, keys(0x80, 1, 0, 0, 0xFF, 0xFF)), "without 0x7fff")
		r.wantViolation(r.giveCredits(toHost, 8, 2), "credits for 4096 of its neighbour's 2176")
		status, _ := r.ask(2, toHost, omniGet, 0x15, 2<<24, nil)
		r.wantViolation(status, "modifier 0x2000000")
		status, _ = r.ask(1, toHost, omniGet, 0x11, 0, nil)
		r.wantViolation(status, "an SMP with P_Key 0x7fff")
		r.want("a request with the limited key", status, omniNoReply)

		leaf, err := r.plan.Find("leaf0000")
		if err != nil {
			t.Fatal(err)
		}
		r.AllowManagement(leaf.PortID(2), false)
		r.wantViolation(r.set(toHost, 0x16, 1<<24, keys(0x80, 1, 0x7F, 0xFF, 0xFF, 0xFF)), "allows no management")
		r.AllowManagement(leaf.PortID(1), false)
		r.want("taking the full key for itself", r.set(nil, 0x16, 1<<24, keys(0x80, 1, 0x7F, 0xFF, 0xFF, 0xFF)), omniNoReply)
		r.TamperPKeys(r.plan.Origin(), 0x8001, 0x7FFF, 0xFFFF)
		status, _ = r.ask(2, toHost, omniGet, 0x11, 0, nil)
		r.want("a request with a key that its switch does not allow", status, omniNoReply)
	})
}

func FuzzOmniPathAgents(f *testing.F) {
	for _, attribute := range []byte{0x12, 0x15, 0x16, 0x18, 0x19, 0x1B, 0x80, 0x81, 0x84, 0x87, 0x8A} {
		f.Add(attribute, uint32(1<<24|1), true, []byte{0, 0x15, 0, 31, 1, 0, 0, 1})
		f.Add(attribute, uint32(0xFF03_01FF), false, bytes.Repeat([]byte{0xFF}, 1872))
	}
	f.Fuzz(func(t *testing.T, attribute byte, modifier uint32, set bool, data []byte) {
		onOmniRig(t, func(r *omniRig) {
			for _, path := range [][]byte{{1, 2}, {1, 3}} {
				_, reply := r.ask(2, path, map[bool]byte{false: omniGet, true: omniSet}[set], attribute, modifier, data[:min(len(data), 1872)])
				if len(reply) > 1872 || len(reply)%8 != 0 {
					t.Errorf("a reply has %d bytes of data", len(reply))
				}
			}
		})
	})
}
