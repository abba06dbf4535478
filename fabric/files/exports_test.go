package files_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/test/peers"
)

// wired makes a topology of "SWITCH>NODE" links. A name that never stands first is an HCA.
func wired(t *testing.T, links ...string) *fabric.Topology {
	var nodes []*fabric.Node
	byName := map[string]*fabric.Node{}
	plug := func(name string) (*fabric.Node, fabric.PortID) {
		if byName[name] == nil {
			byName[name] = &fabric.Node{GUID: fabric.GUID(len(nodes) + 1), Type: fabric.Adapter, Description: name, Ports: make([]fabric.Port, 1)}
			nodes = append(nodes, byName[name])
		}
		n := byName[name]
		n.Ports = append(n.Ports, fabric.Port{})
		return n, n.PortID(uint8(len(n.Ports) - 1))
	}
	for _, link := range links {
		from, all, _ := strings.Cut(link, ">")
		for to := range strings.SplitSeq(all, "|") {
			a, near := plug(from)
			b, far := plug(to)
			a.Type, a.Ports[near.Number].Peer, b.Ports[far.Number].Peer = fabric.Switch, far, near
		}
	}
	topology, err := fabric.NewTopology(fabric.PortID{}, nodes)
	must(t, err)
	return topology
}

func TestSlurm(t *testing.T) {
	for name, c := range map[string]struct {
		links []string
		want  string
	}{
		"ranges": {
			[]string{"MF0;a b:MQM/U1>n9|n10|n11.site.org HCA-1|m01|m02|m04|m|m3|Mellanox Technologies Aggregation Node|localhost mlx5_0|x,y\\"},
			"# Left out, with no host name: localhost mlx5_0 (0x000000000000000b)\n# Left out, with no host name: x_y_ (0x000000000000000c)\n" +
				"SwitchName=a-b Nodes=m,m[3,01-02,04],n[9-11]\n",
		},
		"rails": {
			[]string{"rail1>a mlx5_0|b mlx5_0", "rail2>a mlx5_1|b mlx5_1", "rail3>c|d", "top>rail1|rail2|rail3"},
			"SwitchName=rail1 Nodes=a,b\nSwitchName=rail3 Nodes=c,d\nSwitchName=top Switches=rail[1,3]\n",
		},
		"a host on a spine, and a leaf with none": {
			[]string{"l1>a|b", "l2>c|d", "s1>l1|l2|io", "s2>l1|l2", "l3>s1|s2"},
			"SwitchName=l1 Nodes=a,b\nSwitchName=l2 Nodes=c,d\nSwitchName=s1-hosts Nodes=io\nSwitchName=s1 Switches=l[1-2],s1-hosts\nSwitchName=s2 Switches=l[1-2]\n",
		},
		"one name twice": {
			[]string{"x y>a", "x=y>b", "top>x y|x=y"},
			"SwitchName=x-y-0000000000000001 Nodes=a\nSwitchName=x-y-0000000000000003 Nodes=b\nSwitchName=top Switches=x-y-0000000000000001,x-y-0000000000000003\n",
		},
		"no root": {
			[]string{"l1>a", "l2>b", "l3>c", "s1>l1|l2", "s2>l2|l3"},
			"SwitchName=l1 Nodes=a\nSwitchName=l2 Nodes=b\nSwitchName=l3 Nodes=c\nSwitchName=s1 Switches=l[1-2]\nSwitchName=s2 Switches=l[2-3]\nSwitchName=fabric Switches=s[1-2]\n",
		},
	} {
		var text strings.Builder
		must(t, files.WriteSlurm(&text, wired(t, c.links...)))
		_, got, _ := strings.Cut(text.String(), "\n")
		same(t, name, got, c.want)
	}
	var text strings.Builder
	if err := files.WriteSlurm(&text, wired(t, "leaf>MT4123 ConnectX6 Mellanox Technologies")); err == nil || text.Len() > 0 {
		t.Errorf("with no host: %v, %q", err, text.String())
	}
}

func TestGraphvizShowsNamesAsText(t *testing.T) {
	var text strings.Builder
	must(t, files.WriteGraphviz(&text, wired(t, "leaf>\"]; x [URL=\"y|\\N\\|&lt;b|two\nlines")))
	dot := exec.Command(peers.Need(t, "dot", "graphviz"), "-Tsvg")
	dot.Stdin = strings.NewReader(text.String())
	picture, err := dot.CombinedOutput()
	must(t, err)
	same(t, "nodes and edges", []int{strings.Count(string(picture), `class="node"`), strings.Count(string(picture), `class="edge"`)}, []int{5, 4})
	for _, label := range []string{`>&quot;]; x [URL=&quot;y<`, `>\N\<`, `>&amp;lt;b<`, `>two\nlines<`} {
		if !strings.Contains(string(picture), label) {
			t.Errorf("no label %s in %s", label, picture)
		}
	}
}
