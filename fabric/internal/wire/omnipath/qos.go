package omnipath

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A host maps an SL to the SC with its VL's number, a switch keeps a packet's SC, and every port
// sends SC n on VL n. So only hosts map SLs, and the tables that an armed link cannot change never have to.

// mostTurns is the length of the seam's arbitration tables.
const mostTurns = uint8(len(wire.VLTables{}.Low))

func (b *batch) WriteSLToVL(p wire.Port, want *wire.VLTables, reply func(error)) {
	b.setTogether(p.To, serviceLevels(&want.SLToVL), reply)
}

func (b *batch) WriteVLArbitration(p wire.Port, want *wire.VLTables, reply func(error)) {
	if !want.Arbitrates {
		reply(nil)
		return
	}
	b.setTogether(p.To, arbitration(p.Number, want.Low[:], want.High[:]), reply)
}

// PrepareLink marks the port first. If its link restarts, the mark goes with what follows it, and the port refuses to be armed.
// The mark rides on a Get, as the vendor's manager's does. A Set would have to name the state Init, which hfi1 refuses.
func (b *batch) PrepareLink(p wire.Port, planned *wire.VLTables, reply func(error)) {
	tables, err := linkTables(&p, planned)
	if err != nil {
		reply(err)
		return
	}
	mark := get(mad.AttrPortInfo, opa.PortsModifier(p.Number, 1)|opa.ConfigurationStarted, opa.PortInfoSize)
	b.add(agent(p.To), mark, func(_ []byte, err error) {
		if err != nil || len(tables) == 0 {
			reply(err)
			return
		}
		b.setTogether(p.To, tables, reply)
	})
}

// Tables returns those of a port that was given its VLTables, and may have been prepared.
func Tables(p wire.Port, prepared bool, given *wire.VLTables) (segments []opa.Segment) {
	if prepared {
		segments, _ = linkTables(&p, given) // it would not have been, had this failed
	}
	if given != nil && given.MapsSLs {
		segments = append(segments, serviceLevels(&given.SLToVL)...)
	}
	if given != nil && given.Arbitrates {
		segments = append(segments, arbitration(p.Number, given.Low[:], given.High[:])...)
	}
	return segments
}

// linkTables returns those that a port needs to be armed, less the ones that were planned and so are written already.
func linkTables(p *wire.Port, planned *wire.VLTables) (segments []opa.Segment, _ error) {
	own := opa.PortsModifier(p.Number, 1)
	if p.Far != nil {
		buffers, err := divideBuffers(p.Info, p.Far)
		if err != nil {
			return nil, err
		}
		lanes := SCToVL(min(p.Info.VLCap, p.Far.VLCap))
		segments = append(segments,
			opa.Segment{Attribute: opa.AttrSCToVLt, Modifier: own, Data: lanes},
			opa.Segment{Attribute: opa.AttrSCToVLnt, Modifier: own, Data: lanes},
			opa.Segment{Attribute: opa.AttrBufferControl, Modifier: own, Data: buffers})
	}
	if p.Switch != nil && p.Number != 0 {
		segments = append(segments, opa.Segment{Attribute: opa.AttrSCToSC, Modifier: opa.SCToSCModifier(p.Number), Data: oneToOne()})
	} else if planned == nil || !planned.MapsSLs {
		segments = append(segments, serviceLevels(new([16]uint8))...)
	}
	if planned == nil || !planned.Arbitrates {
		segments = append(segments, arbitration(p.Number, equalTurns(p.Info), nil)...)
	}
	return segments, nil
}

// setTogether writes attributes in one Aggregate, and fails with ErrNotStored if the port shows others afterwards.
func (b *batch) setTogether(to wire.Target, segments []opa.Segment, reply func(error)) {
	r := set(opa.AttrAggregate, uint32(len(segments)), opa.Aggregate(segments))
	b.addAll(to, []request{r}, func(_ int, rest []byte) error {
		for _, sent := range segments {
			shown, after, ok := opa.CutSegment(rest)
			if !ok || shown.Attribute != sent.Attribute || opa.SegmentFailed.Of(rest) {
				return fmt.Errorf("%s: %w", opa.AttributeName(sent.Attribute), wire.ErrNotStored)
			}
			if err := checkEcho(sent.Attribute, echoed(sent), shown.Data); err != nil {
				return err
			}
			rest = after
		}
		return nil
	}, reply)
}

