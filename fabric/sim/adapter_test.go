package sim_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// latest empties a driver's queue.
func latest(a *sim.Adapter) (last sim.Event) {
	for len(a.Events()) > 0 {
		last = <-a.Events()
	}
	return last
}

func TestADriverSeesItsPortAndItsPackets(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		b, err := r.Attach(at(hostB, 1))
		must(t, err)
		equal(t, "the first state", latest(b).Status.State, fabric.Init)
		r.bringUp()
		status := latest(b).Status
		equal(t, "the state and the LID", [2]int{int(status.State), int(status.LID)}, [2]int{int(fabric.Active), 4})

		request := directed("\x01\x02", mad.Get, mad.AttrNodeInfo, 0, mad.Data{})
		body(request).SetHopPointer(1)
		b.Send(sim.Datagram{LID: request.LID, Payload: request.MAD})
		reply := mad.MAD(latest(b).Packet.Payload)
		equal(t, "who answered", (*mad.NodeInfo)(reply.Data()).NodeGUID(), uint64(left))
		equal(t, "the hop pointer on the last cable", reply.HopPointer(), 1)

		b.Send(sim.Datagram{LID: 4, DestinationQP: 7, Payload: []byte("hello")})
		equal(t, "a datagram to itself", string(latest(b).Packet.Payload), "hello")
		equal(t, "the firmware answers SMInfo", b.Process(routed(4, mad.Get, mad.AttrSMInfo).MAD) != nil, false)

		b.Detach()
		_, open := <-b.Events()
		equal(t, "events go on", open, false)
	})
}
