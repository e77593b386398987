// Package sim runs the executor's real code in small simulated worlds, injects faults from a seed,
// and checks the ledger's promises. docs/internals/simulation.md says what is real and what is checked.
//
// A world runs on one thread and takes every choice from its own random numbers, so a seed repeats
// exactly. Nothing in it may read the real clock, start a real goroutine or depend on a map's order.
package sim

import (
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"time"
)

// Totals is what one or more worlds did.
type Totals struct {
	Worlds, Blocks, Transactions int
	Faults                       FaultCounts
	Simulated                    time.Duration
	// Digest is a hash of everything that happened, in order.
	Digest [sha256.Size]byte
}

func (t *Totals) add(world Totals) {
	t.Worlds += world.Worlds
	t.Blocks += world.Blocks
	t.Transactions += world.Transactions
	t.Simulated += world.Simulated
	for kind, count := range world.Faults {
		t.Faults[kind] += count
	}
	t.Digest = sha256.Sum256(append(t.Digest[:], world.Digest[:]...))
}

// Violation is a promise that was broken in one world.
type Violation struct {
	Seed  uint64
	World int
	At    time.Duration
	Check Check
	Cause string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("seed %d, world %d, after %s: %s: %s", v.Seed, v.World, v.At, v.Check, v.Cause)
}

// Check names what a world is held to.
type Check string

// The checks.
const (
	SerialModel Check = "serial model"
	ExactlyOnce Check = "exactly once"
	BlockCheck  Check = "block check"
	Secrecy     Check = "secrecy"
	Fencing     Check = "fencing"
	Finality    Check = "finality"
	Liveness    Check = "liveness"
	Starvation  Check = "starvation"
	Soundness   Check = "soundness"
)

// Run runs a seed's worlds until they have had that many faults, or one ends in a *Violation. It
// tells progress the totals after each. The result does not depend on how many cores there are.
func Run(seed uint64, faults int, progress func(Totals)) (Totals, error) {
	type result struct {
		totals Totals
		err    error
	}
	// Worlds start ahead of their turn, and are added up in order.
	started := make(chan chan result, 2*runtime.GOMAXPROCS(0))
	next := 0
	start := func() {
		number, done := next, make(chan result, 1)
		next++
		started <- done
		go func() {
			totals, err := RunWorld(seed, number, nil)
			done <- result{totals, err}
		}()
	}
	for range cap(started) {
		start()
	}
	defer func() {
		for len(started) > 0 {
			<-<-started
		}
	}()
	var totals Totals
	for totals.Faults.Sum() < faults {
		ended := <-<-started
		if ended.err != nil {
			return totals, ended.err
		}
		start()
		totals.add(ended.totals)
		progress(totals)
	}
	return totals, nil
}

// RunWorld runs one of a seed's worlds, and tells its story to trace unless that is nil.
func RunWorld(seed uint64, number int, trace io.Writer) (Totals, error) {
	w := newWorld(seed, number, trace)
	w.run(w.live)
	if w.violation != nil {
		w.violation.Seed, w.violation.World = seed, number
		return Totals{}, w.violation
	}
	totals := Totals{
		Worlds: 1, Blocks: int(w.auditor.head()), Transactions: len(w.model.placed),
		Faults: w.injected, Simulated: w.elapsed,
	}
	w.digest.Sum(totals.Digest[:0])
	return totals, nil
}
