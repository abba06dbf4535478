package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A row is a fabric.CounterSample in the units that are stored. Times are Unix milliseconds.
type row struct {
	port                    fabric.PortID
	from, to, watched       int64
	sent, received          uint64
	waitTicks, waitedMicros uint64
	peakPercent             uint64
	errors                  *rowErrors // never changed once it is in a row
}

type rowErrors struct {
	from, to int64
	counts   fabric.Counts
}

func newRow(s *fabric.CounterSample) row {
	r := row{
		port: s.Port, from: s.From.UnixMilli(), to: s.To.UnixMilli(), watched: s.Watched.Milliseconds(), sent: s.Sent, received: s.Received,
		waitTicks: s.WaitTicks, waitedMicros: uint64(s.Waited.Microseconds()), peakPercent: uint64(math.Round(100 * s.PeakWait)),
	}
	r.from = min(r.from, r.to) // the clock may have been set back
	if e := s.Errors; e != nil {
		r.errors = &rowErrors{r.from, r.to, e.Counts}
	}
	return r
}

func span(from, to int64) fabric.Span {
	if to == 0 {
		return fabric.Span{}
	}
	return fabric.Span{From: time.UnixMilli(from), To: time.UnixMilli(to)}
}

func (r *row) sample() fabric.CounterSample {
	s := fabric.CounterSample{
		Port: r.port, Span: span(r.from, r.to), Watched: time.Duration(r.watched) * time.Millisecond, Sent: r.sent, Received: r.received,
		WaitTicks: r.waitTicks, Waited: time.Duration(r.waitedMicros) * time.Microsecond, PeakWait: float64(r.peakPercent) / 100,
	}
	if e := r.errors; e != nil {
		s.Errors = &fabric.ErrorRise{Counts: e.counts, Span: span(e.from, e.to)}
	}
	return s
}

// add makes r the sum of both.
func (r *row) add(other *row) {
	r.from, r.to = min(cmp.Or(r.from, other.from), other.from), max(r.to, other.to)
	r.watched += other.watched
	r.sent += other.sent
	r.received += other.received
	r.waitTicks += other.waitTicks
	r.waitedMicros += other.waitedMicros
	r.peakPercent = max(r.peakPercent, other.peakPercent)
	if r.errors == nil || other.errors == nil {
		r.errors = cmp.Or(r.errors, other.errors)
		return
	}
	sum := rowErrors{min(r.errors.from, other.errors.from), max(r.errors.to, other.errors.to), r.errors.counts}
	for c, n := range other.errors.counts {
		sum.counts[c] += n
	}
	r.errors = &sum
}

// appendRows encodes rows that are in order of port, and end no later than end. Each is its node as a step from
// the one before, its port's number, the length of the rest, and then numbers that are all varints.
func appendRows(out []byte, rows []row, end int64) []byte {
	var node fabric.GUID
	var rest []byte
	for i := range rows {
		r := &rows[i]
		length := r.to - r.from
		rest = appendNumbers(rest[:0], uint64(end-r.to), uint64(length), uint64(length-min(r.watched, length)),
			r.sent, r.received, r.waitTicks, r.waitedMicros, r.peakPercent)
		if e := r.errors; e != nil {
			rest = appendCounts(appendNumbers(rest, uint64(r.to-e.to), uint64(e.to-e.from)), &e.counts)
		}
		out = append(appendNumbers(out, uint64(r.port.Node-node), uint64(r.port.Number), uint64(len(rest))), rest...)
		node = r.port.Node
	}
	return out
}

func appendNumbers(out []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, n)
	}
	return out
}

// appendCounts writes the number and the count of each counter that has one.
func appendCounts(out []byte, counts *fabric.Counts) []byte {
	for c, n := range counts {
		if n != 0 {
			out = appendNumbers(out, uint64(c), n)
		}
	}
	return out
}

var errBadRow = fmt.Errorf("%w: a sample of counters is malformed", ErrDamaged)

// A varints reads numbers until one is malformed, and then zeros.
type varints struct {
	data []byte
	bad  bool
}

func (v *varints) next() uint64 {
	n, size := binary.Uvarint(v.data)
	if size <= 0 {
		v.data, v.bad = nil, true
		return 0
	}
	v.data = v.data[size:]
	return n
}

// counts reads to the end. It passes over a counter that a later release may have added.
func (v *varints) counts() (counts fabric.Counts) {
	for len(v.data) > 0 {
		c, n := v.next(), v.next()
		if c < uint64(len(counts)) {
			counts[c] = n
		}
	}
	return counts
}

// decodeRows visits the rows of the ports that are wanted, which it asks about in order. It reuses the row.
func decodeRows(data []byte, end int64, wanted func(fabric.PortID) bool, visit func(*row)) error {
	var r row
	for in := (varints{data: data}); len(in.data) > 0; {
		r.port = fabric.PortID{Node: r.port.Node + fabric.GUID(in.next()), Number: uint8(in.next())}
		length := in.next()
		if in.bad || length > uint64(len(in.data)) {
			return errBadRow
		}
		rest := varints{data: in.data[:length]}
		in.data = in.data[length:]
		if !wanted(r.port) {
			continue
		}
		r.decode(&rest, end)
		if rest.bad {
			return errBadRow
		}
		visit(&r)
	}
	return nil
}

func (r *row) decode(in *varints, end int64) {
	r.to = end - int64(in.next())
	r.from = r.to - int64(in.next())
	r.watched = r.to - r.from - int64(in.next())
	r.sent, r.received, r.waitTicks, r.waitedMicros, r.peakPercent = in.next(), in.next(), in.next(), in.next(), in.next()
	r.errors = nil
	if len(in.data) > 0 {
		to := r.to - int64(in.next())
		from := to - int64(in.next())
		r.errors = &rowErrors{from, to, in.counts()}
	}
}