// echoed returns the part of a Set that its reply must repeat.
func echoed(sent opa.Segment) []byte {
	if sent.Attribute == mad.AttrVLArbitration { // beyond its capacity a port may show anything
		return bytes.TrimRight(sent.Data, "\x00")
	}
	return sent.Data
}

// serviceLevels returns a host's maps. An SL that is dropped gets the management SC, as do the 16 that Heddle does not use.
func serviceLevels(slToVL *[16]uint8) []opa.Segment {
	toSC, toSL := bytes.Repeat([]byte{opa.ManagementVL}, opa.MapSize), bytes.Repeat([]byte{opa.ManagementVL}, opa.MapSize)
	copy(toSC, slToVL[:])
	for sl, sc := range slices.Backward(slToVL[:]) {
		if sc < opa.ManagementVL {
			toSL[sc] = uint8(sl)
		}
	}
	return []opa.Segment{{Attribute: opa.AttrSCToSL, Data: toSL}, {Attribute: opa.AttrSLToSC, Data: toSC}}
}

// SCToVL returns the table of both ends of a link that could have that many VLs.
func SCToVL(vls uint8) []byte {
	table := oneToOne()
	for sc := range table {
		if sc != opa.ManagementVL {
			table[sc] %= max(vls, 1)
		}
	}
	return table
}

func oneToOne() []byte {
	table := make([]byte, opa.MapSize)
	for i := range table {
		table[i] = byte(i)
	}
	return table
}

func arbitration(port uint8, low, high []fabric.LaneWeight) (segments []opa.Segment) {
	for section, turns := range [...][]fabric.LaneWeight{opa.ArbitrationLow: low, opa.ArbitrationHigh: high} {
		data := make([]byte, opa.ArbitrationSize)
		for i, turn := range turns {
			opa.ArbitrationVL(i).Put(data, turn.Lane)
			opa.ArbitrationWeight(i).Put(data, turn.Weight)
		}
		segments = append(segments, opa.Segment{Attribute: mad.AttrVLArbitration, Modifier: opa.ArbitrationModifier(port, section), Data: data})
	}
	return segments
}

// equalTurns lets each VL send one packet of the largest size in its turn.
func equalTurns(port *wire.PortInfo) (turns []fabric.LaneWeight) {
	const weightUnit = 64
	for vl := range min(port.Settings.VLs, port.LowArbitration) {
		turns = append(turns, fabric.LaneWeight{Lane: vl, Weight: uint8((port.Settings.MTU + packetOverhead) / weightUnit)})
	}
	return turns
}

// packetOverhead is the room that a packet's headers take in a buffer.
const packetOverhead = 128

// divideBuffers gives management room for four packets at the neighbour, and each VL with an MTU an equal
// part of the rest. None is shared, so that no VL can starve another and any neighbour can do it.
func divideBuffers(port, neighbour *wire.PortInfo) ([]byte, error) {
	const managementPackets = 4
	near, far := bytesOf(port.Raw, opa.PortInfoSize), bytesOf(neighbour.Raw, opa.PortInfoSize)
	unit, space := 8<<opa.PortBufferUnit.Of(far), int(opa.PortBufferSpace.Of(far))
	unitsFor := func(mtu uint16) int { return (int(mtu) + packetOverhead + unit - 1) / unit }
	var vls []uint8
	for vl := range port.VLCap {
		if opa.PortMTU(vl).Of(near) != 0 {
			vls = append(vls, vl)
		}
	}
	management := managementPackets * unitsFor(opa.Size)
	each := (space - management) / max(len(vls), 1)
	if each < unitsFor(port.Settings.MTU) {
		return nil, fmt.Errorf("its neighbour's %d bytes of buffers are too few for %d VLs with an MTU of %d", space*unit, len(vls), port.Settings.MTU)
	}
	table := make([]byte, opa.BufferControlSize)
	opa.BufferDedicated(opa.ManagementVL).Put(table, uint16(management))
	for _, vl := range vls {
		opa.BufferDedicated(vl).Put(table, uint16(each))
	}
	return table, nil
}
