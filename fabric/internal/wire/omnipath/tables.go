package omnipath

import (
	"iter"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// runs cuts a list into stretches whose numbers follow each other, of at most limit items, and yields where each begins and its length.
func runs(length, limit int, number func(i int) int) iter.Seq2[int, int] {
	return func(yield func(first, count int) bool) {
		for first := 0; first < length; {
			count := 1
			for count < limit && first+count < length && number(first+count) == number(first)+count {
				count++
			}
			if !yield(first, count) {
				return
			}
			first += count
		}
	}
}

func inOrder(i int) int { return i }

const pkeysPerSMP = opa.BlocksPerSMP * mad.PKeysPerBlock

// pkeyRuns yields the modifier and the length of each MAD that it takes to cover a table.
func pkeyRuns(p *wire.Port, capacity int) iter.Seq2[uint32, int] {
	return func(yield func(uint32, int) bool) {
		for first, count := range runs((capacity+mad.PKeysPerBlock-1)/mad.PKeysPerBlock, opa.BlocksPerSMP, inOrder) {
			if !yield(opa.PKeyModifier(p.Number, first, count), count*opa.BlockSize) {
				return
			}
		}
	}
}

func (b *batch) ReadPKeys(p wire.Port, capacity int, reply func([]fabric.PKey, error)) {
	var requests []request
	for modifier, size := range pkeyRuns(&p, capacity) {
		requests = append(requests, get(mad.AttrPKeyTable, modifier, size))
	}
	keys := make([]fabric.PKey, capacity)
	take := func(run int, data []byte) error {
		rest := keys[run*pkeysPerSMP:]
		for i := range min(len(rest), pkeysPerSMP) {
			rest[i] = fabric.PKey(opa.PKey(i).Of(data))
		}
		return nil
	}
	b.addAll(p.To, requests, take, func(err error) { reply(keys, err) })
}

// WritePKeys sends the whole table, which on all known hardware is one block.
func (b *batch) WritePKeys(p wire.Port, capacity int, _, want []fabric.PKey, reply func(error)) {
	var requests []request
	for modifier, size := range pkeyRuns(&p, capacity) {
		data, count := make([]byte, size), min(len(want), pkeysPerSMP)
		for i, key := range want[:count] {
			opa.PKey(i).Put(data, uint16(key))
		}
		requests, want = append(requests, set(mad.AttrPKeyTable, modifier, data)), want[count:]
	}
	b.setAll(p.To, requests, reply)
}

func (b *batch) ReadLFT(to wire.Target, blocks int, reply func(int, routing.Block, error)) {
	b.exchangeLFT(to, nil, blocks, inOrder, reply)
}

func (b *batch) WriteLFT(to wire.Target, want *routing.Table, blocks []int, reply func(int, routing.Block, error)) {
	fill := func(block int, data []byte) { *(*routing.Block)(data) = want.Block(block) }
	b.exchangeLFT(to, fill, len(blocks), func(i int) int { return blocks[i] }, reply)
}

// exchangeLFT writes blocks, or with no fill reads them. Each MAD is built as it is sent, since a fabric's tables are large.
func (b *batch) exchangeLFT(to wire.Target, fill func(block int, data []byte), blocks int, number func(int) int, reply func(int, routing.Block, error)) {
	var requests []request
	var firsts []int
	for i, count := range runs(blocks, opa.BlocksPerSMP, number) {
		r := get(mad.AttrLinearTable, opa.LFTModifier(number(i), count), count*opa.BlockSize)
		if fill != nil {
			r.method = mad.Set
		}
		requests, firsts = append(requests, r), append(firsts, number(i))
	}
	b.jobs.Add(&smp.Job{To: agent(to), Count: len(requests), Long: &smp.Long{
		Ask: func(i int, header *mad.MAD, data []byte) (length int) {
			requests[i].ask(header, data)
			for ; fill != nil && length < requests[i].size; length += opa.BlockSize {
				fill(firsts[i]+length/opa.BlockSize, data[length:])
			}
			return length
		},
		Reply: func(i int, data []byte, err error) {
			data, err = requests[i].take(data, err)
			for at := 0; at < len(data); at += opa.BlockSize {
				reply(firsts[i]+at/opa.BlockSize, routing.Block(data[at:]), err)
			}
		},
	}})
}

// One of the seam's MFT blocks is four of Omni-Path's, at each position of 64 ports.
const mftBlocks = wire.MLIDsPerBlock / opa.MLIDsPerBlock

func positions(ports int) int { return (ports-1)/opa.PortsPerPosition + 1 }

func (b *batch) ReadMFT(to wire.Target, ports, block int, reply func(*wire.MFTBlock, error)) {
	var requests []request
	for position := range positions(ports) {
		requests = append(requests, get(mad.AttrMulticastTable, opa.MFTModifier(position, block*mftBlocks, mftBlocks), mftBlocks*opa.BlockSize))
	}
	entries := new(wire.MFTBlock)
	take := func(position int, data []byte) error {
		exist := uint64(1)<<(ports-position*opa.PortsPerPosition) - 1
		for i := range entries {
			entries[i][position] = opa.MFTMask(i).Of(data) & exist
		}
		return nil
	}
	b.addAll(to, requests, take, func(err error) { reply(entries, err) })
}

func (b *batch) WriteMFT(to wire.Target, ports, block int, held, want *wire.MFTBlock, reply func(error)) {
	var requests []request
	for position := range positions(ports) {
		data, stale := make([]byte, mftBlocks*opa.BlockSize), held == nil
		for i := range want {
			opa.MFTMask(i).Put(data, want[i][position])
			stale = stale || held[i][position] != want[i][position]
		}
		if stale {
			requests = append(requests, set(mad.AttrMulticastTable, opa.MFTModifier(position, block*mftBlocks, mftBlocks), data))
		}
	}
	b.setAll(to, requests, reply)
}
