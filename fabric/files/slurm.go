package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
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
			fmt.Fprintf(w, "SwitchName=%s Nodes=%s\n", s.name, hostlist(s.hosts))
			continue
		}
		var names []string
		for _, child := range s.children {
			names = append(names, child.name)
		}
		fmt.Fprintf(w, "SwitchName=%s Switches=%s\n", s.name, hostlist(names))
	}
	return w.Flush()
}

var (
	notInComment = regexp.MustCompile(`[^\w .-]`)
	notInName    = regexp.MustCompile(`[^\w-]+`)
	numbered     = regexp.MustCompile(`^(.*\D)(\d{1,9})$`)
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

// hostlist folds names into Slurm's ranges, as in node[01-04,07].
func hostlist(names []string) string {
	type entry struct {
		prefix, digits string
		number         int
	}
	var entries []entry
	for _, name := range names {
		e := entry{prefix: name}
		if m := numbered.FindStringSubmatch(name); m != nil {
			e.prefix, e.digits = m[1], m[2]
			e.number, _ = strconv.Atoi(e.digits)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(len(a.digits), len(b.digits)), cmp.Compare(a.number, b.number))
	})
	var groups []string
	for len(entries) > 0 {
		head, size := entries[0], 1
		for head.digits != "" && size < len(entries) && entries[size].prefix == head.prefix {
			size++
		}
		var ranges []string
		for i := 0; i < size; i++ {
			first := entries[i]
			// Slurm pads every number of a range to the width of its first.
			for i+1 < size && entries[i+1].digits == fmt.Sprintf("%0*d", len(first.digits), entries[i].number+1) {
				i++
			}
			ranges = append(ranges, first.digits)
			if entries[i] != first {
				ranges[len(ranges)-1] += "-" + entries[i].digits
			}
		}
		entries = entries[size:]
		if size == 1 {
			groups = append(groups, head.prefix+head.digits)
		} else {
			groups = append(groups, head.prefix+"["+strings.Join(ranges, ",")+"]")
		}
	}
	return strings.Join(groups, ",")
}
