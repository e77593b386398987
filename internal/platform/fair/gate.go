package fair

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrFull refuses a holder that has its share of a gate's waiting places, when none is free.
var ErrFull = errors.New("too many requests are waiting")

// entryCost is charged when a slot is given, so that holders take turns before any time is measured.
const entryCost = int64(100 * time.Microsecond)

// Gate lets a number of goroutines work at once. The others wait, and the holder that has spent the
// least time inside goes first. No holder gets the last slot as its second, so a newcomer beside
// one busy holder does not wait at all.
type Gate[K comparable] struct {
	mu      sync.Mutex
	slots   *Room[K]
	waiting *Queue[K, chan error]
	pace    Pace[K]
	// wake admits again once a holder may have rested enough. It is nil while nobody rests.
	wake *time.Timer
}

// NewGate returns a gate with a number of slots, at which at most maxWaiting goroutines wait.
func NewGate[K comparable](slots, maxWaiting int) *Gate[K] {
	return NewPacedGate(slots, maxWaiting, Pace[K]{})
}

// NewPacedGate is NewGate for work that competes with other work, outside the gate, for the processor.
func NewPacedGate[K comparable](slots, maxWaiting int, pace Pace[K]) *Gate[K] {
	return &Gate[K]{slots: NewRoom[K](int64(slots)), waiting: NewQueue[K, chan error](maxWaiting), pace: pace}
}

// Enter waits for a slot. The caller calls leave once, when its work is done. The error is ErrFull
// or the context's.
func (g *Gate[K]) Enter(ctx context.Context, holder K) (leave func(), err error) {
	if err := g.wait(ctx, holder); err != nil {
		return nil, err
	}
	entered := time.Now()
	return func() { g.leave(holder, time.Since(entered)) }, nil
}

// Load counts the goroutines that are inside, and those that wait.
func (g *Gate[K]) Load() (inside, waiting int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int(g.slots.Used()), g.waiting.Len()
}

func (g *Gate[K]) wait(ctx context.Context, holder K) error {
	answer := make(chan error, 1)
	g.mu.Lock()
	place, pushedOut := g.waiting.Push(holder, answer)
	g.admit()
	g.mu.Unlock()
	if place == nil {
		return ErrFull
	}
	if pushedOut != nil {
		pushedOut.Value <- ErrFull
	}
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
	}
	g.mu.Lock()
	wasWaiting := g.waiting.Remove(place)
	g.mu.Unlock()
	if !wasWaiting && <-answer == nil {
		g.leave(holder, 0)
	}
	return context.Cause(ctx)
}

func (g *Gate[K]) leave(holder K, took time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.slots.Add(holder, -1)
	g.waiting.Charge(holder, int64(took))
	g.pace.charge(holder, took)
	g.admit()
}

// admit gives out free slots. It skips only holders that are inside or have just been.
func (g *Gate[K]) admit() {
	for g.slots.used < g.slots.capacity {
		place := g.waiting.Pop(g.mayEnter)
		if place == nil {
			return
		}
		g.slots.Add(place.Holder, 1)
		g.waiting.Charge(place.Holder, entryCost)
		place.Value <- nil
	}
}

func (g *Gate[K]) mayEnter(holder K) bool {
	if !g.slots.Fits(holder, 1) {
		return false
	}
	rests := g.pace.mustRest(holder, g.slots.Held(holder))
	if rests && g.wake == nil {
		g.wake = time.AfterFunc(restStep, func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.wake = nil
			g.admit()
		})
	}
	return !rests
}
