package files

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
)

const sitePolicy = `qos-ulps
  iser, port-num 900-901 : 4   # after the full rules
  default : 9
end-qos-ulps
qos-match-rules
  qos-match-rule
    use: to the filers
    source: Everyone, "Rack #1"
    destination: filers
    qos-class: 9-7, 11
    pkey: 0x8010
    qos-level-name: bulk
  end-qos-match-rule
end-qos-match-rules
port-groups
  port-group
    name: Filers
    port-guid: 0x10, 0x20-0x2f
    port-guid: 0x40
  end-port-group
  port-group
    name: "Rack #1"
    port-name: "a,b HCA-1/P2"
    partition: blue
  end-port-group
  port-group
    name: everyone
    node-type: ca, SELF
  end-port-group
end-port-groups
qos-setup
  sl2vl-tables
    sl2vl-scope
      group: Filers
    end-sl2vl-scope
  end-sl2vl-tables
end-qos-setup
qos-levels
  qos-level
    name: Bulk
    sl: 2
    mtu-limit: 3
    rate-limit: 7
    packet-life: 0
  end-qos-level
  qos-level
    name: DEFAULT
    sl: 1
  end-qos-level
end-qos-levels
`

func TestAQoSPolicyIsReadHoweverItWasSaved(t *testing.T) {
	want := &fabric.QoSPolicy{Default: fabric.QoSLevel{Name: "DEFAULT", SL: 1}, Rules: []fabric.QoSRule{
		{
			Line: 6, Use: "to the filers", QoSClasses: fabric.Ranges{{7, 9}, {11, 11}}, PKeys: fabric.Ranges{{0x10, 0x10}},
			Sources: []fabric.PortGroup{
				{Types: []fabric.NodeType{fabric.Adapter}, Self: true},
				{Ports: []fabric.NamedPort{{Description: "a,b HCA-1", Number: 2}}, Partitions: []string{"blue"}},
			},
			Destinations: []fabric.PortGroup{{GUIDs: fabric.Ranges{{0x10, 0x10}, {0x20, 0x2f}, {0x40, 0x40}}}},
			Level:        fabric.QoSLevel{Name: "Bulk", SL: 2, MTU: 1024, Rate: 40, HasLifetime: true},
		},
		{Line: 2, Use: "iser, port-num 900-901", ServiceIDs: fabric.Ranges{{0x1060384, 0x1060385}}, Level: fabric.QoSLevel{Name: "SL4", SL: 4}},
	}}
	for _, text := range []string{sitePolicy, "\ufeff" + strings.ReplaceAll(sitePolicy, "\n", "\r\n"), strings.ReplaceAll(sitePolicy, "qos-", "QoS-")} {
		got, err := ReadQoSPolicy("policy", strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestABadQoSPolicyIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, typed, want string }{
		{"sl: 2", "sl: 16", "policy:41: sl: \"16\" is not a number"},
		{"    sl: 2\n", "", "policy:39: this qos-level has no sl"},
		{"mtu-limit: 3", "mtu-limit: 2048", "policy:42: mtu-limit: \"2048\" is not an MTU code"},
		{"destination: filers", "destination: filer", "policy:9: destination: no port-group is called \"filer\""},
		{"qos-level-name: bulk", "qos-level-name: fast", "policy:12: qos-level-name: no qos-level"},
		{"port-guid: 0x40", "port-guid:", "policy:19: port-guid"},
		{"iser, port-num", "iser, pkey", "policy:2: "},
		{"end-qos-ulps", "", "policy:5: qos-match-rules cannot begin before end-qos-ulps"},
		{"end-qos-levels", "", "policy:38: qos-levels has no end-qos-levels"},
		{sitePolicy, "qos-ulps\nrds : 1\nend-qos-ulps", "there is no default level"},
	} {
		if _, err := ReadQoSPolicy("policy", strings.NewReader(strings.Replace(sitePolicy, c.old, c.typed, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, and not %s", c.typed, err, c.want)
		}
	}
}

func FuzzReadQoSPolicy(f *testing.F) {
	f.Add(sitePolicy)
	f.Fuzz(func(t *testing.T, text string) {
		policy, _ := ReadQoSPolicy("policy", strings.NewReader(text))
		for _, sl := range policy.SLs() {
			if sl > 15 {
				t.Errorf("SL %d", sl)
			}
		}
	})
}
