package sim_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/fabric/transport"
)

func blockWriter(t testing.TB) func() {
	f := sim.New(shape(t, "fattree:4"), 1)
	t.Cleanup(f.Close)
	port := attach(t, f, zeroPort)
	request, reply := directed("\x01\x03\x03", mad.Set, mad.AttrLinearTable, 0, mad.Data{}), new(transport.Packet)
	return func() {
		if port.Send(request) != nil || port.Receive(reply) != nil {
			t.Fatal("no reply")
		}
	}
}

func TestPacketsAllocateNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, blockWriter(t)); n != 0 {
		t.Errorf("a round trip allocates %v times", n)
	}
}

func BenchmarkWriteBlock(b *testing.B) {
	for write := blockWriter(b); b.Loop(); {
		write()
	}
}

func BenchmarkLargestFatTree(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		sim.New(shape(b, "fattree:56"), 1).Close()
	}
}
