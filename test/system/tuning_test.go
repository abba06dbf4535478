package system

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

// tunedConf is off OpenSM's default in every timer, and in all of congestion control.
func tunedConf() string {
	var table []string
	for i := range 70 {
		table = append(table, fmt.Sprintf("%d:%d", i%4, 3*i))
	}
	return `subnet_timeout 20
packet_life_time 17
head_of_queue_lifetime 15
leaf_head_of_queue_lifetime 12
vl_stall_count 5
leaf_vl_stall_count 3
local_phy_errors_threshold 4
overrun_errors_threshold 6
force_link_speed_ext 1
congestion_control TRUE
cc_key 0x1234
cc_sw_cong_setting_control_map 0x1f
cc_sw_cong_setting_victim_mask 0x11e
cc_sw_cong_setting_credit_mask 0x60
cc_sw_cong_setting_threshold 0xe
cc_sw_cong_setting_packet_size 8
cc_sw_cong_setting_credit_starvation_threshold 3
cc_sw_cong_setting_credit_starvation_return_delay 2:77
cc_sw_cong_setting_marking_rate 300
cc_ca_cong_setting_port_control 1
cc_ca_cong_setting_control_map 0x5
cc_ca_cong_setting_ccti_timer 0 150
cc_ca_cong_setting_ccti_timer 2 600
cc_ca_cong_setting_ccti_increase 2 9
cc_ca_cong_setting_trigger_threshold 2 11
cc_ca_cong_setting_ccti_min 2 13
cc_cct ` + strings.Join(table, ",") + "\n"
}

func TestTheStockToolsReadImportedTimersAndCongestionControlBack(t *testing.T) {
	dir := t.TempDir()
	conf, settings := filepath.Join(dir, "opensm.conf"), filepath.Join(dir, "heddle.yaml")
	if err := os.WriteFile(conf, []byte(tunedConf()), 0o600); err != nil {
		t.Fatal(err)
	}
	imported, err := exec.Command(peers.HeddleBinary(), "import", "opensm", conf).Output()
	if err := errors.Join(err, os.WriteFile(settings, imported, 0o600)); err != nil {
		t.Fatal(err)
	}
	s, h := serveSocket(t, socketPlan(t), socketShape, "--config", settings)
	h.AwaitUp(t)
	topology, _ := s.inspect(t)
	host, leaf := topology.Node(s.node(t, "node00013").GUID).Ports[1].LID, topology.Node(s.node(t, "leaf0003").GUID).Ports[0].LID
	for command, fields := range map[string]string{
		fmt.Sprintf("smpquery portinfo %d", host):                `SubnetTimeout=20 LocalPhysErr=4 OverrunErr=6 LinkSpeedExtEnabled=14.0625.Gbps`,
		fmt.Sprintf("smpquery portinfo %d 1", leaf):              `HoqLife=12 VLStallCount=3`,
		fmt.Sprintf("smpquery portinfo %d 5", leaf):              `HoqLife=15 VLStallCount=5`,
		fmt.Sprintf("smpquery switchinfo %d", leaf):              `LifeTime=17`,
		fmt.Sprintf("saquery -p --src-to-dst %d:%d", host, leaf): `pkt_life=0x94`,
		fmt.Sprintf("ibccquery CongestionKeyInfo %d", host):      `CC_Key=0x0+1234`,
		fmt.Sprintf("ibccquery SwitchCongestionSetting %d", leaf): `Victim_Mask=0+11e Credit_Mask=0+60 Threshold=0x0e Packet_Size=8 ` +
			`CS_Threshold=0x03 CS_ReturnDelay=0x804d Marking_Rate=300`,
		fmt.Sprintf("ibccquery CACongestionSetting %d", host): `Port_Control=0x0*1 Control_Map=0x0*5 CCTI_Timer=150 CCTI_Timer=600 ` +
			`CCTI_Increase=9 Trigger_Threshold=11 CCTI_Min=13`,
		fmt.Sprintf("ibccquery CongestionControlTable %d", host): `CCTI_Limit=69 CCT_Multiplier=3 CCT_Shift=3 CCT_Multiplier=207`,
	} {
		words := strings.Fields(command)
		output := s.Run(t, words[0], words[1:]...)
		for field := range strings.FieldsSeq(fields) {
			if !regexp.MustCompile(strings.Replace(field, "=", `:?\.+`, 1) + `\n`).MatchString(output) {
				t.Errorf("%s shows no %s:\n%s", command, field, output)
			}
		}
	}
	requireNoRuleBroken(t, h)
}
