package fabric_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// disturb changes a few ports of a topology, and may drain a switch out of it. It shares the other nodes.
func disturb(t *testing.T, whole *fabric.Topology, random *rand.Rand) (changed, rest *fabric.Topology) {
	nodes := slices.Clone(whole.Nodes())
	for range 3 {
		at := random.IntN(len(nodes))
		n := *nodes[at]
		n.Ports = slices.Clone(n.Ports)
		switch p := &n.Ports[random.IntN(len(n.Ports))]; random.IntN(3) {
		case 0:
			p.State = fabric.Init + fabric.PortState(2*random.IntN(2))
		case 1:
			p.LID = fabric.LID(random.IntN(3) * (1000 + at))
		default:
			p.Speed, n.Description = fabric.Speed(random.IntN(9)), []string{"host", "Aggregation Node"}[random.IntN(2)]
		}
		nodes[at] = &n
	}
	changed, err := fabric.NewTopology(whole.Origin(), nodes)
	if err != nil {
		t.Fatal(err)
	}
	victim := nodes[random.IntN(len(nodes))]
	rest, _ = changed.Drained([]fabric.Drain{{Port: victim.PortID(uint8(random.IntN(2)))}})
	return changed, rest
}

func TestAGraphAfterChangesIsTheGraphFromNothing(t *testing.T) {
	whole, err := sim.Shape("fattree:4")
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range whole.Nodes() {
		for number := range n.Ports {
			n.Ports[number].State, n.Ports[number].LID = fabric.Active, fabric.LID(1+i)
		}
	}
	random, last := rand.New(rand.NewPCG(1, 1)), whole
	graph := last.Graph(fabric.Classes{})
	for step := range 300 {
		var next *fabric.Topology
		whole, next = disturb(t, whole, random)
		graph, last = next.GraphAfter(fabric.Classes{}, last, graph), next
		if want := next.Graph(fabric.Classes{}); !reflect.DeepEqual(graph, want) {
			t.Fatalf("step %d: got %+v\nwant %+v", step, graph, want)
		}
	}
}
