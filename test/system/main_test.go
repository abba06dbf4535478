// Package system tests the heddle program as a whole, against software that we
// did not write: ibsim, OpenSM, infiniband-diags, curl and grpcurl.
package system

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/test/peers"
)

func TestMain(m *testing.M) { peers.RunWithHeddle(m) }

// A site is an ibsim, and the plan that it was cabled from.
type site struct {
	*peers.IBSim
	plan *fabric.Topology
}

func newSite(t *testing.T, shape string) site {
	t.Helper()
	t.Parallel()
	plan, err := sim.Shape(shape)
	if err != nil {
		t.Fatal(err)
	}
	return site{peers.StartIBSim(t, plan), plan}
}

func (s site) node(t *testing.T, name string) *fabric.Node {
	t.Helper()
	n, err := s.plan.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func (s site) host(t *testing.T, name string) peers.Host { return s.At(peers.ID(s.node(t, name))) }

// cable returns the console's name for a port.
func (s site) cable(t *testing.T, node string, port int) string {
	return fmt.Sprintf("%q[%d]", peers.ID(s.node(t, node)), port)
}

// inspect reads the fabric with the stock tools alone.
func (s site) inspect(t *testing.T) (*fabric.Topology, routing.Tables) {
	t.Helper()
	topology, err := files.ReadTopology("ibnetdiscover", strings.NewReader(s.Run(t, "ibnetdiscover")))
	if err != nil {
		t.Fatal(err)
	}
	dump, err := files.ReadTables("dump_fts", strings.NewReader(s.Run(t, "dump_fts")))
	if err != nil {
		t.Fatal(err)
	}
	return topology, dump.Tables
}

// requireSound judges what the stock tools read back.
func (s site) requireSound(t *testing.T) {
	t.Helper()
	topology, tables := s.inspect(t)
	graph := topology.Graph(fabric.Classes{})
	if err := routing.Verify(graph, tables).Err(); err != nil || len(graph.EndPorts) != topology.Summary().EndPorts {
		t.Fatalf("%d end ports have LIDs; %v", len(graph.EndPorts), err)
	}
	if links := s.Run(t, "iblinkinfo", "--line"); strings.Contains(links, "Initialize") || strings.Contains(links, "Armed") {
		t.Fatalf("not every port is active:\n%s", links)
	}
}
