// Package machine is what concurrent code needs of the computer that it runs on: goroutines, timers
// and a clock. Code that gets all three from a Machine runs unchanged in the simulator.
//
// Such code must not block in any other way, except briefly on a mutex, and must not hold a mutex
// while it waits.
package machine

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

// Forever is the time-out of a wait that has none.
const Forever time.Duration = math.MaxInt64

// TimedOut is what Wait returns when no signal came.
const TimedOut = -1

// MaxSignals bounds the signals of one wait.
const MaxSignals = 4

// Machine is Real, or the simulator's.
type Machine interface {
	// Now never goes back. It measures pauses and time-outs, and is not the ledger's time.
	Now() time.Time
	// Go starts a goroutine.
	Go(work func())
	// Wait receives from one of the signals and returns its index, or returns TimedOut.
	Wait(timeout time.Duration, signals ...<-chan struct{}) int
}

// Sleep pauses, and reports false if ctx ended first.
func Sleep(ctx context.Context, m Machine, pause time.Duration) bool {
	return m.Wait(pause, ctx.Done()) == TimedOut
}

// Real is the computer itself.
type Real struct{}

// Now implements Machine.
func (Real) Now() time.Time { return time.Now() }

// Go implements Machine.
func (Real) Go(work func()) { go work() }

// Wait implements Machine.
func (Real) Wait(timeout time.Duration, signals ...<-chan struct{}) int {
	var padded [MaxSignals]<-chan struct{} // a nil channel is never ready
	copy(padded[:len(signals)], signals)
	var timer <-chan time.Time
	if timeout != Forever {
		timer = time.After(timeout)
	}
	select {
	case <-padded[0]:
		return 0
	case <-padded[1]:
		return 1
	case <-padded[2]:
		return 2
	case <-padded[3]:
		return 3
	case <-timer:
		return TimedOut
	}
}

// Group is a sync.WaitGroup for the goroutines of a Machine.
type Group struct {
	machine Machine
	// count is the goroutines that are running, plus one until Wait is called.
	count atomic.Int64
	empty chan struct{}
}

// NewGroup returns a group without goroutines.
func NewGroup(m Machine) *Group {
	g := &Group{machine: m, empty: make(chan struct{})}
	g.count.Store(1)
	return g
}

// Go starts a goroutine. Once Wait has been called, only the group's own goroutines may call it.
func (g *Group) Go(work func()) {
	g.count.Add(1)
	g.machine.Go(func() {
		defer g.leave()
		work()
	})
}

// Wait returns when all the goroutines have. It must be called only once.
func (g *Group) Wait() {
	g.leave()
	g.machine.Wait(Forever, g.empty)
}

func (g *Group) leave() {
	left := g.count.Add(-1)
	if left == 0 {
		close(g.empty)
	}
}
