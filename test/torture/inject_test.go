//go:build linux

package torture

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	// overlap is how many faults may be under way at once.
	overlap = 3
	// After each round of faults some transfers must succeed, so that the next meets work under way.
	roundFaults    = 20
	roundTransfers = 10
	faultGap       = 400 * time.Millisecond
)

// fault is one entry of a plan. Its seed chooses its target, its moment and how long it lasts.
type fault struct {
	kind
	seed uint64
}

// plan has one fault of each kind, and the rest by weight. The last fifth ends no service, so that
// the processes whose leaks are measured have lived through faults.
func plan(seed uint64, count int, possible []kind) []fault {
	random := rand.New(rand.NewPCG(seed, 0))
	var weighted []kind
	for _, k := range possible {
		weighted = append(weighted, slices.Repeat([]kind{k}, k.weight)...)
	}
	var faults []fault
	for _, i := range random.Perm(len(possible)) {
		faults = append(faults, fault{possible[i], random.Uint64()})
	}
	lethal := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !f.lethal })
	faults = append(lethal, slices.DeleteFunc(faults, func(f fault) bool { return f.lethal })...)
	for len(faults) < count {
		if k := pick(random, weighted); !k.lethal || len(faults) < count*4/5 {
			faults = append(faults, fault{k, random.Uint64()})
		}
	}
	return faults[:count]
}

// inject carries out a plan, and counts the faults that struck by kind.
func (w *world) inject(faults []fault) map[string]int {
	var mu sync.Mutex
	var striking sync.WaitGroup
	struck, slots, began := map[string]int{}, make(chan struct{}, overlap), time.Now()
	for i, f := range faults {
		if w.t.Failed() {
			break
		}
		if i > 0 && i%roundFaults == 0 {
			before := w.load.answers("transfer")
			w.await("transfers succeed", func() bool { return w.load.answers("transfer") >= before+roundTransfers })
			w.t.Logf("%d faults after %s: %s", i, time.Since(began).Round(time.Second), w.load.tally())
		}
		slots <- struct{}{}
		striking.Go(func() {
			defer func() { <-slots }()
			random := rand.New(rand.NewPCG(f.seed, 0))
			if w.await("the fault "+f.name+" strikes", func() bool { return f.strike(w, random) }) {
				mu.Lock()
				defer mu.Unlock()
				struck[f.name]++
			}
		})
		sleep.For(w.t.Context(), faultGap)
	}
	striking.Wait()
	for _, process := range w.processes() {
		w.wantRunning(process)
	}
	if w.t.Failed() {
		w.t.FailNow()
	}
	return struck
}

// await is stacktest.Eventually for any goroutine, and at a pace that suits costly questions.
func (w *world) await(what string, holds func() bool) bool {
	for deadline := time.Now().Add(stacktest.Patience); !holds(); sleep.For(w.t.Context(), 2*pollInterval) {
		if time.Now().After(deadline) {
			w.t.Errorf("gave up waiting until %s", what)
			return false
		}
	}
	return true
}
