package routing

import (
	"fmt"
	"testing"
)

func forEachTree(b *testing.B, bench func(b *testing.B, f *fabric, leaves int32)) {
	for _, radix := range []int{24, 36, 56} {
		b.Run(fmt.Sprint("fattree:", radix), func(b *testing.B) {
			b.ReportAllocs()
			bench(b, fatTree(1, radix), int32(radix*radix/2))
		})
	}
}

func BenchmarkRoute(b *testing.B) {
	forEachTree(b, func(b *testing.B, f *fabric, _ int32) {
		for b.Loop() {
			f.routeSoundly(b, Options{})
		}
	})
}

func BenchmarkRouteTorus(b *testing.B) {
	f := grid(1, 12, 4, true)
	for b.Loop() {
		f.routeSoundly(b, Options{})
	}
}

func BenchmarkVerify(b *testing.B) {
	forEachTree(b, func(b *testing.B, f *fabric, _ int32) {
		tables := f.routeSoundly(b, Options{}).Tables
		for b.Loop() {
			Verify(&f.Graph, tables)
		}
	})
}

func BenchmarkTakeover(b *testing.B) {
	forEachTree(b, func(b *testing.B, f *fabric, _ int32) {
		tables := f.routeSoundly(b, Options{}).Tables
		for b.Loop() {
			f.routeSoundly(b, Options{Found: tables})
		}
	})
}

// benchmarkRepair times routing, verifying and staging.
func benchmarkRepair(b *testing.B, whole, damaged *fabric) {
	before, blocks := whole.routeSoundly(b, Options{}), 0
	for b.Loop() {
		after := damaged.routeSoundly(b, Options{Previous: before})
		Transition(&damaged.Graph, before.Tables, after.Tables)
		blocks = changedBlocks(before.Tables, after.Tables)
	}
	b.ReportMetric(float64(blocks), "blocks")
}

func BenchmarkCutCable(b *testing.B) {
	forEachTree(b, func(b *testing.B, f *fabric, _ int32) {
		benchmarkRepair(b, f, f.withCut(outlet{7, uint8(len(f.Switches[7].Trunks) - 1)}))
	})
}

func BenchmarkLostSpine(b *testing.B) {
	forEachTree(b, func(b *testing.B, f *fabric, leaves int32) { benchmarkRepair(b, f, f.withoutSwitch(leaves+7)) })
}

func BenchmarkMulticastTree(b *testing.B) {
	f := fatTree(1, 36)
	r, members := f.routeSoundly(b, Options{}), make([]Member, len(f.EndPorts))
	for i, e := range f.EndPorts {
		members[i].LID = e.LID
	}
	for b.Loop() {
		r.MulticastTree(members)
	}
}
