package system

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/test/peers"
)

// partitionsFile makes up a file in which entries and members overlap as much as they can.
func partitionsFile(random *rand.Rand, ports []fabric.GUID) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var text strings.Builder
	for entry := range 4 + random.IntN(8) {
		text.WriteString(pick("Default=0x7fff", "Default", "=0xffff", "blue=0x10", "blue team = 0x8010", "16", "red=0x20", "red", "Red"))
		for range random.IntN(5) {
			text.WriteString(pick(",", " , ") + pick("ipoib", "ipoib", "ip", "indx0", "defmember=full", "def=b", "defmember=lim",
				"mtu=3", "m=04", "rate=2", "sl=1", "sl=2", "s=5", "Q_Key=0x77", "TC=9", "FlowLabel=3"))
		}
		text.WriteString(" : ")
		for range random.IntN(3) {
			fmt.Fprintf(&text, "mgid=%s:%x,%s\n", pick("ff12:401b:", "ff12:601b:", "ff12:", "ff15:"), entry+1, pick("sl=3", "TClass=4", "scope=8,scope=2", "Q_Key=5"))
		}
		members := []string{"SELF"} // so that its host is told of every group
		for range 1 + random.IntN(4) {
			port := uint64(ports[random.IntN(len(ports))])
			guid := fmt.Sprintf(pick("%#x", "0x%016X", "%d"), port)
			members = append(members, pick(guid, guid, guid, guid, "ALL", "ALL_CAS", "ALL_SW", "ALL_ROUTERS", "SELF", "NONE")+pick("", "=full", " = f", "=both", "=limited", "=limi"))
		}
		text.WriteString(strings.Join(members, pick(", ", ",\n\t", " # more\n")) + ";\n")
	}
	// Under OpenSM a file can cut the SM off from its hosts.
	return text.String() + "Default=0x7fff : SELF=full\n"
}

var (
	tableRow   = regexp.MustCompile(`0x[0-9a-f]{4}\b`)
	groupField = regexp.MustCompile(`(MGID|qkey|mtu|TClass|pkey|rate|SL|FlowLabel|Scope)\.+\S+`)
)

// partitioning reads each port's keys, the groups, and the level of each host's paths.
func (s site) partitioning(t *testing.T) map[string][]string {
	found := map[string][]string{}
	topology, _ := s.inspect(t)
	for e := range topology.Endpoints() {
		keys := tableRow.FindAllString(s.Run(t, "smpquery", "pkeys", fmt.Sprint(int(e.Port().LID))), -1)
		slices.Sort(keys[1:]) // only index 0 is promised
		found[e.String()+" keys"] = slices.DeleteFunc(keys, func(key string) bool { return key == "0x0000" })
		if e.Node.Type == fabric.Switch {
			continue
		}
		host := s.At(peers.ID(e.Node))
		for _, key := range []string{"0x8010", "0x8020"} {
			path, _ := host.Try(t, "saquery", "PR", "--slid", fmt.Sprint(int(e.Port().LID)), "--dlid", fmt.Sprint(int(topology.Port(topology.Origin()).LID)), "--pkey", key)
			found[e.String()+" level in "+key] = regexp.MustCompile(`\bsl\.+\w+`).FindAllString(path, 1)
		}
	}
	for mlid := int(fabric.FirstMLID); ; mlid++ { // one by one, since ibsim cuts a long answer short
		record, _ := s.Try(t, "saquery", "MCMR", "--mlid", fmt.Sprint(mlid))
		fields := groupField.FindAllString(record, -1)
		if len(fields) == 0 {
			return found
		}
		found[fields[0]] = fields[1:]
	}
}

func TestPartitionFilesMeanWhatTheyMeanToOpenSM(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			theirs := newSite(t, "leafspine:1,1,3,1")
			var ports []fabric.GUID
			for e := range theirs.plan.Endpoints() {
				ports = append(ports, e.Port().GUID)
			}
			text := partitionsFile(rand.New(rand.NewPCG(seed, 0)), ports)
			conf := writeFile(t, "opensm.conf", fmt.Sprintf("qos %s\npartition_config_file %s\n", []string{"TRUE", "FALSE"}[seed%2], writeFile(t, "partitions.conf", text)))
			opensm := theirs.StartOpenSM(t, "-F", conf)
			opensm.AwaitUp(t)
			if strings.Contains(opensm.Log(), "PARSE ERROR") {
				t.Fatalf("OpenSM refuses\n%s\n%s", text, opensm.Log())
			}
			ours := site{peers.StartIBSim(t, theirs.plan), theirs.plan}
			ours.StartHeddle(t, "--config", writeFile(t, "heddle.yaml", ours.Run(t, peers.HeddleBinary(), "import", "opensm", conf))).AwaitUp(t)
			if diff := cmp.Diff(theirs.partitioning(t), ours.partitioning(t)); diff != "" {
				t.Errorf("%s\n(-OpenSM +Heddle):\n%s", text, diff)
			}
		})
	}
}
