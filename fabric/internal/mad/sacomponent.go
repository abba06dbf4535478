package mad

import (
	"bytes"
	"cmp"
	"iter"
	mathbits "math/bits"
	"slices"
)

// A Mask is a set of one record's components: bit n stands for its nth field.
// A mask of one bit names that component.
type Mask uint64

// Has reports whether m holds all of components.
func (m Mask) Has(components Mask) bool { return m&components == components }

// HasAny reports whether m holds one or more of components.
func (m Mask) HasAny(components Mask) bool { return m&components != 0 }

// A rule says when a record's component satisfies a request's.
type rule uint8

const (
	equal     rule = iota
	ignored        // reserved, secret, or an instruction and not a value
	partition      // equal but for the membership bit
	superset       // it has every bit that the request has
	text           // equal up to the first NUL
	// These compare as the selector in the component before them says.
	mtu
	rate
	lifetime
)

type field struct {
	offset, width int // in bits
	rule          rule
}

// A Layout is the table of one record's components, from which all reading,
// writing and matching follows. It is immutable.
type Layout struct {
	fields []field
	size   int
	// numbering is the component that each bit of a request's mask stands for, if that is not the bit itself.
	numbering []Mask
}

// newLayout lays fields of the given widths end to end.
func newLayout(rules map[Mask]rule, widths ...[]int) *Layout {
	l, offset := new(Layout), 0
	for i, width := range slices.Concat(widths...) {
		l.fields = append(l.fields, field{offset: offset, width: width})
		for components, r := range rules {
			if components.Has(1 << i) {
				l.fields[i].rule = r
			}
		}
		offset += width
	}
	l.size = (offset + 63) / 64 * 8
	return l
}

// Size returns the length of a record, padded to a multiple of eight bytes.
func (l *Layout) Size() int { return l.size }

// New returns a blank record.
func (l *Layout) New() Record { return Record{l, make([]byte, l.size)} }

// View returns the record at the start of b, which must hold one.
func (l *Layout) View(b []byte) Record { return Record{l, b[:l.size]} }

func (l *Layout) field(component Mask) field {
	return l.fields[mathbits.TrailingZeros64(uint64(component))]
}

// each yields the components in mask, leaving out bits that the layout does not define.
func (l *Layout) each(mask Mask) iter.Seq2[Mask, field] {
	return func(yield func(Mask, field) bool) {
		for rest := mask & (1<<len(l.fields) - 1); rest != 0; rest &= rest - 1 {
			if !yield(rest&-rest, l.field(rest)) {
				return
			}
		}
	}
}

// A Record is a view over one of the SA's attributes.
type Record struct {
	layout *Layout
	Bytes  []byte
}

// Get returns a component of up to 64 bits.
func (r Record) Get(component Mask) (v uint64) {
	f := r.layout.field(component)
	end := f.offset + f.width
	for _, b := range r.Bytes[f.offset/8 : (end+7)/8] {
		v = v<<8 | uint64(b)
	}
	return v >> (-end & 7) & (1<<f.width - 1)
}

// Set stores as much of v as fits in a component of up to 64 bits.
func (r Record) Set(component Mask, v uint64) {
	f := r.layout.field(component)
	end := f.offset + f.width
	mask := uint64(1<<f.width-1) << (-end & 7)
	v <<= -end & 7
	for i := (end - 1) / 8; mask != 0; i, mask, v = i-1, mask>>8, v>>8 {
		r.Bytes[i] = r.Bytes[i]&^byte(mask) | byte(v&mask)
	}
}

// From returns the record's bytes from the start of a component on.
func (r Record) From(component Mask) []byte { return r.Bytes[r.layout.field(component).offset/8:] }

func (r Record) span(f field) []byte { return r.Bytes[f.offset/8:][:f.width/8] }

// GID returns a component of 128 bits.
func (r Record) GID(component Mask) [16]byte { return [16]byte(r.From(component)) }

// SetGID stores a component of 128 bits.
func (r Record) SetGID(component Mask, gid [16]byte) { copy(r.From(component), gid[:]) }

// Take copies the components in mask from another record of the same layout.
func (r Record) Take(from Record, mask Mask) {
	for component, f := range r.layout.each(mask) {
		if f.width > 64 {
			copy(r.span(f), from.span(f))
		} else {
			r.Set(component, from.Get(component))
		}
	}
}

