package fair

import "iter"

const (
	// A holder may have up to this many times what it leaves free. A lone holder gets 8/9, and
	// several that all want more end up with equal parts.
	timesFree = 8
	// The last 1/reservePart of a room is only for holders of at most 1/smallPart of it.
	reservePart = 16
	smallPart   = 1024
)

// Room shares out an amount that drains by itself. The more a holder has, the sooner it is refused,
// so some room is left for a newcomer. A lone holder can fill five sixths. Each call takes O(1).
type Room[K comparable] struct {
	capacity, used int64
	held           map[K]int64
}

// NewRoom returns an empty room.
func NewRoom[K comparable](capacity int64) *Room[K] {
	return &Room[K]{capacity: capacity, held: map[K]int64{}}
}

// Fits reports whether a holder may have amount more.
func (r *Room[K]) Fits(holder K, amount int64) bool {
	return Allows(r.held[holder]+amount, r.used+amount, r.capacity)
}

// Allows is a Room's rule, for a caller that keeps its own counts. It reports whether one holder may
// have held, when all have used.
func Allows[N int | int64](held, used, capacity N) bool {
	free := capacity - used
	if held <= max(capacity/smallPart, 1) {
		return free >= 0
	}
	return held <= timesFree*(free-capacity/reservePart)
}

// Take gives a holder amount more if it fits, and reports whether it did.
func (r *Room[K]) Take(holder K, amount int64) bool {
	fits := r.Fits(holder, amount)
	if fits {
		r.Add(holder, amount)
	}
	return fits
}

// Add changes what a holder has, whether it fits or not. A negative amount gives room back.
func (r *Room[K]) Add(holder K, amount int64) {
	r.used += amount
	held := r.held[holder] + amount
	switch {
	case held < 0:
		panic("fair: a holder gave back more than it had")
	case held == 0:
		delete(r.held, holder)
	default:
		r.held[holder] = held
	}
}

// Held is what one holder has.
func (r *Room[K]) Held(holder K) int64 { return r.held[holder] }

// Used is what all holders have.
func (r *Room[K]) Used() int64 { return r.used }

// Holders counts those that have something.
func (r *Room[K]) Holders() int { return len(r.held) }

// All lists what each holder has. It has no order, so it is for reports and not for decisions.
func (r *Room[K]) All() iter.Seq2[K, int64] {
	return func(yield func(K, int64) bool) {
		for holder, held := range r.held {
			if !yield(holder, held) {
				return
			}
		}
	}
}
