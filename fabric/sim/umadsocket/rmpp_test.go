package umadsocket

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A program is one agent of the SA's class, on a host with LID 5 whose packets to itself need no manager.
type program struct {
	*testing.T
	*file
}

func withPrograms(t *testing.T, clientCuts, serverCuts bool, story func(client, server program)) {
	synctest.Test(t, func(t *testing.T) {
		host := &fabric.Node{GUID: 1, Type: fabric.Adapter, Ports: []fabric.Port{{}, {GUID: 1, LID: 5}}}
		plan, err := fabric.NewTopology(host.PortID(1), []*fabric.Node{host})
		if err != nil {
			t.Fatal(err)
		}
		simulator := sim.NewOmniPath(plan, 1)
		defer simulator.Close()
		start := func(c call) (program, error) {
			f := newFile(nil, simulator, host.PortID(1))
			_, err := f.register(&c)
			return program{t, f}, err
		}
		serving := call{Class: 3, Version: 0x80, RMPPVersion: 1, UserRMPP: serverCuts, Methods: [2]uint64{1 << 0x12}}
		client, err1 := start(call{Class: 3, Version: 0x80, RMPPVersion: 1, UserRMPP: clientCuts})
		server, err2 := start(serving)
		if _, clash := start(serving); err1 != nil || err2 != nil || clash == nil {
			t.Fatalf("registering gave %v and %v, and a second server %v", err1, err2, clash)
		}
		story(client, server)
	})
}

func (p program) write(timeoutMS, retries uint32, message []byte) {
	p.locked(func() {
		p.agents[0].send(&header{TimeoutMS: timeoutMS, Retries: retries, QP: [4]byte{3: 1}, LID: [2]byte{1: 5}}, bytes.Clone(message))
	})
}

// read returns nil if nothing is waiting.
func (p program) read() (status uint32, message []byte) {
	synctest.Wait()
	select {
	case frame := <-p.unread:
		return binary.NativeEndian.Uint32(frame[4:]), frame[headerSize:]
	default:
		return 0, nil
	}
}

func getTable() []byte { return []byte{0x80, 3, 0x80, 0x12, 15: 7, 55: 0} }

// ask has the client send a request, and returns the header of the server's reply and 70 segments of records.
func ask(client, server program) (header, records []byte) {
	client.write(1000, 0, getTable())
	_, header = server.read()
	header[3], header[26] = 0x92, 1
	records = make([]byte, 69*1992+100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(records)
	return header, records
}

func word(packet []byte, offset int) int { return int(binary.BigEndian.Uint32(packet[offset:])) }

func TestAProgramThatDoesItsOwnRMPPGetsSegmentsAsItsWindowAllows(t *testing.T) {
	withPrograms(t, true, false, func(client, server program) {
		header, records := ask(client, server)
		server.write(0, 0, append(header, records...))
		var got []byte
		for _, windowEnd := range []int{1, 3, 70} {
			ack := getTable()
			ack[24], ack[25], ack[26], ack[31], ack[35] = 1, 2, 1, byte(len(got)/1992), byte(windowEnd)
			client.write(0, 0, ack)
			for _, packet := client.read(); packet != nil; _, packet = client.read() {
				number := len(got)/1992 + 1
				flags, length := map[int]byte{1: 2, 70: 4}[number]|1, map[int]int{1: len(records) + 70*20, 70: 120}[number]
				if number > windowEnd || packet[25] != 1 || packet[26] != flags || word(packet, 28) != number || word(packet, 32) != length {
					t.Fatalf("segment %d, in a window up to %d: % x", number, windowEnd, packet[24:36])
				}
				got = append(got, packet[56:]...)
			}
		}
		if !bytes.Equal(got, records) {
			t.Errorf("got %d bytes, which are not the %d that were sent", len(got), len(records))
		}
	})
}

func TestSegmentsAreAcknowledgedAndGathered(t *testing.T) {
	withPrograms(t, false, true, func(client, server program) {
		header, records := ask(client, server)
		windowEnd := 1
		for number := 1; number <= 70; number++ {
			packet := append(bytes.Clone(header), records[(number-1)*1992:min(number*1992, len(records))]...)
			packet[24], packet[25], packet[26], packet[31], packet[35] = 1, 1, map[int]byte{1: 2, 70: 4}[number]|1, byte(number), 120
			if number > windowEnd {
				t.Fatalf("the window ends at %d", windowEnd)
			}
			server.write(0, 0, packet)
			if _, ack := server.read(); ack != nil && ack[3] == 0x12 && ack[25] == 2 && word(ack, 28) == number {
				windowEnd = word(ack, 32)
			}
		}
		if _, whole := client.read(); windowEnd <= 70 || whole == nil || !bytes.Equal(whole[56:], records) {
			t.Errorf("got %d bytes for %d, and a window up to %d", len(whole), 56+len(records), windowEnd)
		}
	})
}

func TestARequestIsRepeatedAndThenHandedBack(t *testing.T) {
	withPrograms(t, false, false, func(client, server program) {
		client.write(100, 2, getTable())
		<-time.After(time.Second)
		status, notice := client.read()
		if copies := len(server.unread); copies != 3 || status != uint32(syscall.ETIMEDOUT) || len(notice) != 24 {
			t.Fatalf("%d copies were sent, and it got status %d with %d bytes", copies, status, len(notice))
		}
		_, late := server.read()
		late[3] = 0x92
		server.write(0, 0, late)
		if _, reply := client.read(); reply != nil {
			t.Error("a reply came after its request's timeout")
		}
	})
}
