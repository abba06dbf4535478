package smp

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// One lost cable silences every device whose route crosses it, and near the
// manager that is most of the fabric. Waiting for each in turn would take
// minutes, so the batch finds the first silent switch and gives up on all behind it.
// A switch may also ignore its own requests and still pass others on, so that
// takes a second silence, from beyond it.

// giveUp marks a lane silent. If other lanes are waiting, the switches on the way
// to it are asked ahead of them.
func (b *Batch) giveUp(l *lane) {
	explained := b.cutOff(l)
	l.silent, b.anySilent = true, true
	if explained || b.ready.first == nil {
		return
	}
	for hops := len(l.device.path) - 1; hops > 0; hops-- {
		on := device{path: l.device.path[:hops]}
		if way := b.lanes[on]; way == nil || len(way.jobs) == 0 && way.flying == 0 {
			b.Get(Target{Path: on.path, Switch: true}, mad.AttrNodeInfo, 0, func(*mad.Data, error) {})
		}
		b.lanes[on].silentBeyond = true
		b.ready.promote(b.lanes[on])
	}
}

// cutOff reports whether the lane's device is silent, or the way to it broken.
func (b *Batch) cutOff(l *lane) bool {
	for hops := 1; b.anySilent && hops < len(l.device.path); hops++ {
		if way := b.lanes[device{path: l.device.path[:hops]}]; way != nil && way.silent && way.silentBeyond {
			return true
		}
	}
	return l.silent
}
