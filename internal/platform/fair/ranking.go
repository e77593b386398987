// Package fair shares out a resource among holders, such as accounts or contracts. A holder may use
// what is idle, and gives way when others want their share.
//
//	Room    an amount that drains by itself, such as the bytes in a queue
//	Places  things that stay until they are ended, such as streams and waiters
//	Turns   who is served next
//	Queue   Turns, with each holder's items in order
//	Gate    all of these, for goroutines that wait for a slot
//
// All but Gate are pure. They have no lock, clock or map order, so the same calls give the same
// results, and each call takes O(log holders).
package fair

import "container/heap"

// rank is a holder's entry in a ranking.
type rank[K comparable] struct {
	holder K
	score  int64
	// seq breaks ties: the lower goes first.
	seq   uint64
	index int
}

func (r *rank[K]) before(other *rank[K]) bool {
	if r.score != other.score {
		return r.score < other.score
	}
	return r.seq < other.seq
}

// ranking is a heap with the lowest score first.
type ranking[K comparable] []*rank[K]

func (h ranking[K]) Len() int           { return len(h) }
func (h ranking[K]) Less(i, j int) bool { return h[i].before(h[j]) }

func (h ranking[K]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *ranking[K]) Push(entry any) {
	r := entry.(*rank[K])
	r.index = len(*h)
	*h = append(*h, r)
}

func (h *ranking[K]) Pop() any {
	last := len(*h) - 1
	r := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return r
}

func (h *ranking[K]) add(r *rank[K])     { heap.Push(h, r) }
func (h *ranking[K]) remove(r *rank[K])  { heap.Remove(h, r.index) }
func (h *ranking[K]) reorder(r *rank[K]) { heap.Fix(h, r.index) }
func (h ranking[K]) has(r *rank[K]) bool { return r.index < len(h) && h[r.index] == r }

// first returns the best entry at or below index i that is accepted. It looks only below those that are not.
func (h ranking[K]) first(i int, accept func(K) bool) *rank[K] {
	if i >= len(h) {
		return nil
	}
	if accept == nil || accept(h[i].holder) {
		return h[i]
	}
	left, right := h.first(2*i+1, accept), h.first(2*i+2, accept)
	if left == nil || right != nil && right.before(left) {
		return right
	}
	return left
}
