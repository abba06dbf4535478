package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
)

// WriteSlurm prints topology.conf for Slurm's tree plugin. Each host stands once,
// under a switch that has nothing but hosts, and hosts that are connected have a switch in common.
func WriteSlurm(to io.Writer, t *fabric.Topology) error {
	tree := newSlurmTree(t)
	if len(tree.lines) == 0 {
		return errors.New("no adapter on a switch has a host name in its description: run rdma-ndd on the hosts, or give a node name map")
	}
	w := bufio.NewWriter(to)
	fmt.Fprint(w, "# topology.conf, for TopologyPlugin=topology/tree\n")
	for _, n := range tree.nameless {
		// Scripts search this file, and Slurm acts on a backslash even here.
		fmt.Fprintf(w, "# Left out, with no host name: %s (%v)\n", notInComment.ReplaceAllString(n.Name(), "_"), n.GUID)
	}
	for _, s := range tree.lines {
		if len(s.children) == 0 {
			fmt.Fprintf(w, "SwitchName=%s Nodes=%s\n", s.name, hostlist.Compress(s.hosts))
			continue
		}
		var names []string
		for _, child := range s.children {
			names = append(names, child.name)
		}
		fmt.Fprintf(w, "SwitchName=%s Switches=%s\n", s.name, hostlist.Compress(names))
	}
	return w.Flush()
}

var (
	notInComment = regexp.MustCompile(`[^\w .-]`)
	notInName    = regexp.MustCompile(`[^\w-]+`)
)

// slurmHost returns the short host name, by which Slurm knows a node, or nothing.
func slurmHost(n *fabric.Node) string {
	host, _, _ := strings.Cut(SchedulerHost(n.Description), ".")
	return host
}

// slurmSwitchName leaves room, within Slurm's 64 characters, for a GUID and a suffix.
func slurmSwitchName(n *fabric.Node) string {
	name := n.Description
	if strings.HasPrefix(name, "MF0;") {
		name = n.HostName()
	}
	name = strings.Trim(notInName.ReplaceAllString(name, "-"), "-")
	return cmp.Or(name[:min(len(name), 36)], "switch")
}
