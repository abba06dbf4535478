package routing_test

import (
	"fmt"
	"log"

	"github.com/heddle-sm/heddle/routing"
)

// smallTree has two leaves with hosts on ports 1 and 2, and two spines.
func smallTree() *routing.Graph {
	type trunks = []routing.Trunk
	return &routing.Graph{
		Switches: []routing.Switch{
			{GUID: 0xa1, LID: 1, Trunks: trunks{3: {Peer: 2, PeerPort: 1}, 4: {Peer: 3, PeerPort: 1}}},
			{GUID: 0xa2, LID: 2, Trunks: trunks{3: {Peer: 2, PeerPort: 2}, 4: {Peer: 3, PeerPort: 2}}},
			{GUID: 0xb1, LID: 3, Trunks: trunks{1: {Peer: 0, PeerPort: 3}, 2: {Peer: 1, PeerPort: 3}}},
			{GUID: 0xb2, LID: 4, Trunks: trunks{1: {Peer: 0, PeerPort: 4}, 2: {Peer: 1, PeerPort: 4}}},
		},
		EndPorts: []routing.EndPort{
			{GUID: 1, Name: "n1", LID: 5, Switch: 0, Port: 1},
			{GUID: 2, Name: "n2", LID: 6, Switch: 0, Port: 2},
			{GUID: 3, Name: "n3", LID: 7, Switch: 1, Port: 1},
			{GUID: 4, Name: "n4", LID: 8, Switch: 1, Port: 2},
		},
	}
}

func mustRoute(g *routing.Graph, o routing.Options) *routing.Result {
	result, err := routing.Route(g, o)
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func ExampleRoute() {
	g := smallTree()
	result, err := routing.Route(g, routing.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Engine, "because", result.Reason)
	fmt.Println("sound:", result.Verdict.Sound())
	fmt.Println("the first leaf reaches n3 and n4 by ports", result.Tables[0xa1].Port(7), "and", result.Tables[0xa1].Port(8))
	fmt.Println("shift congestion:", routing.Measure(g, result.Tables).ShiftCongestion)
	// Output:
	// fattree because the fabric is a regular tree of 2 levels, with 2 leaves
	// sound: true
	// the first leaf reaches n3 and n4 by ports 3 and 4
	// shift congestion: 1
}

func ExampleTransition() {
	g := smallTree()
	before := mustRoute(g, routing.Options{})

	g.Switches[1].Trunks[4], g.Switches[3].Trunks[2] = routing.Trunk{}, routing.Trunk{} // a cable is cut
	after := mustRoute(g, routing.Options{Previous: before})

	for i, stage := range routing.Transition(g, before.Tables, after.Tables) {
		fmt.Printf("stage %d: %d switches\n", i+1, len(stage))
	}
	fmt.Println("sound:", after.Verdict.Sound())
	// Output:
	// stage 1: 3 switches
	// stage 2: 1 switches
	// sound: true
}

func ExampleVerify() {
	g := smallTree()
	tables := mustRoute(g, routing.Options{}).Tables

	editor := tables[0xb2].Edit()
	editor.Set(8, 1) // back to the leaf that sent it
	verdict := routing.Verify(g, routing.Tables{0xa1: tables[0xa1], 0xa2: tables[0xa2], 0xb1: tables[0xb1], 0xb2: editor.Table()})
	fmt.Println(verdict.Broken[0])
	// Output:
	// LID 8 from switch 0x00000000000000a1: forwarding loop at 0x00000000000000a1/4
}

func ExampleResult_MulticastTree() {
	result := mustRoute(smallTree(), routing.Options{})
	tree := result.MulticastTree([]routing.Member{{LID: 5}, {LID: 8}})
	fmt.Printf("%05b %05b %05b\n", tree[0xa1].Position(0), tree[0xb1].Position(0), tree[0xa2].Position(0))
	// Output:
	// 01010 00110 01100
}
