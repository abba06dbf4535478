package store

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	countersBucket = "counters" // a batchKey to rows
	shownBucket    = "shown"    // a port to its error counters, as it last showed them
	// In the meta bucket: how many times the queue has been written, and the time of its last sample.
	counterWritesKey = "counter_writes"

	// queuedRows is a poll of the largest subnet, and more. Past it, each port's rows are added up.
	queuedRows = 1 << 19
)

// A counterQueue holds the samples that are not in the file yet. History.mu guards it.
type counterQueue struct {
	rows   []row // only ever appended to, or replaced
	shown  map[fabric.PortID]*fabric.Counts
	writes uint64 // the file has every sample that was queued before this write
	taken  int    // the rows that the writer is storing
	limit  int    // of the rest
}

// RecordCounters queues samples. They can be read at once, and are stored within a minute, or within a second if they have errors.
func (h *History) RecordCounters(samples []fabric.CounterSample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	q := &h.counters
	for i := range samples {
		s := &samples[i]
		if !s.From.IsZero() {
			q.rows = append(q.rows, newRow(s))
		}
		if s.Shown != nil && h.file != nil {
			q.shown[s.Port] = s.Shown
		}
	}
	if len(q.rows)-q.taken > max(queuedRows, q.limit) {
		sums := rowSums{}
		for i := range q.rows[q.taken:] {
			sums.add(&q.rows[q.taken+i])
		}
		q.rows, q.limit = slices.Concat(q.rows[:q.taken], sums.rows()), 2*len(sums)
	}
}

// rowSums adds rows up by port.
type rowSums map[fabric.PortID]*row

func (sums rowSums) add(r *row) {
	if sum := sums[r.port]; sum != nil {
		sum.add(r)
	} else {
		sums[r.port] = new(*r)
	}
}

func (sums rowSums) rows() []row {
	rows := make([]row, 0, len(sums))
	for _, port := range slices.SortedFunc(maps.Keys(sums), fabric.PortID.Compare) {
		rows = append(rows, *sums[port])
	}
	return rows
}

// ShownErrors returns what each port's error counters showed when it was last read, and about when that was.
func (h *History) ShownErrors() (shown map[fabric.PortID]*fabric.Counts, at time.Time, _ error) {
	shown, clean := map[fabric.PortID]*fabric.Counts{}, new(fabric.Counts)
	if h.file == nil {
		return shown, at, nil
	}
	err := h.file.view(func(tx *bolt.Tx) error {
		_, last, err := counterWrites(tx)
		if err != nil || last == 0 {
			return err
		}
		at = time.UnixMilli(last)
		return bucketOf(tx, shownBucket).scan(nil, func(key, value []byte) (bool, error) {
			counts := clean
			if len(value) > 0 {
				counts = new((&varints{data: value}).counts())
			}
			shown[decodePort(key)] = counts
			return true, nil
		})
	})
	return shown, at, err
}

func counterWrites(tx *bolt.Tx) (count uint64, last int64, _ error) {
	value, err := bucketOf(tx, metaBucket).get([]byte(counterWritesKey))
	in := varints{data: value}
	return in.next(), int64(in.next()), err
}

// SumCounters returns, for each of the ports, the sum of its samples that overlap a span. The ports must be in order.
// Old samples are long, so the sum may reach well past the span, but it has only errors that may have fallen in it.
func (h *History) SumCounters(ctx context.Context, ports []fabric.PortID, during fabric.Span) ([]fabric.CounterSample, error) {
	var sums []row
	err := h.readRows(ctx, ports, during, func() { sums = make([]row, len(ports)) }, func(i int, r *row) { sums[i].add(r) })
	samples := make([]fabric.CounterSample, len(sums))
	for i := range sums {
		sums[i].port = ports[i]
		samples[i] = sums[i].sample()
	}
	return samples, err
}

