package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

// Log numbers the events and queues them. If the writer has fallen far behind,
// the oldest in the queue are lost, which leaves a gap in the numbers.
func (h *History) Log(events ...fabric.Event) {
	if len(events) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range events {
		h.sequence++
		e.Sequence, e.Time = h.sequence, cmp.Or(e.Time, time.Now())
		h.events = append(h.events, e)
	}
	h.events = h.events[max(0, len(h.events)-queuedEvents):]
	close(h.logged)
	h.logged = make(chan struct{})
	h.wakeWriter()
}

// LastEvent returns the newest sequence number, and a channel that is closed
// when there is a newer one. A reader that is slow to come back holds nothing up.
func (h *History) LastEvent() (sequence uint64, newer <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sequence, h.logged
}

// Events returns up to limit events whose numbers are above after, oldest first.
func (h *History) Events(after uint64, limit int) (events []fabric.Event, _ error) {
	// The queue is taken first: an event leaves it only once it is in the file.
	queued := h.queuedEventsAfter(after)
	if h.file != nil {
		err := h.file.view(func(tx *bolt.Tx) error {
			return bucketOf(tx, eventsBucket).scan(number(after), func(_, value []byte) (bool, error) {
				var e fabric.Event
				if err := json.Unmarshal(value, &e); err != nil {
					return false, err
				}
				if len(events) >= limit || len(queued) > 0 && e.Sequence >= queued[0].Sequence {
					return false, nil
				}
				if e.Sequence > after {
					events = append(events, e)
				}
				return true, nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return append(events, queued[:min(len(queued), limit-len(events))]...), nil
}

// queuedEventsAfter shares the queue's elements, which are never changed.
func (h *History) queuedEventsAfter(sequence uint64) []fabric.Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return eventsAfter(h.events, sequence)
}

func eventsAfter(events []fabric.Event, sequence uint64) []fabric.Event {
	first := slices.IndexFunc(events, func(e fabric.Event) bool { return e.Sequence > sequence })
	if first < 0 {
		return nil
	}
	return events[first:]
}

func (w *writer) writeEvents() error {
	events := w.queuedEventsAfter(0)
	if len(events) == 0 {
		return nil
	}
	last := events[len(events)-1].Sequence
	err := w.file.update(func(tx *bolt.Tx) error {
		b := appendOnly(tx, eventsBucket)
		for _, e := range events {
			if err := b.putJSON(e.Sequence, e); err != nil {
				return err
			}
		}
		if err := b.SetSequence(last); err != nil {
			return err
		}
		return w.expireEvents(tx)
	})
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = eventsAfter(w.events, last)
	}
	return err
}

func (w *writer) expireEvents(tx *bolt.Tx) error {
	const usualEventSize, fewestKept = 512, 1000
	b := bucketOf(tx, eventsBucket)
	kept := uint64(max(fewestKept, w.keep.MaxBytes/eventShare/usualEventSize))
	return b.deleteWhile(nil, func(key, sealed []byte) bool {
		if binary.BigEndian.Uint64(key)+kept <= b.Sequence() {
			return true
		}
		var e fabric.Event
		value, err := unseal(key, sealed)
		return err == nil && json.Unmarshal(value, &e) == nil && time.Since(e.Time) > w.keep.MaxAge
	})
}

func (b bucket) putJSON(key uint64, record any) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.put(number(key), value)
}
