package sim

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/machine"
)

// maxTries is how often a client sends a request that gets no answer.
const maxTries = 4

var adminIdentity = auth.Identity{Account: admin, KeyID: ledger.APIKeyCredential(adminAPIKey).ID}

// request is one thing that a client wants done once, however often it has to ask.
type request struct {
	number  int
	actions []ledger.Action
	// signed is nil if the client uses its API key.
	signed *ledger.Transaction
	repeat admit.Idempotency
	// patience is how long the client waits for a receipt before "pending" will do.
	patience time.Duration

	// lastID is that of the newest try. promised is the one that an answer named, and inLedger the
	// one that is in a block. Each is zero if there is none.
	lastID, promised, inLedger ledger.Hash
	receipt                    *ledger.Receipt
}

func (w *world) newRequest(calls ...call) *request {
	r := &request{number: len(w.requests) + 1, patience: time.Minute}
	calls[0].Script.Request = r.number
	for _, c := range calls {
		r.actions = append(r.actions, c.action())
	}
	r.repeat.Key = fmt.Sprint(r.number)
	w.requests = append(w.requests, r)
	return r
}

// useContracts is one client, for as long as there are faults.
func (w *world) useContracts() {
	sending := machine.NewGroup(w.outside)
	w.repeatWhileFaulty(time.Second, func() {
		for range 1 + w.IntN(w.burst) {
			if w.chance(0.05) {
				sending.Go(w.dryRun)
			} else {
				sending.Go(func() { w.send(w.anyRequest()) })
			}
		}
	})
	sending.Wait()
}

func (w *world) repeatWhileFaulty(longestPause time.Duration, act func()) {
	w.outside.sleep(0, longestPause)
	for w.faulty {
		act()
		w.outside.sleep(0, longestPause)
	}
}

func (w *world) anyRequest() *request {
	calls := []call{w.anyCall(2)}
	for w.chance(0.15) {
		calls = append(calls, w.anyCall(1))
	}
	if w.faulty && w.chance(w.rates[crashedCall]/4) {
		calls[w.IntN(len(calls))].Script.Op = opPoison
	}
	r := w.newRequest(calls...)
	r.patience = pick(w.loop, 0, 2*time.Millisecond, 100*time.Millisecond, 2*time.Second)
	if w.chance(0.1) {
		r.signed = ledger.Sign(w.claims(admin, pick(w.loop, 2*time.Second, time.Hour), r.actions...), adminKey)
		r.repeat.Key = pick(w.loop, r.repeat.Key, "") // its nonce alone must do
	}
	return r
}

// send tries a request until it has an answer.
func (w *world) send(r *request) {
	for range maxTries {
		answered := w.ask(w.anyExecutor(), r)
		if answered {
			return
		}
		w.outside.sleep(0, 500*time.Millisecond)
	}
}

// ask does what the routes do with one try, and reports whether the client got an answer.
func (w *world) ask(x *executor, r *request) (answered bool) {
	if !x.isServing() {
		return false
	}
	x.sleep(0, time.Millisecond)
	admission := r.admitTo(x)
	if admission.Err != nil {
		w.tell("request %d is refused: %v", r.number, admission.Err)
		status := problem.StatusOf(admission.Err)
		return status < http.StatusInternalServerError && status != http.StatusTooManyRequests
	}
	r.lastID = admission.ID
	job := admission.Job
	if job == nil {
		w.hearDurable(r, admission.ID, nil)
		return true
	}
	patience, cancel := context.WithCancel(x.ctx)
	x.Go(func() {
		machine.Sleep(patience, x, r.patience)
		cancel()
	})
	x.engine.Await(patience, job)
	cancel()
	unstored := x.engine.StorePending(x.ctx, 3*time.Second, job)
	switch {
	case x.crashed:
		return false
	case job.Outcome() != nil:
		w.hearDurable(r, job.ID, job.Outcome())
	case unstored != nil:
		return false
	default:
		pending := x.engine.Describe(job)
		w.tell("request %d is pending as %s: %s %s", r.number, job.ID, pending.Reason, pending.Detail)
		w.digest.Write([]byte(pending.Reason + pending.Detail))
		w.hearPromise(r, job.ID)
	}
	return !w.faulty || w.chance(0.9) // a client may ask again all the same
}

func (r *request) admitTo(x *executor) admit.Admission {
	if r.signed == nil {
		return x.admitter.Vouch(x.ctx, adminIdentity, r.actions, r.repeat)
	}
	admissions, err := x.admitter.Signed(x.ctx, []string{r.signed.Body}, false, r.repeat)
	if err != nil {
		return admit.Admission{Err: err}
	}
	return admissions[0]
}

func (w *world) hearPromise(r *request, id ledger.Hash) {
	if r.promised != (ledger.Hash{}) && r.promised != id {
		w.fail(ExactlyOnce, "request %d was answered with transaction %s, and then with %s", r.number, r.promised, id)
	}
	r.promised = id
}

// hearDurable checks that an answer is in the store by now. Outcome is nil if only the id was told.
func (w *world) hearDurable(r *request, id ledger.Hash, outcome *engine.Outcome) {
	w.tell("request %d is durable as %s", r.number, id)
	w.hearPromise(r, id)
	placed, found := w.model.placed[id]
	if !found {
		w.fail(ExactlyOnce, "request %d got a receipt for transaction %s, which is in no stored block", r.number, id)
		return
	}
	if outcome == nil {
		return
	}
	r.receipt = outcome.Receipt
	samePlace := placed.block == outcome.BlockNum && placed.position == outcome.Position
	if !samePlace || !bytes.Equal(placed.leaf, outcome.Leaf) {
		w.fail(ExactlyOnce, "request %d got another receipt or place than transaction %s has", r.number, id)
	}
}

func (w *world) noteInLedger(number int, id ledger.Hash) {
	r := w.requests[number-1]
	if r.inLedger != (ledger.Hash{}) {
		w.fail(ExactlyOnce, "request %d is in the ledger as %s, and again as %s", number, r.inLedger, id)
	}
	r.inLedger = id
}

// checkPromises runs once nothing is pending.
func (w *world) checkPromises() {
	for _, r := range w.requests {
		if r.promised != (ledger.Hash{}) && r.promised != r.inLedger {
			w.fail(ExactlyOnce, "request %d was answered with transaction %s, which never ran", r.number, r.promised)
		}
	}
}

// dryRun checks a receipt against the model's state at the block that the executor names.
func (w *world) dryRun() {
	x := w.active
	if !x.isServing() {
		return
	}
	request, err := admit.Unstored(x.ctx, x.admitter.Chain, x.admitter.Interpreter, adminIdentity,
		[]ledger.Action{w.anyCall(1).action()}, x.admitter.NewNonce(), x.engine.Now())
	if err != nil {
		return
	}
	wrongBefore := w.injected[wrongResult]
	receipt, block, err := x.engine.DryRun(x.ctx, request, x.containers)
	// Nobody votes on a dry run. A deposed executor's store has moved on, and its lease keeps callers away.
	if err == nil && receipt.Status != ledger.StatusAborted && w.injected[wrongResult] == wrongBefore && x == w.active {
		w.model.check(w.model.after[block], request.Transaction, receipt)
	}
}
