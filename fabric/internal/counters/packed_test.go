package counters

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

func TestPackingLosesNoField(t *testing.T) {
	want := series{
		PortCounters: fabric.PortCounters{
			Port: fabric.PortID{Node: 1, Number: 2}, Totals: fabric.Counts{3, fabric.XmitWait: math.MaxUint64}, Recent: fabric.Counts{4, fabric.XmitWait: 5},
			Shown: fabric.Counts{6, fabric.XmitWait: 7}, Interval: 8, Read: time.Unix(9, 0), Cleared: &fabric.Counts{10}, WaitShare: 0.11,
			LoopDiscards: 12, LoopRelayErrors: 13, Stuck: 14, Resets: 15, Health: &fabric.LinkHealth{Quality: 3}, Failure: "silent",
		},
		asked: time.Unix(16, 0), waitTick: 17, tickSpeed: fabric.NDR, reset: true, wasCleared: true,
	}
	for _, part := range []any{want, want.PortCounters} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("%s is not tried", field.Name)
			}
		}
	}
	var packed packedSeries
	var got series
	want.pack(&packed)
	packed.unpack(want.Port, &got)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
