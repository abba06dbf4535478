package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-sm/heddle/fabric"
)

// counterTiers has the width of a sample in each tier. Samples start in the first, as they were read. When a tier outgrows
// its share of the budget, its oldest are added up into the next. The last keeps only errors, and adds them up into itself.
var counterTiers = [...]time.Duration{0, 10 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour}

const (
	errorTier = len(counterTiers) - 1

	counterShare = 2 // counters may take one part in so many of the byte budget
	batchRows    = 2048

	counterCheckInterval = time.Second
	counterWriteInterval = time.Minute
)

// tierBudget gives the errors a ninth of the counters' bytes, and each other tier two.
func (w *writer) tierBudget(tier int) int64 {
	ninth := w.keep.MaxBytes / counterShare / 9
	if tier == errorTier {
		return ninth
	}
	return 2 * ninth
}

// tierSizes are the bytes that each tier has.
type tierSizes [len(counterTiers)]int64

func (sizes *tierSizes) total() (sum int64) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}

func (w *writer) measureCounters(tx *bolt.Tx) (err error) {
	w.counters.writes, _, err = counterWrites(tx)
	if b := tx.Bucket([]byte(countersBucket)); b != nil && err == nil {
		return b.ForEach(func(key, sealed []byte) error {
			w.tiers[min(int(key[0]), errorTier)] += int64(len(key) + len(sealed))
			return nil
		})
	}
	return err
}

// takeCounters returns what is queued, if that is due to be written.
func (w *writer) takeCounters(all bool) (rows []row, shown map[fabric.PortID]*fabric.Counts) {
	w.mu.Lock()
	defer w.mu.Unlock()
	q, waited := &w.counters, time.Since(w.countersWritten)
	if !all && waited < counterWriteInterval && (len(q.shown) == 0 || waited < counterCheckInterval/2) {
		return nil, nil
	}
	q.taken = len(q.rows)
	return q.rows, maps.Clone(q.shown)
}

// writeCounters stores the rows together with what the ports showed, so that after a kill no error is counted twice.
func (w *writer) writeCounters(all bool) error {
	rows, shown := w.takeCounters(all)
	if len(rows)+len(shown) == 0 {
		return nil
	}
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(a.port.Compare(b.port), cmp.Compare(a.to, b.to)) })
	err := w.editTiers(func(tx *bolt.Tx, t *tierEdit) error {
		for _, port := range slices.SortedFunc(maps.Keys(shown), fabric.PortID.Compare) {
			if err := bucketOf(tx, shownBucket).put(encodePort(port), appendCounts(nil, shown[port])); err != nil {
				return err
			}
		}
		mark := appendNumbers(nil, w.counters.writes+1, uint64(time.Now().UnixMilli()))
		return errors.Join(t.put(0, rows), bucketOf(tx, metaBucket).put([]byte(counterWritesKey), mark), markFormat(tx, "history"))
	})
	w.releaseCounters(shown, err == nil)
	if err != nil {
		return err
	}
	w.countersWritten = time.Now()
	return w.coarsenCounters()
}

func (w *writer) releaseCounters(shown map[fabric.PortID]*fabric.Counts, stored bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	q := &w.counters
	if stored {
		q.rows = slices.Clone(q.rows[q.taken:])
		q.writes++
		maps.DeleteFunc(q.shown, func(port fabric.PortID, counts *fabric.Counts) bool { return shown[port] == counts })
	}
	q.taken = 0
}

// coarsenCounters brings each tier within its budget, and drops what is too old.
func (w *writer) coarsenCounters() error {
	for tier := range errorTier {
		for w.tiers[tier] > w.tierBudget(tier) {
			if err := w.editTiers(func(_ *bolt.Tx, t *tierEdit) error { return t.coarsenOldest(tier) }); err != nil {
				return err
			}
		}
	}
	if time.Since(w.countersExpired) < expiryInterval {
		return nil
	}
	w.countersExpired = time.Now()
	return w.editTiers(func(_ *bolt.Tx, t *tierEdit) (err error) {
		for tier := range counterTiers {
			err = errors.Join(err, t.remove(tier, time.Now().Add(-w.keep.MaxAge).UnixMilli(), nil))
		}
		if t.sizes[errorTier] > w.tierBudget(errorTier) {
			err = errors.Join(err, t.merge(errorTier, errorTier, time.Now().UnixMilli()))
		}
		return err
	})
}

// A tierEdit changes the tiers in one transaction.
type tierEdit struct {
	batches bucket
	sizes   tierSizes
}

func (w *writer) editTiers(edit func(*bolt.Tx, *tierEdit) error) error {
	t := &tierEdit{sizes: w.tiers}
	err := w.file.update(func(tx *bolt.Tx) error {
		for _, name := range []string{countersBucket, shownBucket} {
			if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
				return err
			}
		}
		t.batches = bucketOf(tx, countersBucket)
		return edit(tx, t)
	})
	if err == nil {
		w.tiers = t.sizes
	}
	return err
}

// put adds rows that are in order of port. All their batches end together, and so are coarsened together.
func (t *tierEdit) put(tier int, rows []row) (err error) {
	var end int64
	for i := range rows {
		end = max(end, rows[i].to)
	}
	for batch := range slices.Chunk(rows, batchRows) {
		k := batchKey{Tier: uint8(tier), To: end, From: end, First: batch[0].port, Last: batch[len(batch)-1].port}
		for i := range batch {
			k.From = min(k.From, batch[i].from)
		}
		k.Serial, err = t.batches.NextSequence()
		key := k.encode()
		if err := errors.Join(err, t.batches.put(key, appendRows(nil, batch, end))); err != nil {
			return err
		}
		t.sizes[tier] += int64(len(key) + len(t.batches.Get(key)))
	}
	return nil
}

// coarsenOldest moves to the next tier the rows that end within one of its samples.
func (t *tierEdit) coarsenOldest(tier int) error {
	oldest, _ := t.batches.Cursor().Seek([]byte{uint8(tier)})
	if oldest == nil || int(oldest[0]) != tier {
		return errBadRow
	}
	width := counterTiers[tier+1].Milliseconds()
	return t.merge(tier, tier+1, (decodeBatchKey(oldest).To/width+1)*width)
}

// merge adds up the rows of one tier that end before a time, and puts the sums in another.
func (t *tierEdit) merge(from, into int, before int64) error {
	sums := rowSums{}
	err := t.remove(from, before, func(r *row) {
		switch {
		case into != errorTier:
			sums.add(r)
		case r.errors != nil:
			sums.add(&row{port: r.port, from: r.errors.from, to: r.errors.to, errors: r.errors})
		}
	})
	if err != nil {
		return err
	}
	return t.put(into, sums.rows())
}

// remove takes out the batches of a tier that end before a time. Visit, if not nil, gets their rows.
func (t *tierEdit) remove(tier int, before int64, visit func(*row)) (unreadable error) {
	err := t.batches.deleteWhile([]byte{uint8(tier)}, func(key, sealed []byte) bool {
		k := decodeBatchKey(key)
		if int(k.Tier) != tier || k.To >= before || unreadable != nil {
			return false
		}
		t.sizes[tier] -= int64(len(key) + len(sealed))
		if visit != nil {
			value, err := unseal(key, sealed)
			unreadable = cmp.Or(err, decodeRows(value, k.To, func(fabric.PortID) bool { return true }, visit))
		}
		return true
	})
	return cmp.Or(unreadable, err)
}
