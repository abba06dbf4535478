package smp

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// One lost link silences every device whose route crosses it, and near the
// manager that is most of the fabric. Waiting for each in turn would take
// minutes, so the batch finds the first silent switch and gives up on all behind it.
// A switch may also ignore its own requests and still pass others on, so that
// takes a second silence, from beyond it.

// markSilent marks a queue silent. If other queues are waiting, the switches on the way
// to it are asked ahead of them.
func (b *Batch) markSilent(q *queue) {
	explained := b.cutOff(q)
	q.silent, b.anySilent = true, true
	if explained || b.nextQueue() == nil {
		return
	}
	b.feedWhile(func() bool { return true }) // a switch's own jobs say whether it is slow, and which M_Key it has
	for hops := len(q.device.path) - 1; hops > 0; hops-- {
		on := device{path: q.device.path[:hops]}
		if way := b.queues[on]; way == nil || len(way.jobs) == 0 && way.flying == 0 {
			b.Get(Target{Path: on.path, Switch: true}, mad.AttrNodeInfo, 0, func(*mad.Data, error) {})
		}
		b.queues[on].silentBeyond = true
		b.ready.promote(b.queues[on])
	}
}

// cutOff reports whether the queue's device is silent, or the way to it broken.
func (b *Batch) cutOff(q *queue) bool {
	for hops := 1; b.anySilent && hops < len(q.device.path); hops++ {
		if way := b.queues[device{path: q.device.path[:hops]}]; way != nil && way.silent && way.silentBeyond {
			return true
		}
	}
	return q.silent
}
