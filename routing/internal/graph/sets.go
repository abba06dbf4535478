package graph

import "slices"

// DisjointSets is a union-find forest. Each set is named by its least member.
type DisjointSets []int32

// NewDisjointSets puts each number below size in a set of its own.
func NewDisjointSets(size int) DisjointSets { return Indexes(size) }

// Find names the set that i is in.
func (p DisjointSets) Find(i int32) int32 {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

// Join makes one set of a's and b's.
func (p DisjointSets) Join(a, b int32) {
	a, b = p.Find(a), p.Find(b)
	p[max(a, b)] = min(a, b)
}

// Indexes lists the numbers below count.
func Indexes(count int) []int32 {
	list := make([]int32, count)
	for i := range list {
		list[i] = int32(i)
	}
	return list
}

// Filled returns a slice that holds value throughout.
func Filled[T any](length int, value T) []T { return slices.Repeat([]T{value}, length) }

// Sum adds up values.
func Sum[T int | int32](values []T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}
