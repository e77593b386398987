package fair

import "iter"

// Places shares out a number of things that stay until they are ended. A lone holder may have them
// all. When none is free, a holder with fewer pushes out the newest of the holder with the most.
type Places[K comparable, V any] struct {
	capacity, used int
	seq            uint64
	byHolder       map[K]*holding[K, V]
	// largest scores each holder by minus its count.
	largest ranking[K]
}

// Place is one thing that a holder has.
type Place[K comparable, V any] struct {
	Holder K
	Value  V

	holding      *holding[K, V] // nil once it has left
	older, newer *Place[K, V]
}

type holding[K comparable, V any] struct {
	rank[K]
	oldest, newest *Place[K, V]
}

// NewPlaces returns capacity free places.
func NewPlaces[K comparable, V any](capacity int) *Places[K, V] {
	return &Places[K, V]{capacity: capacity, byHolder: map[K]*holding[K, V]{}}
}

// Take returns a place for a holder, or nil if none is free and the holder has its share. If another
// place had to go, that is pushedOut: it has left already, and the caller must end its Value.
func (p *Places[K, V]) Take(holder K, value V) (place, pushedOut *Place[K, V]) {
	if p.used >= p.capacity {
		largest, count := p.Largest()
		if count <= p.Held(holder)+1 {
			return nil, nil
		}
		pushedOut = p.byHolder[largest].newest
		p.Leave(pushedOut)
	}
	h := p.byHolder[holder]
	if h == nil {
		p.seq++
		h = &holding[K, V]{rank: rank[K]{holder: holder, seq: p.seq}}
		p.byHolder[holder] = h
		p.largest.add(&h.rank)
	}
	place = &Place[K, V]{Holder: holder, Value: value, holding: h, older: h.newest}
	if h.newest == nil {
		h.oldest = place
	} else {
		h.newest.newer = place
	}
	h.newest = place
	h.score--
	p.used++
	p.largest.reorder(&h.rank)
	return place, pushedOut
}

// Leave frees a place. It reports false if the place had left, or was pushed out.
func (p *Places[K, V]) Leave(place *Place[K, V]) bool {
	h := place.holding
	if h == nil {
		return false
	}
	if place.older == nil {
		h.oldest = place.newer
	} else {
		place.older.newer = place.newer
	}
	if place.newer == nil {
		h.newest = place.older
	} else {
		place.newer.older = place.older
	}
	place.holding, place.older, place.newer = nil, nil, nil
	h.score++
	p.used--
	if h.score == 0 {
		p.largest.remove(&h.rank)
		delete(p.byHolder, h.holder)
	} else {
		p.largest.reorder(&h.rank)
	}
	return true
}

// Oldest returns a holder's oldest place, or nil.
func (p *Places[K, V]) Oldest(holder K) *Place[K, V] {
	if h := p.byHolder[holder]; h != nil {
		return h.oldest
	}
	return nil
}

// Largest names the holder with the most places. The count is 0 if there is none.
func (p *Places[K, V]) Largest() (holder K, count int) {
	if len(p.largest) == 0 {
		return holder, 0
	}
	return p.largest[0].holder, int(-p.largest[0].score)
}

// Held counts one holder's places.
func (p *Places[K, V]) Held(holder K) int {
	if h := p.byHolder[holder]; h != nil {
		return int(-h.score)
	}
	return 0
}

// Used counts the places that are taken.
func (p *Places[K, V]) Used() int { return p.used }

// All lists how many places each holder has.
func (p *Places[K, V]) All() iter.Seq2[K, int] {
	return func(yield func(K, int) bool) {
		for _, r := range p.largest {
			if !yield(r.holder, int(-r.score)) {
				return
			}
		}
	}
}
