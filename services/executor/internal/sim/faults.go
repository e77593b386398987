package sim

import (
	"fmt"
	"strings"
	"time"
)

const longestPartition = 5 * time.Second

type faultKind int

const (
	// These strike a whole process, at random times.
	executorCrash faultKind = iota
	failover
	freeze
	validatorCrash
	partition
	clockStep
	// These strike one request to the executor's store.
	unknownCommit
	storeOutage
	slowCommit
	// These strike one call of a contract, on the executor or on a validator that votes.
	slowCall
	hungCall
	crashedCall
	failedStart
	reportedFailure
	wrongResult
	faultKinds
)

var faultTable = [faultKinds]struct {
	plural string
	// most is the highest rate in any world: in a second for the first group, and otherwise for each chance.
	most float64
}{
	executorCrash:   {"crashes of the executor", 1},
	failover:        {"failovers", 1},
	freeze:          {"freezes", 0.5},
	validatorCrash:  {"crashes of a validator", 1},
	partition:       {"partitions", 1},
	clockStep:       {"clock steps", 2},
	unknownCommit:   {"writes of unknown outcome", 0.4},
	storeOutage:     {"failed requests to the store", 0.2},
	slowCommit:      {"slow writes", 0.3},
	slowCall:        {"slow calls", 0.4},
	hungCall:        {"hung calls", 0.05},
	crashedCall:     {"crashed containers", 0.15},
	failedStart:     {"containers that did not start", 0.15},
	reportedFailure: {"failures that a contract reported", 0.15},
	wrongResult:     {"wrong results of a guarded contract", 0.15},
}

// FaultCounts counts the faults that were injected, by kind.
type FaultCounts [faultKinds]int

// Sum counts them all.
func (c FaultCounts) Sum() (sum int) {
	for _, count := range c {
		sum += count
	}
	return sum
}

// String has a line for each kind.
func (c FaultCounts) String() string {
	var text strings.Builder
	for kind, count := range c {
		fmt.Fprintf(&text, "%9d %s\n", count, faultTable[kind].plural)
	}
	return text.String()
}

// chooseRates leaves some kinds out of each world. A bug that needs calm of one kind then shows too.
func (w *world) chooseRates() {
	for kind := range w.rates {
		if w.chance(0.7) {
			w.rates[kind] = w.Float64() * faultTable[kind].most
		}
	}
}

// strikes decides whether a fault happens at this chance, and counts it if so.
func (w *world) strikes(kind faultKind) bool {
	if !w.faulty || !w.chance(w.rates[kind]) {
		return false
	}
	w.count(kind)
	return true
}

func (w *world) count(kind faultKind) {
	w.injected[kind]++
	w.tell("fault: %s +1", faultTable[kind].plural)
}

// disturb injects the faults of whole processes, for a time.
func (w *world) disturb(duration time.Duration) {
	const interval = 100 * time.Millisecond
	w.faulty = true
	for end := w.elapsed + duration; w.elapsed < end; {
		w.outside.sleep(0, 2*interval)
		for kind := executorCrash; kind <= clockStep; kind++ {
			if w.chance(w.rates[kind]*interval.Seconds()) && w.canStrike(kind) {
				w.count(kind)
				w.strikeProcess(kind)
			}
		}
	}
	w.faulty = false
	w.active.skew = 0
	for _, v := range w.validators {
		v.skew = 0
	}
}

func (w *world) canStrike(kind faultKind) bool {
	switch kind {
	case executorCrash:
		return w.active.ctx.Err() == nil
	case failover:
		return w.active.isServing()
	case validatorCrash:
		return len(w.validators) > 0
	default:
		return true
	}
}

func (w *world) strikeProcess(kind faultKind) {
	switch kind {
	case executorCrash:
		w.active.crash()
	case failover:
		w.failOver()
	case freeze:
		w.anyProcess().frozenUntil = w.elapsed + w.between(0, pick(w.loop, 300*time.Millisecond, 4*time.Second))
	case validatorCrash:
		pick(w.loop, w.validators...).crash()
	case partition:
		longest := pick(w.loop, 200*time.Millisecond, time.Second, longestPartition)
		w.anyProcess().cutUntil = w.elapsed + w.between(0, longest)
	case clockStep:
		// The ledger's time never goes back, so after a step forward it stands still for as long.
		w.anyProcess().skew = pick(w.loop, 0, w.between(-2*time.Minute, 0), w.between(-time.Second, 5*time.Second))
	}
}

// anyProcess picks the executor or a validator.
func (w *world) anyProcess() *process {
	if len(w.validators) > 0 && w.chance(0.7) {
		return pick(w.loop, w.validators...).process
	}
	return w.active.process
}
