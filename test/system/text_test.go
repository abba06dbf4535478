package system

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestFabricTextIsRawInNoOutput(t *testing.T) {
	t.Parallel()
	const controls = "\u009b\u202e\u2066\u200b\u007f\U000e0041"
	hosts := []string{"good.example.org mlx5_0", "evil" + controls + "x", "$(reboot)", "-oProxyCommand=x", "ALL", "n[1-9]", "a.;b", "a:64", "localhost"}
	name := "leaf" + controls + "x"
	leaf, adapters := fmt.Sprintf("Switch 12 \"S-0000000000000010\" # \"%s\" base port 0 lid 0 lmc 0\n", name), ""
	for i, host := range hosts {
		leaf += fmt.Sprintf("[%d] \"H-%016x\"[1]\n", i+1, 0x100+16*i)
		adapters += fmt.Sprintf("Ca 1 \"H-%016x\" # \"%s\"\n[1] \"S-0000000000000010\"[%d]\n", 0x100+16*i, host, i+1)
	}
	file := filepath.Join(t.TempDir(), "site.topology")
	if err := os.WriteFile(file, []byte(adapters+leaf), 0o600); err != nil {
		t.Fatal(err)
	}
	h := peers.StartHeddle(t, "--fabric", "sim:"+file, "--log-json", "--log-level", "debug")
	h.AwaitUp(t)

	outputs := map[string]string{}
	for _, command := range []string{
		"status", "nodes", "nodes 0x10", "nodes 0x110", "links", "topology", "lft 0x10", "events", "routing", "counters", "trace 0x100 0x110",
		"export slurm", "export graphviz", "export cabling", "export host-order",
	} {
		for _, line := range []string{command, command + " -o json"} {
			outputs[line] = h.Run(t, strings.Fields(line)...)
		}
	}
	outputs["opensm"] = h.Run(t, "export", "host-order", "-o", "opensm")
	token := addToken(t, h, "viewer")
	for _, path := range []string{"/v1/nodes", "/v1/host-order", "/v1/lfts", "/v1/nodes/leaf", "/metrics", "/ufmRest/resources/pkeys/%E2%80%AE"} {
		_, outputs[path] = rest(t, h, token, http.MethodGet, path, "")
	}
	outputs["the log"] = h.Log()
	for what, text := range outputs {
		if strings.ContainsAny(text, controls) {
			t.Errorf("%s: %.300q", what, text)
		}
	}

	var node struct{ Description string }
	if err := json.Unmarshal([]byte(outputs["nodes 0x10 -o json"]), &node); err != nil || node.Description != name {
		t.Errorf("the JSON's value is %q: %v", node.Description, err)
	}
	if got := outputs["export host-order"]; !regexp.MustCompile(`^good\.example\.org\n(0x[0-9a-f]{16}\n){8}$`).MatchString(got) {
		t.Errorf("the hostfile:\n%s", got)
	}
	if got := outputs["export slurm"]; !strings.HasSuffix(got, "\nSwitchName=leaf-x Nodes=good\n") || strings.ContainsAny(got, `$[;\`) {
		t.Errorf("topology.conf:\n%s", got)
	}
}
