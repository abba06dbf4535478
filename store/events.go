package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

// Keys of history.db's meta bucket.
const (
	// An event can be read before it is stored, so the file reserves numbers ahead of its
	// newest. A clean stop gives them back, and a start after a kill skips them.
	reservedKey     = "reserved_sequence"
	reservedNumbers = 1_000_000

	lastAuditKey = "last_audit"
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
		if e.Revision != 0 {
			h.lastAudit = e
		}
	}
	h.events = h.events[max(0, len(h.events)-queuedEvents):]
	close(h.logged)
	h.logged = make(chan struct{})
	h.wakeWriter()
}

// LastEvent returns a number that no event is above, and a channel that is closed
// when one is. A reader that is slow to come back holds nothing up.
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

// BeforeLast returns the number after which come the last n events, or all if there are fewer.
func (h *History) BeforeLast(n uint64) (after uint64, _ error) {
	queued := h.queuedEventsAfter(0)
	if n < uint64(len(queued)) {
		return queued[uint64(len(queued))-n-1].Sequence, nil
	}
	if h.file == nil {
		return 0, nil
	}
	n -= uint64(len(queued))
	err := h.file.view(func(tx *bolt.Tx) error {
		c := bucketOf(tx, eventsBucket).Cursor()
		for key, _ := c.Last(); key != nil; key, _ = c.Prev() {
			switch sequence := binary.BigEndian.Uint64(key); {
			case len(queued) > 0 && sequence >= queued[0].Sequence: // it was stored meanwhile
			case n == 0:
				after = sequence
				return nil
			default:
				n--
			}
		}
		return nil
	})
	return after, err
}

// LastAudit returns the newest event that came with a revision of the Intent, even
// one that is no longer kept, or the zero Event.
func (h *History) LastAudit() fabric.Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lastAudit
}

func (h *History) loadEventMarks(tx *bolt.Tx) error {
	meta := bucketOf(tx, metaBucket)
	h.sequence = bucketOf(tx, eventsBucket).Sequence()
	reserved, err := meta.get([]byte(reservedKey))
	if err != nil {
		return err
	}
	if reserved != nil {
		h.sequence = max(h.sequence, binary.BigEndian.Uint64(reserved))
	}
	audit, err := meta.get([]byte(lastAuditKey))
	if err != nil || audit == nil {
		return err
	}
	return json.Unmarshal(audit, &h.lastAudit)
}

func (h *History) reserveNumbers(tx *bolt.Tx) error {
	last, _ := h.LastEvent()
	return errors.Join(bucketOf(tx, eventsBucket).SetSequence(last), bucketOf(tx, metaBucket).put([]byte(reservedKey), number(last+reservedNumbers)))
}

// releaseNumbers lets the next start go on from the last number that was given out.
func (h *History) releaseNumbers(tx *bolt.Tx) error {
	last, _ := h.LastEvent()
	return errors.Join(bucketOf(tx, eventsBucket).SetSequence(last), bucketOf(tx, metaBucket).Delete([]byte(reservedKey)))
}

func (w *writer) countEvents(tx *bolt.Tx) error {
	w.eventCount = bucketOf(tx, eventsBucket).Stats().KeyN
	return nil
}

func (w *writer) writeEvents() error {
	events := w.queuedEventsAfter(0)
	if len(events) == 0 {
		return nil
	}
	if err := w.storeEvents(events); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = eventsAfter(w.events, events[len(events)-1].Sequence)
	return nil
}

// storeEvents adds any events to the file, drops those that have expired, and renews the reserve of numbers.
func (w *writer) storeEvents(events []fabric.Event) error {
	count := w.eventCount + len(events)
	err := w.file.update(func(tx *bolt.Tx) (err error) {
		b, meta := appendOnly(tx, eventsBucket), bucketOf(tx, metaBucket)
		for _, e := range events {
			value, err := json.Marshal(e)
			if err == nil && e.Revision != 0 {
				err = meta.put([]byte(lastAuditKey), value)
			}
			if err != nil {
				return err
			}
			if err := b.put(number(e.Sequence), value); err != nil {
				return err
			}
		}
		count, err = w.expireEvents(b, count)
		return errors.Join(err, w.reserveNumbers(tx))
	})
	if err == nil {
		w.eventCount = count
	}
	return err
}

// expireEvents goes by their count, since their numbers have gaps. It returns how many are left.
func (w *writer) expireEvents(b bucket, count int) (left int, _ error) {
	const usualEventSize, fewestKept = 512, 1000
	kept := max(fewestKept, w.keep.MaxBytes/eventShare/usualEventSize)
	tooOld := func(key, sealed []byte) bool {
		var e fabric.Event
		value, err := unseal(key, sealed)
		return err == nil && json.Unmarshal(value, &e) == nil && time.Since(e.Time) > w.keep.MaxAge
	}
	err := b.deleteWhile(nil, func(key, sealed []byte) bool {
		doomed := int64(count) > kept || tooOld(key, sealed)
		if doomed {
			count--
		}
		return doomed
	})
	return count, err
}

func (b bucket) putJSON(key uint64, record any) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.put(number(key), value)
}
