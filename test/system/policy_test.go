package system

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/test/peers"
)

const policy = `port-groups
  port-group
    name: filers
    port-guid: %#x-%#[1]x
  end-port-group
  port-group
    name: tenants
    partition: blue
  end-port-group
  port-group
    name: named
    port-name: "node00005 mlx5_0/P1"
    node-type: SELF
  end-port-group
end-port-groups
qos-levels
  qos-level
    name: bulk
    sl: 2
    mtu-limit: 3
    rate-limit: 3
    packet-life: 12
  end-qos-level
  qos-level
    name: fenced
    sl: 5
    pkey: 0x20
  end-qos-level
end-qos-levels
qos-match-rules
  qos-match-rule
    use: tenants reach the filers slowly
    source: tenants
    destination: filers
    qos-level-name: bulk
  end-qos-match-rule
  qos-match-rule
    qos-class: 7-9
    qos-level-name: fenced
  end-qos-match-rule
  qos-match-rule
    source: named
    qos-level-name: bulk
  end-qos-match-rule
end-qos-match-rules
qos-ulps
  default : 1
  any, service-id 0x1060100 : 3
  sdp, port-num 22 : 4
  rds : 6
  ipoib, pkey 0x10 : 7
  any, source-target-port-guid %#x, %#x : 8
end-qos-ulps
`

// Heddle gives these back as they were asked. OpenSM 3.3.23 zeroes them, and has no max_rate_enum.
var echoed = regexp.MustCompile(`(service_id|qos_class)\.+\w+`)

// Given a free choice, OpenSM takes the lowest key that both ends share, and Heddle the source's first.
var anyPKey = regexp.MustCompile(`pkey\.+\w+`)

func TestAnImportedPolicyGivesOpenSMsPathsAndTables(t *testing.T) {
	s := newSite(t, "leafspine:2,2,3,1")
	port := func(host int) uint64 { return uint64(s.node(t, fmt.Sprintf("node%05d", host)).GUID + 1) }
	partitions := fmt.Sprintf("Default=0x7fff, ipoib, rate=16 : ALL=full;\nblue=0x10, ipoib : %#x=full, %#x=full;\nred=0x20 : %#[1]x=full, %#[3]x=full;\n", port(1), port(2), port(4))
	conf := writeFile(t, "opensm.conf", "qos TRUE\nqos_ca_sl2vl 0,1,0,1,0,1,0,1,0,1,0,1,0,1,0,1\nqos_ca_vlarb_low 0:8,1:16\n"+
		"partition_config_file "+writeFile(t, "partitions.conf", partitions)+"\nqos_policy_file "+writeFile(t, "policy", fmt.Sprintf(policy, port(3), port(2), port(4)))+"\n")
	opensm := s.StartOpenSM(t, "-F", conf)
	opensm.AwaitUp(t)
	topology, _ := s.inspect(t)
	lid := func(host int) int {
		return int(topology.Node(s.node(t, fmt.Sprintf("node%05d", host)).GUID).Ports[1].LID)
	}

	commands := []string{"saquery -g", "smpquery -D sl2vl 0,1,2", "smpquery -D sl2vl 0,1 2"}
	for _, ends := range [][2]int{{1, 3}, {4, 3}, {1, 2}, {1, 4}, {2, 4}, {2, 5}, {5, 1}, {0, 1}, {1, 1}} {
		for _, more := range []string{
			"", "--service_id 0x1060100", "--service_id 0x10016", "--service_id 0x10648ca", "--qos_class 8", "--qos_class 8 --pkey 0xffff",
			"--pkey 0x8010", "--sl 1", "--mtu 0x84",
		} {
			commands = append(commands, fmt.Sprintf("saquery PR --slid %d --dlid %d %s", lid(ends[0]), lid(ends[1]), more))
		}
	}
	ask := func() (answers []string) {
		for _, command := range commands {
			words := strings.Fields(command)
			out, _ := s.host(t, "node00000").Try(t, words[0], words[1:]...)
			if !strings.Contains(command, "--pkey") && !strings.Contains(command, "--qos_class") {
				out = anyPKey.ReplaceAllString(out, "")
			}
			// OpenSM leaves the membership bit off a key that a level chose.
			out = strings.Replace(out, "0x8020", "0x20", 1)
			answers = append(answers, echoed.ReplaceAllString(out, ""))
		}
		return answers
	}
	theirs := ask()
	settings := writeFile(t, "heddle.yaml", s.Run(t, peers.HeddleBinary(), "import", "opensm", conf, "--cache-dir", opensm.Directory))
	opensm.Stop()
	h := s.StartHeddle(t, "--config", settings)
	h.AwaitUp(t)
	levels := map[string]bool{}
	for i, ours := range ask() {
		if diff := cmp.Diff(theirs[i], ours); diff != "" {
			t.Errorf("%s (-OpenSM +Heddle):\n%s", commands[i], diff)
		}
		levels[regexp.MustCompile(`\bsl\.+\w+`).FindString(ours)] = true
	}
	if len(levels) != 9 { // eight, and no path at all
		t.Errorf("the paths had only %v", levels)
	}
	for args, want := range map[string]string{
		"node00001 node00003":                        `(?s)level: +2\n.*QoS rule: +line 31: tenants reach`,
		"node00004 node00003 --service-id 0x1060100": `(?s)level: +3\n.*line 48`,
		"node00004 node00003":                        `none matches`,
	} {
		if out := h.Run(t, append([]string{"path"}, strings.Fields(args)...)...); !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("path %s:\n%s", args, out)
		}
	}
}

func TestAnImportedRateCapLowersPathsAndGroups(t *testing.T) {
	s := newSite(t, "leafspine:2,2,3,1")
	conf := writeFile(t, "opensm.conf", "max_rate_enum 15\npartition_config_file "+writeFile(t, "partitions.conf", "Default=0x7fff, ipoib, rate=16 : ALL=full;\n"))
	s.StartHeddle(t, "--config", writeFile(t, "heddle.yaml", s.Run(t, peers.HeddleBinary(), "import", "opensm", conf))).AwaitUp(t)
	for _, query := range []string{"-g", "PR --slid 5 --dlid 6"} {
		// Of the codes up to 15, 9 is the fastest below 100 Gb/s.
		if out := s.Run(t, "saquery", strings.Fields(query)...); !regexp.MustCompile(`(?i)rate\.+0x89`).MatchString(out) {
			t.Errorf("saquery %s:\n%s", query, out)
		}
	}
}
