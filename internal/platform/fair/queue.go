package fair

// Queue holds items for holders. It gives out the oldest item of the least served holder. When it
// is full, it pushes out the newest item of the holder with the most.
type Queue[K comparable, V any] struct {
	places *Places[K, V]
	turns  Turns[K]
}

// NewQueue returns an empty queue for at most capacity items.
func NewQueue[K comparable, V any](capacity int) *Queue[K, V] {
	return &Queue[K, V]{places: NewPlaces[K, V](capacity)}
}

// Push adds an item, with the results of Places.Take.
func (q *Queue[K, V]) Push(holder K, value V) (place, pushedOut *Place[K, V]) {
	// A holder that is pushed out had at least two items, so it stays ready.
	place, pushedOut = q.places.Take(holder, value)
	if place != nil {
		q.turns.Ready(holder)
	}
	return place, pushedOut
}

// Pop removes the next item among the holders that accept agrees to, or returns nil. A nil accept
// agrees to all. The caller charges the holder, or it will be served again.
func (q *Queue[K, V]) Pop(accept func(K) bool) *Place[K, V] {
	holder, ok := q.turns.Next(accept)
	if !ok {
		return nil
	}
	place := q.places.Oldest(holder)
	q.Remove(place)
	return place
}

// Remove takes an item out. It reports false if the item had left the queue.
func (q *Queue[K, V]) Remove(place *Place[K, V]) bool {
	removed := q.places.Leave(place)
	if removed && q.places.Held(place.Holder) == 0 {
		q.turns.Idle(place.Holder)
	}
	return removed
}

// Charge adds to a holder's service, as Turns.Charge does.
func (q *Queue[K, V]) Charge(holder K, cost int64) { q.turns.Charge(holder, cost) }

// Held counts one holder's items.
func (q *Queue[K, V]) Held(holder K) int { return q.places.Held(holder) }

// Len counts all the items.
func (q *Queue[K, V]) Len() int { return q.places.Used() }
