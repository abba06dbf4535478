package opensm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/test/peers"
)

// site imports conf in a folder with the files that it may name. DIR stands for the folder.
func site(t *testing.T, conf string) (settings string, _ migration.Result, _ error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"opensm.conf": conf, "tenants": "a=0x10: ALL=full;\n", "broken": "a=0x10 ALL", "roots": "0x10\n", "names": "0x10 \"spine\"\n",
		"guid2lid": "0x0000000000000011 0x0004 0x0004\n\n", "policy": "qos-ulps\ndefault: 2\nend-qos-ulps\n", "levels": "Default=0x7fff, sl=3: ALL=full;\n", "ports": "0x10 3\n", "remarks": "# none\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Import(filepath.Join(dir, "opensm.conf"), dir)
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(r.YAML, dir, "DIR")) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' && line != "fabric: umad" && line != "routing: auto" && line != "lids: DIR/guid2lid" && line != "share-solicited-node-mlid: false" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; "), r, err
}

func TestSettings(t *testing.T) {
	const keys = "priority: 14; sm-key: 0x0100000000000000; sa-key: 0x00000000000000ab; m-key: 0x0000000000001234; m-key-protection: 2; m-key-lease: 0s"
	for _, c := range []struct{ conf, want, unmapped string }{
		{"lmc 0\nsa_key 0x0000000000000001\nsubnet_timeout 0x12\ncc_ca_cong_setting_ccti_min 3 0\nhop_weights_file (null)", "", ""},
		{"sm_priority 14\nsm_key 0x0100000000000000\nsa_key 0xab\nm_key 0x1234\nm_key_protection_level 2\n", keys, ""},
		{"\uFEFF[root@sm ~]# cat opensm.conf\r\n\r\nsm_priority 1\r\n SM_Priority = 14 # ours\r\nsm_key\t0x0100000000000000\r\nsa_key: 171\r\nm_key \"0x1234\"\r\nm_key_protection_level 2", keys, ""},
		{
			"guid 0x2c9\nlmc 2\nsubnet_prefix 0xfec0000000000001\nmax_op_vls 3\nsweep_interval 30\nperfmgr TRUE",
			"fabric: umad:0x00000000000002c9; subnet-prefix: 0xfec0000000000001; lmc: 2; max-vls: 4; poll-interval: 30s; counter-interval: 3m0s", "",
		},
		{
			"partition_config_file DIR/tenants\nroot_guid_file /elsewhere/roots\nnode_name_map_name DIR/names\nio_guid_file DIR/absent",
			"partitions: DIR/tenants; root-guids: DIR/roots; node-name-map: DIR/names", "io_guid_file",
		},
		{"force_link_speed 15\nfdr10 0", "keep-link-limits: true", ""},
		{"force_link_speed 3\nforce_link_speed_ext 30\nfdr10 2\nforce_link_width 3", "link-widths: 1x,4x; link-speeds: SDR,DDR", ""},
		{"force_link_speed_ext 1", "link-speeds: SDR,DDR,QDR,FDR10,FDR", ""},
		{
			"subnet_timeout 20\nleaf_head_of_queue_lifetime 0x0c\nvl_stall_count 7\ntransaction_timeout 500\ntransaction_retries 7\nsminfo_polling_timeout 5000",
			"subnet-timeout: 20; leaf-hoq-life: 12; mad-timeout: 500ms; mad-retries: 7; master-timeout: 20s", "",
		},
		{"port_prof_ignore_file DIR/ports", "avoid-ports: DIR/ports", ""},
		{
			"congestion_control TRUE\ncc_sw_cong_setting_control_map 0x15\ncc_sw_cong_setting_victim_mask 0x5e\ncc_sw_cong_setting_threshold 0xf\n" +
				"cc_sw_cong_setting_credit_mask 2\ncc_ca_cong_setting_control_map 5\ncc_ca_cong_setting_ccti_timer 0 150\ncc_ca_cong_setting_ccti_timer 2 9\ncc_cct 0:0, 1:5",
			"congestion-control: true; cc-victim-ports: 1-4,6; cc-threshold: 15; cc-packet-size: 0; cc-marking-rate: 0; cc-sls: 0:150:0:0:0,2:9:0:0:0; cc-table: 0:0,1:5", "",
		},
		{"cc_key 0x5ec2e7", "", "cc_key"},
		{"routing_engine ftree,no_fallback", "routing: fattree", ""},
		{"routing_engine ftree,updn", "", ""},
		{"routing_engine ar_updn", "routing: updown", "routing_engine"},
		{"routing_engine torus-2QoS", "", "routing_engine"},
		{
			"qos TRUE\nqos_policy_file DIR/policy\nqos_sl2vl 0,1\nqos_vlarb_high 1:8,2:0\nqos_vlarb_low 0:64\nqos_high_limit 4\nqos_ca_vlarb_high 1:9",
			"qos-policy: DIR/policy; sl-to-vl: 0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0; vl-arbitration-high: 1:8; vl-arbitration-low: 0:64; vl-high-limit: 4; " +
				"ca-sl-to-vl: 0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0; ca-vl-arbitration-high: 1:9; ca-vl-arbitration-low: 0:64; ca-vl-high-limit: 4", "",
		},
		{"partition_config_file DIR/levels", "partitions: DIR/levels; partition-sls: false", ""},
		{"consolidate_ipv6_snm_req TRUE", "share-solicited-node-mlid: true", ""},
		{"max_rate_enum 16", "max-rate-code: 16", ""},
		{"use_original_extended_sa_rates_only TRUE\nenhanced_qos_policy_file null", "max-rate-code: 18", ""},
		{"qos_sl2vl 0,1\nqos_policy_file DIR/policy", "", "qos_sl2vl qos_policy_file"},
		{"sm_priority <%= @priority %>\nscatter_ports 8\nar_mode 3\nm_key_per_port FALSE\nm_kye 0x5ec2e75ec2e7\nkey_mgr_seed 0x5ec2e7", "", "sm_priority scatter_ports ar_mode m_kye key_mgr_seed"},
	} {
		got, r, err := site(t, c.conf)
		var unmapped []string
		for _, s := range r.Unmapped {
			unmapped = append(unmapped, s.Key)
		}
		if err != nil || got != c.want || strings.Join(unmapped, " ") != c.unmapped || strings.Contains(r.YAML, "5ec2e7") || !strings.Contains(r.YAML, "\nlids: ") {
			t.Errorf("%q: %v\n%s\nwant %s, without %s", c.conf, err, r.YAML, c.want, c.unmapped)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		conf, want string
		unsafe     bool
	}{
		{"lmc 0\nm_key_per_port TRUE", "opensm.conf:2: m_key_per_port", true},
		{"allowed_sm_guids 0x10,0x20", ":1: allowed_sm_guids", true},
		{"vs_key_enable 2", ":1: vs_key_enable", true},
		{"congestion_control TRUE\ncc_cct 0:1,4:0", ":2: cc_cct", false},
		{"congestion_control TRUE\ncc_ca_cong_setting_ccti_min 16 1", ":2: cc_ca_cong_setting_ccti_min", false},
		{"vl_stall_count 8", ":1: vl_stall_count", false},
		{"qos TRUE\nqos_policy_file DIR/broken", "broken:1", true},
		{"qos TRUE\nqos_policy_file DIR/absent", ":2: qos_policy_file", true},
		{"qos TRUE\nqos_policy_file DIR/policy\nqos_ca_sl2vl 0,0,15", "for CAs: sl-to-vl drops service level 2", false},
		{"partition_config_file DIR/absent", "no such file", true},
		{"partition_config_file DIR/broken", "broken:1", true},
		{"m_key 0x5ec2e7z", ":1: m_key: want a number", false},
		{"m_key {{ vault }}", "template", false},
		{"sm_priority 16", ":1: sm_priority", false},
		{"qos yes", "TRUE or FALSE", false},
		{"qos TRUE\nqos_vlarb_low 0:1,2", ":2: qos_vlarb_low", false},
		{"qos TRUE\nqos_sl2vl 15", "drops service level 0", false},
		{"root_guid_file DIR/broken", "broken:1", false},
		{"routing_engine file", "lfts_file", false},
		{"Dear colleague", "no line is a setting", false},
		{strings.Repeat("lmc 0\n", 200_000), "1 MiB", false},
	} {
		_, _, err := site(t, c.conf)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, migration.ErrUnsafe) != c.unsafe || strings.Contains(err.Error(), "5ec2e7") {
			t.Errorf("%.60q: got %v, want %s", c.conf, err, c.want)
		}
	}
}

func TestOpenSMsOwnDefaultsLeaveNothingOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "defaults")
	if output, err := exec.Command(peers.Need(t, "opensm", "opensm"), "--config", os.DevNull, "--create-config", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	conf, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, r, err := site(t, string(conf)); err != nil || got != "" || len(r.Unmapped) > 0 || strings.Contains(r.YAML, "upstream") {
		t.Errorf("%v\n%s", err, r.YAML)
	}
}
