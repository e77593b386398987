package sim

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

const (
	greedy, modest = "greedy", "modest"

	// One after another, the greedy sender's calls take three times longestWait.
	greedyCalls  = 60
	greedyMillis = 150
	longestWait  = 3 * time.Second
	modestCalls  = 6
)

var (
	modestCall = call{Contract: "a", Hinted: true, Script: script{Op: opMix, Key: "k0"}}

	// greedyWays are the transactions that the greedy sender may send.
	greedyWays = [][]call{
		{{Contract: "a", Hinted: true, Script: script{Op: opMix, Key: "k0", Millis: greedyMillis}}},
		{{Contract: "a", Script: script{Op: opMix, Key: "k1", Millis: greedyMillis}}},
		{modestCall, {Contract: "b", Script: script{Op: opMix, Key: "k0", Millis: greedyMillis}}},
		{{Contract: "b", Script: script{Op: opSum, From: "a", Key: "k0", Amount: 4, Millis: greedyMillis}}},
		{{Contract: "a", Script: script{Op: opPoison}}},
	}
)

func (w *world) floodHasEnded() bool {
	if w.needsFlood {
		w.needsFlood = false
		w.checkStarvation()
	}
	return w.nothingIsPending()
}

// checkStarvation has one sender flood a ledger that has recovered. Another's calls must each be executed
// soon all the same, and the flood must end too.
func (w *world) checkStarvation() {
	w.outside.Wait(longestPartition)
	for _, name := range []string{greedy, modest} {
		w.mustExecute(system.Accounts("create", system.CreateAccount{
			Name: name, Keys: []ledger.Credential{credentialOf(name)},
		}))
	}
	for !w.executes(modest, modestCall) { // the faults may have left its breaker open
		w.outside.Wait(200 * time.Millisecond)
	}

	way, flood := pick(w.loop, greedyWays...), machine.NewGroup(w.outside)
	w.tell("%s floods the ledger with %+v", greedy, way)
	for range greedyCalls {
		flood.Go(func() { w.executes(greedy, way...) })
	}
	for range modestCalls {
		w.outside.sleep(0, 500*time.Millisecond)
		began := w.elapsed
		if executed := w.executes(modest, modestCall); !executed || w.elapsed-began > longestWait {
			w.fail(Starvation, "beside a flood of %+v, a call took %s; executed: %t", way, w.elapsed-began, executed)
		}
	}
	flood.Wait()
}

// executes sends a signed transaction, and reports whether the answer is that it was executed.
func (w *world) executes(sender string, calls ...call) bool {
	r := w.newRequest(slices.Clone(calls)...) // newRequest numbers the first
	r.signed = ledger.Sign(w.claims(sender, time.Hour, r.actions...), keyOf(sender))
	w.send(r)
	return r.receipt != nil && r.receipt.Status == ledger.StatusExecuted
}
