package sim_test

import (
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/transport"
	"github.com/heddle-sm/heddle/routing"
)

const loopLID = 64

// loop sends packets from left to right by port 2, and back by the given port.
func (r rig) loop(back uint8, packets int) {
	r.bringUp()
	for path, exit := range map[mad.Path]uint8{toLeft: 2, toRight: back} {
		r.mustSetTop(path, loopLID)
		r.ask(directed(path, mad.Set, mad.AttrLinearTable, 1, mad.Data{exit}))
	}
	for range packets {
		must(r.t, r.port.Send(performance(loopLID, mad.Send, 0, 0)))
	}
}

func performance(lid uint16, method mad.Method, attribute mad.Attribute, port uint8) *transport.Packet {
	p := routed(lid, method, attribute)
	p.QP, p.MAD[1] = 1, byte(mad.ClassPerformance)
	(*mad.PortCounters)(body(p).Data()).SetPortSelect(port)
	return p
}

func (r rig) counter(node fabric.GUID, port uint8, c fabric.Counter) uint64 {
	reply := r.ask(performance(uint16(node), mad.Get, mad.AttrPortCounters, port))
	return (*mad.PortCounters)(reply.Data()).Counter(uint8(c))
}

func TestPacketsCirculateUntilTheirEntryGoes(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.loop(3, 3)
		time.Sleep(time.Minute)
		wide := (*mad.PortCountersExtended)(r.ask(performance(2, mad.Get, mad.AttrPortCountersExtended, 3)).Data()).Traffic()
		equal(t, "millions of packets received in a minute, by 3 that take 300 ns a lap", (wide[3]+500)/1e6, 600)
		equal(t, "the narrow data counter", r.counter(left, 3, fabric.RcvData), 1<<32-1)
		r.Tamper(right, loopLID, routing.NoRoute)
		equal(t, "packets left", r.Circulating(), 0)
		equal(t, "relay errors", r.counter(right, 2, fabric.RcvSwitchRelayErrors), 3)
	})
}

func TestNoLoopTurnsBackAlongItsCable(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.loop(2, 1)
		equal(t, "packets", r.Circulating(), 0)
	})
}

func TestCorruptCableStarvesItsLoop(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.loop(3, 4)
		r.Corrupt(at(left, 3), 1e-9)
		time.Sleep(time.Minute)
		equal(t, "packets left", r.Circulating(), 0)
		equal(t, "errors at the receiver", r.counter(left, 3, fabric.RcvErrors), 4)
		equal(t, "errors in the other direction", r.counter(right, 3, fabric.RcvErrors), 0)
		equal(t, "marked packets downstream", r.counter(right, 2, fabric.RcvRemotePhysicalErrors), 4)
	})
}

func TestUnpluggingEndsALoop(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.loop(3, 2)
		r.Unplug(at(left, 3))
		equal(t, "packets left", r.Circulating(), 0)
		equal(t, "times down", r.counter(left, 3, fabric.LinkDowned), 1)
	})
}
