package opensm

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/heddle-sm/heddle/fabric"
)

func FuzzImport(f *testing.F) {
	f.Add("sm_priority 14\nm_key 0x1234\nlmc = 2\nrouting_engine ar_updn,minhop\nroot_guid_file roots\npartition_config_file levels\nlog_file null\n")
	f.Add("qos TRUE\nqos_policy_file policy\nqos_sl2vl 0,1\nqos_ca_vlarb_high 1:8,2:0\nmax_rate_enum 16\nforce_link_speed 1\nsubnet_timeout 20\n")
	f.Add("congestion_control TRUE\ncc_cct 0:1,1:2\ncc_ca_cong_setting_ccti_min 3 1\ncc_sw_cong_setting_victim_mask 0x0e\n")
	f.Fuzz(func(t *testing.T, conf string) {
		if strings.Contains(conf, "/") {
			t.Skip("it could name a file that is not the test's")
		}
		_, r, err := site(t, conf)
		if err != nil {
			return
		}
		var settings map[string]string
		if err := yaml.Unmarshal([]byte(r.YAML), &settings); err != nil {
			t.Errorf("%v:\n%s", err, r.YAML)
		}
		if text := strings.ReplaceAll(r.YAML, "\n", " "); fabric.Printable(text) != text {
			t.Errorf("%q is not printable", r.YAML)
		}
	})
}