// Matches reports whether r satisfies the components of want that are in mask.
func (r Record) Matches(want Record, mask Mask) bool {
	for component, f := range r.layout.each(mask) {
		if !r.satisfies(want, mask, component, f) {
			return false
		}
	}
	return true
}

func (r Record) satisfies(want Record, mask, component Mask, f field) bool {
	switch {
	case f.rule == ignored:
		return true
	case f.rule == text:
		return bytes.Equal(untilNUL(r.span(f)), untilNUL(want.span(f)))
	case f.width > 64:
		return bytes.Equal(r.span(f), want.span(f))
	}
	have, wanted := r.Get(component), want.Get(component)
	switch f.rule {
	case partition:
		return (have^wanted)&0x7FFF == 0
	case superset:
		return have&wanted == wanted
	case mtu, rate, lifetime:
		return want.selector(mask, component).accepts(f.rule.magnitude(have), f.rule.magnitude(wanted))
	default:
		return have == wanted
	}
}

func untilNUL(b []byte) []byte {
	before, _, _ := bytes.Cut(b, []byte{0})
	return before
}

// A Selector says how an MTU, a rate or a lifetime is to compare with the one given.
type Selector uint8

// The selectors. Best is the largest MTU or rate, and the shortest lifetime.
const (
	GreaterThan Selector = iota
	LessThan
	Exactly
	Best
)

func (r Record) selector(mask, component Mask) Selector {
	if !mask.Has(component >> 1) {
		return Exactly
	}
	return Selector(r.Get(component >> 1))
}

func (s Selector) accepts(have, wanted float64) bool {
	return s == Best || cmp.Compare(have, wanted) == [...]int{GreaterThan: 1, LessThan: -1, Exactly: 0}[s]
}

// SetExactly stores an MTU, rate or lifetime code, with the selector of a reply.
func (r Record) SetExactly(component Mask, code uint8) {
	r.Set(component>>1, uint64(Exactly))
	r.Set(component, uint64(code))
}

// magnitude orders codes, which for rates are in no order. It is zero for one that means nothing.
func (r rule) magnitude(code uint64) float64 {
	switch r {
	case mtu:
		return float64(MTUBytes(uint8(code)))
	case rate:
		return RateGbps(uint8(code))
	default:
		return float64(code + 1)
	}
}

// IsWellFormed reports whether each MTU and rate that a request selects by is a known code.
func (r Record) IsWellFormed(mask Mask) bool {
	for component, f := range r.layout.each(mask) {
		if f.rule >= mtu && r.selector(mask, component) != Best && f.rule.magnitude(r.Get(component)) == 0 {
			return false
		}
	}
	return true
}

// Lower takes each MTU, rate and lifetime down to the greatest that want accepts.
// One that only raising would mend is left as it is, and fails to match.
func (r Record) Lower(want Record, mask Mask) {
	for component, f := range r.layout.each(mask) {
		if f.rule < mtu || r.satisfies(want, mask, component, f) {
			continue
		}
		selector, wanted := want.selector(mask, component), f.rule.magnitude(want.Get(component))
		limit, best := f.rule.magnitude(r.Get(component)), 0.0
		for code := range uint64(1) << f.width {
			if m := f.rule.magnitude(code); best < m && m < limit && selector.accepts(m, wanted) {
				best = m
				r.Set(component, code)
			}
		}
	}
}

var rates = [...]float64{2: 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200}

// RateGbps returns the rate that a code stands for, or zero.
func RateGbps(code uint8) float64 {
	if int(code) >= len(rates) {
		return 0
	}
	return rates[code]
}

// RateCode returns the code of the fastest rate that does not exceed gbps, or else of the slowest.
func RateCode(gbps float64) uint8 {
	best := 2
	for code, r := range &rates {
		if rates[best] < r && r <= gbps {
			best = code
		}
	}
	return uint8(best)
}

// MTUCode returns the code of the largest MTU that does not exceed size, or else of the smallest.
func MTUCode(size uint16) uint8 { return uint8(min(max(mathbits.Len16(size)-8, 1), 5)) }
