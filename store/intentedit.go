package store

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

// An intentEdit makes an Intent from the one before. It is stored as gob: the names here are part of the format.
type intentEdit struct {
	// Rest is the new Intent without the lists below, and so has any other field whole.
	Rest fabric.Intent

	Partitions listEdit[fabric.Partition] // those that it adds have no members
	// Members has an edit for each added partition in turn, of the members that its key had.
	Members []listEdit[fabric.Member]
	Drains  listEdit[fabric.Drain]
	Enable  listEdit[fabric.PortID]
	Audit   listEdit[fabric.Event]
}

var errEditMisfit = fmt.Errorf("%w: a change of the partitions and drains does not fit those before it", ErrDamaged)

func compareIntents(old, next *fabric.Intent) *intentEdit {
	e := &intentEdit{
		Rest:   *next,
		Drains: compareLists(old.Drains, next.Drains), Enable: compareLists(old.Enable, next.Enable), Audit: compareLists(old.Audit, next.Audit),
	}
	e.Rest.Partitions, e.Rest.Drains, e.Rest.Enable, e.Rest.Audit = nil, nil, nil, nil
	places := placesByKey(old.Partitions)
	for _, p := range next.Partitions {
		var was fabric.Partition
		at, existed := places[p.Key]
		if existed {
			was = old.Partitions[at]
		}
		if existed && reflect.DeepEqual(was, p) {
			e.Partitions = e.Partitions.keep(at)
			continue
		}
		e.Members = append(e.Members, compareLists(was.Members, p.Members))
		p.Members = nil
		e.Partitions = e.Partitions.add(p)
	}
	return e
}

func placesByKey(partitions []fabric.Partition) map[fabric.PKey]int {
	places := make(map[fabric.PKey]int, len(partitions))
	for i, p := range partitions {
		places[p.Key] = i
	}
	return places
}

// apply uses the edit up.
func (e *intentEdit) apply(old *fabric.Intent) (*fabric.Intent, error) {
	if old == nil || !e.restoreMembers(old.Partitions) ||
		!e.Partitions.fits(old.Partitions) || !e.Drains.fits(old.Drains) || !e.Enable.fits(old.Enable) || !e.Audit.fits(old.Audit) {
		return nil, errEditMisfit
	}
	next := e.Rest
	next.Partitions, next.Drains = e.Partitions.apply(old.Partitions), e.Drains.apply(old.Drains)
	next.Enable, next.Audit = e.Enable.apply(old.Enable), e.Audit.apply(old.Audit)
	return &next, nil
}

// restoreMembers gives the added partitions theirs.
func (e *intentEdit) restoreMembers(old []fabric.Partition) (ok bool) {
	places, edits := placesByKey(old), e.Members
	for _, r := range e.Partitions {
		for i, p := range r.Added {
			var was []fabric.Member
			if at, existed := places[p.Key]; existed {
				was = old[at].Members
			}
			if len(edits) == 0 || !edits[0].fits(was) {
				return false
			}
			r.Added[i].Members, edits = edits[0].apply(was), edits[1:]
		}
	}
	return true
}

// A listEdit makes a list from an old one, run by run.
type listEdit[T any] []run[T]

// A run is a stretch of the old list, and then new elements.
type run[T any] struct {
	From, Count int
	Added       []T
}

func compareLists[T comparable](old, next []T) (e listEdit[T]) {
	places := make(map[T]int, len(old))
	for i, element := range slices.Backward(old) {
		places[element] = i
	}
	for _, element := range next {
		if at, existed := places[element]; existed {
			e = e.keep(at)
		} else {
			e = e.add(element)
		}
	}
	return e
}

func (e listEdit[T]) keep(at int) listEdit[T] {
	if n := len(e) - 1; n >= 0 && len(e[n].Added) == 0 && e[n].From+e[n].Count == at {
		e[n].Count++
		return e
	}
	return append(e, run[T]{From: at, Count: 1})
}

func (e listEdit[T]) add(element T) listEdit[T] {
	if len(e) == 0 {
		e = append(e, run[T]{})
	}
	last := &e[len(e)-1]
	last.Added = append(last.Added, element)
	return e
}

func (e listEdit[T]) fits(old []T) bool {
	return !slices.ContainsFunc(e, func(r run[T]) bool { return r.From < 0 || r.Count < 0 || r.Count > len(old)-r.From })
}

func (e listEdit[T]) apply(old []T) (next []T) {
	for _, r := range e {
		next = append(next, old[r.From:][:r.Count]...)
		next = append(next, r.Added...)
	}
	return next
}
