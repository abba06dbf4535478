package system

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/fabric/transport/ibsim"
	"github.com/heddle-sm/heddle/test/peers"
)

const recordsPolicy = `qos-levels
  qos-level
    name: bulk
    sl: 2
    mtu-limit: 3
  end-qos-level
end-qos-levels
qos-match-rules
  qos-match-rule
    service-id: 0x0123456789abcdef
    qos-level-name: bulk
  end-qos-match-rule
end-qos-match-rules
qos-ulps
  default : 1
  ipoib, pkey 0x10 : 3
end-qos-ulps
`

// explained matches the fields whose differences docs/administration.md gives reasons for.
var explained = regexp.MustCompile(`(?m)^\s*(service_id|ActCount|Capability mask|(Redirect|Trap) (QP|QKey|HL/QP)|Response time).*\n`)

// inOrder sorts the records that saquery has printed, each of which begins with the same line.
func inOrder(out string) string {
	title, _, _ := strings.Cut(out, "\n")
	records := strings.Split(out, title+"\n")
	slices.Sort(records)
	return strings.Join(records, title+"\n")
}

// An saRequest is one that saquery cannot make. Its record is in hexadecimal.
type saRequest struct {
	what, from string
	method     byte
	attribute  uint16
	mask       uint64
	record     string
}

