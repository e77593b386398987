package rules

import (
	"container/heap"
	"time"
)

// MaxSeen bounds a window however fast its leader trades. Past it the window gets shorter.
const MaxSeen = 200_000

// evictionsPerFill is above one, so that a window which has fallen behind its cursor catches up,
// and small, so that no fill pays for emptying it.
const evictionsPerFill = 4

// Verdict is what a window makes of a fill.
type Verdict int

// The verdicts.
const (
	Fresh Verdict = iota
	Repeated
	// OutsideWindow is too old to be told from a repeat, and so is never copied.
	OutsideWindow
)

// Window remembers which of a leader's recent fills have been seen.
type Window struct {
	// Cursor is the time of the newest fill.
	Cursor time.Time
	// Floor is the time before which keys may have been forgotten. It never moves back, so
	// lengthening the window cannot make an old fill look new.
	Floor time.Time

	length time.Duration
	seen   map[Key]struct{}
	byAge  seenHeap
}

// NewWindow returns a window that reaches back from its cursor by length.
func NewWindow(length time.Duration, cursor, floor time.Time) *Window {
	return &Window{Cursor: cursor, Floor: floor, length: length, seen: map[Key]struct{}{}}
}

// Len returns the number of keys held.
func (w *Window) Len() int { return len(w.seen) }

// Remember adds a key that an earlier window admitted.
func (w *Window) Remember(key Key, at time.Time) {
	w.seen[key] = struct{}{}
	heap.Push(&w.byAge, seenKey{key, at.UnixMicro()})
}

// Admit judges a fill, and remembers it if it is fresh.
func (w *Window) Admit(fill *Fill) Verdict {
	key := fill.Key()
	if _, seen := w.seen[key]; seen {
		return Repeated
	}
	if fill.Time.Before(w.Floor) {
		return OutsideWindow
	}
	w.Remember(key, fill.Time)
	if fill.Time.After(w.Cursor) {
		w.Cursor = fill.Time
	}
	w.raiseFloor(w.Cursor.Add(-w.length))
	if len(w.seen) > MaxSeen {
		w.raiseFloor(time.UnixMicro(w.byAge[0].micros + 1))
	}
	for n := 0; n < evictionsPerFill && len(w.byAge) > 0 && w.byAge[0].micros < w.Floor.UnixMicro(); n++ {
		delete(w.seen, heap.Pop(&w.byAge).(seenKey).key)
	}
	return Fresh
}

func (w *Window) raiseFloor(to time.Time) {
	if to.After(w.Floor) {
		w.Floor = to
	}
}

type seenKey struct {
	key    Key
	micros int64
}

type seenHeap []seenKey

func (h seenHeap) Len() int           { return len(h) }
func (h seenHeap) Less(i, j int) bool { return h[i].micros < h[j].micros }
func (h seenHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *seenHeap) Push(key any)      { *h = append(*h, key.(seenKey)) }

func (h *seenHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