// CounterSeries returns one port's samples that overlap a span, oldest first, added up so that no more than one ends in each step.
func (h *History) CounterSeries(ctx context.Context, port fabric.PortID, during fabric.Span, step time.Duration) (samples []fabric.CounterSample, _ error) {
	steps := map[int64]*row{}
	err := h.readRows(ctx, []fabric.PortID{port}, during, func() { clear(steps) }, func(_ int, r *row) {
		if at := r.to / max(step.Milliseconds(), 1); steps[at] != nil {
			steps[at].add(r)
		} else {
			steps[at] = new(*r)
		}
	})
	for _, at := range slices.Sorted(maps.Keys(steps)) {
		samples = append(samples, steps[at].sample())
	}
	return samples, err
}

var errQueueMoved = errors.New("the queue was stored meanwhile")

// readRows visits the rows of the ports, each with its port's index. It calls start first, and again if it must begin again.
func (h *History) readRows(ctx context.Context, ports []fabric.PortID, during fabric.Span, start func(), visit func(int, *row)) error {
	q := rowQuery{ports: ports, from: during.From.UnixMilli(), to: during.To.UnixMilli(), visit: visit}
	for {
		h.mu.Lock()
		queued, writes, taken := h.counters.rows, h.counters.writes, h.counters.taken
		h.mu.Unlock()
		start()
		var err error
		if h.file != nil {
			err = h.file.view(func(tx *bolt.Tx) error {
				stored, _, err := counterWrites(tx)
				switch {
				case err != nil:
					return err
				case stored == writes+1 && taken > 0:
					queued = queued[taken:]
				case stored != writes:
					return errQueueMoved
				}
				return q.scan(ctx, bucketOf(tx, countersBucket))
			})
		}
		if errors.Is(err, errQueueMoved) && ctx.Err() == nil {
			continue
		}
		for i := range queued {
			if at, wanted := slices.BinarySearchFunc(ports, queued[i].port, fabric.PortID.Compare); wanted {
				q.offer(at, new(queued[i]))
			}
		}
		return err
	}
}

type rowQuery struct {
	ports    []fabric.PortID
	from, to int64
	visit    func(int, *row)
}

func (q *rowQuery) overlaps(from, to int64) bool { return to > q.from && from <= q.to }

// offer may change the row.
func (q *rowQuery) offer(at int, r *row) {
	if r.errors != nil && !q.overlaps(r.errors.from, r.errors.to) {
		r.errors = nil
	}
	if q.overlaps(r.from, r.to) {
		q.visit(at, r)
	}
}

func (q *rowQuery) scan(ctx context.Context, b bucket) error {
	if b.Bucket == nil {
		return nil
	}
	c := b.Cursor()
	for tier := range counterTiers {
		for key, sealed := c.Seek(batchKey{Tier: uint8(tier), To: max(q.from, 0)}.encode()); key != nil && key[0] == uint8(tier); key, sealed = c.Next() {
			if err := errors.Join(ctx.Err(), q.scanBatch(key, sealed)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *rowQuery) scanBatch(key, sealed []byte) error {
	batch := decodeBatchKey(key)
	at, _ := slices.BinarySearchFunc(q.ports, batch.First, fabric.PortID.Compare)
	if !q.overlaps(batch.From, batch.To) || at == len(q.ports) || batch.Last.Less(q.ports[at]) {
		return nil
	}
	value, err := unseal(key, sealed)
	if err != nil {
		return err
	}
	wanted := func(port fabric.PortID) bool {
		for at < len(q.ports) && q.ports[at].Less(port) {
			at++
		}
		return at < len(q.ports) && q.ports[at] == port
	}
	return decodeRows(value, batch.To, wanted, func(r *row) { q.offer(at, r) })
}

// A batchKey names some rows, and says enough of them that a reader can pass over them unread.
type batchKey struct {
	Tier        uint8
	To, From    int64
	First, Last fabric.PortID
	Serial      uint64
}

func (k batchKey) encode() []byte {
	key, _ := binary.Append(nil, binary.BigEndian, k) // fails only for types of no fixed size
	return key
}

// decodeBatchKey returns zeros for a key that is too short, whose checksum then fails.
func decodeBatchKey(key []byte) (k batchKey) {
	_, _ = binary.Decode(key, binary.BigEndian, &k)
	return k
}

func encodePort(id fabric.PortID) []byte { return append(number(uint64(id.Node)), id.Number) }

func decodePort(key []byte) (id fabric.PortID) {
	_, _ = binary.Decode(key, binary.BigEndian, &id)
	return id
}