// send returns the reply's method, status, attribute, mask, and records.
func (s site) send(t *testing.T, manager int, r saRequest) string {
	t.Helper()
	const getMulti, pathSize = 0x14, 64
	record, err := hex.DecodeString(strings.ReplaceAll(r.record, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	port, err := ibsim.Open(s.Socket, peers.ID(s.node(t, r.from)))
	if err != nil {
		t.Fatal(err)
	}
	defer port.Close()
	request, size := make([]byte, 256), len(record)
	copy(request, []byte{1, 3, 2, r.method, 15: 1})
	binary.BigEndian.PutUint16(request[16:], r.attribute)
	binary.BigEndian.PutUint64(request[48:], r.mask)
	copy(request[56:], record)
	if r.method == getMulti {
		copy(request[24:], []byte{1, 1, 7, 7: 1}) // the first and last segment
		size = 2 * pathSize
	}
	p := transport.Packet{Address: transport.Address{LID: uint16(manager), QP: 1}, MAD: request, Timeout: 10 * time.Second}
	if err := port.Send(&p); err != nil {
		t.Fatal(err)
	}
	for p.Lost = false; !p.Lost && p.MAD[3]&0x80 == 0; {
		if err := port.Receive(&p); err != nil {
			t.Fatal(err)
		}
	}
	if p.Lost {
		t.Fatalf("%s: no reply", r.what)
	}
	reply := slices.Concat(p.MAD, make([]byte, len(request)))
	return fmt.Sprintf("method %x, status %x, attribute %x, mask %x\n%s", reply[3], reply[4:6], reply[16:18], reply[48:56], hex.Dump(reply[56:56+size]))
}

// TestEveryKindOfRecordIsOpenSMs registers the same things with each manager in turn, and asks each the same.
// Every reply fits one packet, because ibsim does not segment.
func TestEveryKindOfRecordIsOpenSMs(t *testing.T) {
	s := newSite(t, "leafspine:2,1,2,1")
	guid := func(name string) uint64 { return uint64(s.node(t, name).GUID + 1) }
	partitions := fmt.Sprintf("Default=0x7fff, ipoib : ALL=limited, SELF=full, ALL_SWITCHES=full;\nblue=0x10, indx0, ipoib, mtu=4 : SELF=full, %#x=full, %#x=limited;\nred=0x20 : %#[2]x=full, %#x=full;\n",
		guid("node00001"), guid("node00002"), guid("node00003"))
	conf := writeFile(t, "opensm.conf", "qos TRUE\nqos_sl2vl 0,1,0,1,0,1,0,1,0,1,0,1,0,1,0,1\nqos_vlarb_low 0:8,1:16\nqos_vlarb_high 1:4\nsa_key 0x5a\nrouting_engine ftree\n"+
		"partition_config_file "+writeFile(t, "partitions.conf", partitions)+"\nqos_policy_file "+writeFile(t, "policy", recordsPolicy)+"\n")
	opensm := s.StartOpenSM(t, "-F", conf)
	opensm.AwaitUp(t)
	topology, _ := s.inspect(t)
	lid := func(name string) int {
		return int(slices.Collect(topology.Node(s.node(t, name).GUID).Endpoints())[0].LID)
	}
	manager, a, b, leaf := lid("node00000"), lid("node00001"), lid("node00002"), lid("leaf0000")
	gid := func(guid uint64) string { return fmt.Sprintf("fe80000000000000%016x", guid) }
	gidA, gidB, guest := gid(guid("node00001")), gid(guid("node00002")), gid(0xa1)
	aliases := func(lid, block int, guids ...any) string {
		return fmt.Sprintf("%04x %02x 00 00000000"+strings.Repeat("%016x", 8), slices.Concat([]any{lid, block}, guids, slices.Repeat([]any{0}, 8-len(guids)))...)
	}
	join := func(mgid, port string) string {
		return mgid + port + "00000b1b 0000 84 00 8010 83 92 00000000 21 000000"
	}
	const broadcast, solicited = "ff12401b8010000000000000ffffffff", "ff12601b8010000000000001ff0000"
	const set, get, remove, getMulti = 0x02, 0x01, 0x15, 0x14
	zeros := func(n int) string { return strings.Repeat("00", n) }
	requests := []saRequest{
		{"aliases", "node00001", set, 0x30, 0x0e3, aliases(a, 0, 0, 0xa1, 0xa2, 0xa3)},
		{"an alias that is taken", "node00002", set, 0x30, 0x063, aliases(b, 0, 0, 0xa1, 0xb2)},
		{"the port's own GUID", "node00002", set, 0x30, 0x013, aliases(b, 0, 0xb0)},
		{"a block that is not there", "node00002", set, 0x30, 0x013, aliases(b, 30, 0xb0)},
		{"aliases without a block", "node00002", set, 0x30, 0x021, aliases(b, 0, 0, 0xb1)},
		{"an alias deleted", "node00001", remove, 0x30, 0x043, aliases(a, 0)},
		{"a guest's join", "node00001", set, 0x38, 0x10083, join(broadcast, guest)},
		{"a member's alias deleted", "node00001", remove, 0x30, 0x023, aliases(a, 0)},
		{"a new group", "node00001", set, 0x38, 0x173f7, join(solicited+"01", gidA)},
		{"another new group", "node00002", set, 0x38, 0x173f7, join(solicited+"02", gidB)},
		{"a second member", "node00002", set, 0x38, 0x10083, join(solicited+"01", gidB)},
		{"a second member of the other", "node00001", set, 0x38, 0x10083, join(solicited+"02", gidA)},
		{"a join", "node00002", set, 0x38, 0x10083, join(broadcast, gidB)},
		{"a path to a guest", "node00002", get, 0x35, 0x0c, zeros(8) + guest + gidB + zeros(24)},
		{"a path that is not there", "node00002", get, 0x35, 0x0c, zeros(8) + gid(guid("node00003")) + gidB + zeros(24)},
		{"paths to two ports", "node00001", getMulti, 0x3a, 0x180040, "00000000 00 02" + zeros(9) + "01 02" + zeros(7) + guest + gidB + gid(guid("node00000"))},
		{"paths to no port", "node00001", getMulti, 0x3a, 0x180040, "00000000 00 02" + zeros(9) + "01 01" + zeros(7) + gidA + gid(0xbad)},
		{"a service", "node00001", set, 0x31, 0x57, "0000000000000007" + gidA + "8010 0000 ffffffff" + zeros(16) + hex.EncodeToString([]byte("filer"))},
		{"a subscription", "node00001", set, 0x03, 0, zeros(16) + "ffff 0000 0000 01 01 ffff 0090 000001 12 00 ffffff"},
	}

	queries := []string{"CPI", "SMIR", "SR", "IIR", "-g", "-s", "--smkey 0x5a MCMR --mgid ff12:401b:8010::ffff:ffff", "MCMR --mgid ff12:601b:8010::1:ff00:2"}
	var switches []string // by GID
	for e := range topology.Endpoints() {
		address := fabric.NewGID(fabric.DefaultSubnetPrefix, e.Port().GUID).String()
		queries = append(queries, fmt.Sprint("NR ", e.LID), fmt.Sprint("GIR ", e.LID, "/0"), fmt.Sprint("GIR ", e.LID, "/1"), fmt.Sprint("LR ", e.LID),
			fmt.Sprintf("PIR %d/%d", e.LID, e.Number), fmt.Sprintf("--smkey 0x5a PKTR %d/%d/0", e.LID, e.Number), "PR --sgid fe80::a1 --dgid "+address)
		if e.Node.Type == fabric.Switch {
			switches = append(switches, address)
			queries = append(queries, fmt.Sprint("SWIR ", e.LID), fmt.Sprint("LFTR ", e.LID, "/0"), fmt.Sprint("MFTR ", e.LID, "/0/0"))
		}
	}
	for _, format := range []string{"PIR %d/2", "PIR %d/3", "--smkey 0x5a PKTR %d/2/0", "SL2VL %d/1/2", "SL2VL %d/0/3", "VLAR %d/2/1", "VLAR %d/3/3"} {
		queries = append(queries, fmt.Sprintf(format, leaf))
	}
	queries = append(queries, fmt.Sprint("SL2VL ", a), fmt.Sprint("VLAR ", a, "/1/1"), fmt.Sprint("VLAR ", a, "/1/3"))
	for _, more := range []string{"--pkey 0x8010", "--service_id 0x0123456789abcdef", "--service_id 0x89abcdef", "--sl 5", "--mtu 0x44"} {
		queries = append(queries, "PR --sgid fe80::a1 --dgid fe80::b2 "+more)
	}

	ask := func() map[string]string {
		answers := map[string]string{}
		for _, r := range requests {
			answers[r.what] = s.send(t, manager, r)
		}
		// Both managers write the trees after they have answered the joins.
		peers.Await(t, "the broadcast group's tree", func() bool {
			return !slices.ContainsFunc([]string{"leaf0000", "spine0000", "leaf0001"}, func(sw string) bool {
				return !strings.Contains(s.Run(t, "ibroute", "-M", fmt.Sprint(lid(sw))), "0xc001")
			})
		})
		for _, query := range queries {
			out, err := s.Try(t, "saquery", strings.Fields(query)...)
			if _, destination, _ := strings.Cut(query, "--dgid "); slices.Contains(switches, destination) { // explained too
				out = regexp.MustCompile(`rate\.+\w+`).ReplaceAllString(out, "")
			}
			answers[query] = fmt.Sprintf("%sfailed: %v", inOrder(explained.ReplaceAllString(out, "")), err != nil)
		}
		return answers
	}
	theirs := ask()
	settings := writeFile(t, "heddle.yaml", s.Run(t, peers.HeddleBinary(), "import", "opensm", conf, "--cache-dir", opensm.Directory))
	opensm.Stop()
	s.StartHeddle(t, "--config", settings).AwaitUp(t)
	ours, shown := ask(), map[string]bool{}
	for what, answer := range ours {
		if diff := cmp.Diff(theirs[what], answer); diff != "" {
			t.Errorf("%s (-OpenSM +Heddle):\n%s", what, diff)
		}
		for word := range strings.FieldsSeq(what) {
			shown[word] = shown[word] || !strings.HasPrefix(answer, "failed")
		}
	}
	_, usage := s.Try(t, "saquery", "--help") // which it gives as a complaint
	kinds := regexp.MustCompile(`(?m)^  \w+ \((\w+)\)`).FindAllStringSubmatch(fmt.Sprint(usage), -1)
	if len(kinds) < 16 {
		t.Errorf("saquery names only %d kinds of record: %v", len(kinds), usage)
	}
	for _, kind := range kinds {
		if !shown[kind[1]] {
			t.Errorf("no record was compared of%s", kind[0])
		}
	}
}
