package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/indenture/indenture/services/executor/internal/machine"
)

// maxSteps ends a world that is busy without getting anywhere.
const maxSteps = 5_000_000

// beginning is when every world starts.
var beginning = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// loop runs tasks one at a time, in a random order, on a clock that jumps ahead when all of them wait.
type loop struct {
	*rand.Rand
	elapsed   time.Duration
	violation *Violation
	digest    hash.Hash
	trace     io.Writer

	current        *task
	ready, waiting []*task
	idle           []*task // their work is done, and their stacks are worth keeping
	started        uint64
	scratch        [16]byte
}

// task is a goroutine of the simulated program. It is a coroutine, which runs only when it is resumed.
type task struct {
	id     uint64
	work   func()
	resume func() (struct{}, bool)
	pause  func(struct{}) bool
	stop   func()

	// While it waits:
	process  *process
	deadline time.Duration
	signals  []<-chan struct{}
	result   int
}

func newLoop(seed uint64, number int, trace io.Writer) *loop {
	return &loop{Rand: rand.New(rand.NewPCG(seed, uint64(number))), digest: sha256.New(), trace: trace}
}

// run returns when main and all that it started have ended, or at the first violation. In that case
// the tasks stay paused for good.
func (l *loop) run(main func()) {
	l.newProcess().Go(main)
	for steps := 0; l.violation == nil && len(l.ready)+len(l.waiting) > 0; steps++ {
		nextDeadline := l.wake()
		switch {
		case steps == maxSteps:
			l.fail(Liveness, "the world is still busy after %d steps", steps)
		case len(l.ready) > 0:
			l.step()
		case nextDeadline == machine.Forever:
			l.fail(Liveness, "%d goroutines wait for something that cannot happen", len(l.waiting))
		default:
			l.elapsed = nextDeadline
		}
	}
	for _, t := range l.idle {
		t.stop()
	}
}

// wake makes the tasks ready whose wait is over, and returns when the next of the others' may be.
func (l *loop) wake() (nextDeadline time.Duration) {
	nextDeadline = machine.Forever
	still := l.waiting[:0]
	for _, t := range l.waiting {
		if thaw := t.process.frozenUntil; thaw > l.elapsed {
			still, nextDeadline = append(still, t), min(nextDeadline, thaw)
			continue
		}
		t.result = receive(t.signals)
		if t.result == machine.TimedOut && t.deadline > l.elapsed {
			still, nextDeadline = append(still, t), min(nextDeadline, t.deadline)
		} else {
			l.ready = append(l.ready, t)
		}
	}
	l.waiting = still
	return nextDeadline
}

func receive(signals []<-chan struct{}) int {
	for i, signal := range signals {
		select {
		case <-signal:
			return i
		default:
		}
	}
	return machine.TimedOut
}

// step runs one ready task until it waits or ends.
func (l *loop) step() {
	i, last := l.IntN(len(l.ready)), len(l.ready)-1
	l.current = l.ready[i]
	l.ready[i], l.ready = l.ready[last], l.ready[:last]
	l.elapsed += l.between(0, 20*time.Microsecond)
	binary.LittleEndian.PutUint64(l.scratch[:], l.current.id)
	binary.LittleEndian.PutUint64(l.scratch[8:], uint64(l.elapsed))
	l.digest.Write(l.scratch[:])
	l.current.resume()
}

func (l *loop) newTask() *task {
	if last := len(l.idle) - 1; last >= 0 {
		t := l.idle[last]
		l.idle = l.idle[:last]
		return t
	}
	t := &task{}
	t.resume, t.stop = iter.Pull(func(pause func(struct{}) bool) {
		t.pause = pause
		for resumed := true; resumed; resumed = pause(struct{}{}) {
			l.perform(t.work)
			t.work = nil
			l.idle = append(l.idle, t)
		}
	})
	return t
}

func (l *loop) perform(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			l.fail(Soundness, "panic: %v\n%s", cause, debug.Stack())
		}
	}()
	work()
}

// fail ends the world once the current task waits. The first violation counts.
func (l *loop) fail(check Check, format string, args ...any) {
	if l.violation == nil {
		l.violation = &Violation{At: l.elapsed, Check: check, Cause: fmt.Sprintf(format, args...)}
	}
}

// tell adds a line to the world's story, if anybody listens.
func (l *loop) tell(format string, args ...any) {
	if l.trace != nil {
		fmt.Fprintf(l.trace, "%11.6f %s\n", l.elapsed.Seconds(), fmt.Sprintf(format, args...))
	}
}

func (l *loop) chance(probability float64) bool { return l.Float64() < probability }

func (l *loop) between(least, most time.Duration) time.Duration {
	return least + time.Duration(l.Int64N(int64(most-least)+1))
}

func pick[T any](l *loop, choices ...T) T { return choices[l.IntN(len(choices))] }

// process is one simulated program on a computer of its own. It implements machine.Machine.
type process struct {
	loop *loop
	// frozenUntil keeps all its tasks from running, as SIGSTOP does.
	frozenUntil time.Duration
	// cutUntil parts an executor from its store, and a validator from the executors.
	cutUntil time.Duration
	// skew is how far its wall clock is off.
	skew time.Duration
}

func (l *loop) newProcess() *process { return &process{loop: l} }

func (p *process) Now() time.Time { return beginning.Add(p.loop.elapsed) }

func (p *process) wallClock() time.Time { return p.Now().Add(p.skew) }

func (p *process) Go(work func()) {
	l := p.loop
	t := l.newTask()
	l.started++
	t.id, t.work, t.process, t.deadline, t.signals = l.started, work, p, l.elapsed, nil
	l.waiting = append(l.waiting, t)
}

func (p *process) Wait(timeout time.Duration, signals ...<-chan struct{}) int {
	if len(signals) > machine.MaxSignals {
		panic("a real machine cannot wait for so many signals")
	}
	l := p.loop
	t := l.current
	t.process, t.signals, t.deadline = p, signals, machine.Forever
	if timeout != machine.Forever {
		t.deadline = l.elapsed + timeout
	}
	l.waiting = append(l.waiting, t)
	t.pause(struct{}{})
	return t.result
}

// sleep pauses for a random time.
func (p *process) sleep(least, most time.Duration) { p.Wait(p.loop.between(least, most)) }
