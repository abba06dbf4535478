package verify

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestAnExceptionToAFullSetMayNotBeFull(t *testing.T) {
	host := &fabric.Node{GUID: 0xA0, Type: fabric.Adapter, Ports: []fabric.Port{1: {GUID: 0xA1}, 2: {GUID: 0xA2}}}
	topology, err := fabric.NewTopology(fabric.PortID{}, []*fabric.Node{host})
	if err != nil {
		t.Fatal(err)
	}
	g := newGrants([]fabric.Partition{{Key: fabric.DefaultPartition, Ordered: true, Members: []fabric.Member{{Set: fabric.AllPorts, Full: true}, {GUID: 0xA1}}}})
	full := []fabric.PKey{0xFFFF}
	if excepted, other := g.check(topology, host.PortID(1), full), g.check(topology, host.PortID(2), full); excepted == nil || other != nil || g.open {
		t.Errorf("the exception gets %v, the other port %v, and open is %v", excepted, other, g.open)
	}
}
