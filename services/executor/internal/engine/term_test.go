package engine_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

func TestAPendingTransactionSurvivesTheTermAndRunsOnce(t *testing.T) {
	r, h := newRig(t), newHalt()
	job := r.send(r.do("a", func(c *contract.Context) error {
		h.pass(c)
		c.Put(key("x"), get(c, "x")+1)
		return c.Ctx.Err()
	}))
	r.await("the halt", h.reached)
	r.must(r.StorePending(t.Context(), patience, job))
	_ = r.stop()

	r.start()
	if restored := r.Find(job.ID); restored != nil {
		r.want(restored, ledger.StatusExecuted)
	}
	r.wantStored("x", "1")
	if pending, err := r.chain.Store.Pending(t.Context()); err != nil || len(pending) != 0 {
		t.Errorf("%d are still stored as pending (%v)", len(pending), err)
	}
}

func TestAPanicOfTheSchedulerEndsTheTermEvenIfItIsRecovered(t *testing.T) {
	r := newRig(t)
	broken := r.job(r.do("a", func(*contract.Context) error { return nil }))
	broken.Actions = nil // admission lets no such job through
	func() {
		defer func() { _ = recover() }() // as net/http does
		r.Submit(broken)
	}()
	if err := r.stop(); err == nil || !strings.Contains(err.Error(), "the scheduler panicked") {
		t.Errorf("the term ended with %v", err)
	}
}

func TestADeposedExecutorCannotCommit(t *testing.T) {
	r := newRig(t)
	old, stopOld := r.Engine, r.stop
	r.start()
	job := r.job(r.do("a", func(c *contract.Context) error { c.Put(key("x"), 1); return nil }))
	old.Submit(job)
	old.Await(t.Context(), job)
	if err := stopOld(); job.Outcome() != nil || err == nil || !strings.Contains(err.Error(), "taken over") {
		t.Errorf("the old term ended with %v, and its transaction with %+v", err, job.Outcome())
	}
	r.wantStored("x", "")
	r.set(map[string]int{"x": 2})
}

func TestPostgresRefusesToOverwriteARowThatWasNotRead(t *testing.T) {
	r, h := newRig(t), newHalt()
	r.set(map[string]int{"x": 1})
	job := r.during(h, func() {
		pool := r.chain.Store.(*pgstore.Store).Pool
		_, err := pool.Exec(t.Context(), "UPDATE state SET position = position + 100 WHERE key = 'x'")
		r.must(err)
	}, r.do("a", func(c *contract.Context) error {
		c.Put(key("x"), get(c, "x")+1)
		h.pass(c)
		return nil
	}))
	r.Await(t.Context(), job)
	if err := r.stop(); job.Outcome() != nil || err == nil ||
		!strings.Contains(err.Error(), "not the version that was read") {
		t.Errorf("the term ended with %v, and the transaction with %+v", err, job.Outcome())
	}
}

func TestBlockTimeHoldsWhenTheClockStepsBack(t *testing.T) {
	r := newRig(t)
	r.set(map[string]int{"x": 1})
	before := r.chain.Tip().Head.Time
	r.ahead.Store(int64(-time.Hour))
	_ = r.stop()
	r.start()
	r.set(map[string]int{"x": 2})
	if after := r.chain.Tip().Head.Time; after.Before(before) {
		t.Errorf("block time went from %s to %s", before, after)
	}
}

// openBreaker makes the contract "a" fail once, which is enough in these tests.
func openBreaker(t *testing.T) *rig {
	r := newRig(t, func(c *engine.Config) { c.Breaker.MaxFailures = 1 })
	r.want(r.send(r.do("a", func(*contract.Context) error { return &contract.Failure{Code: "broken", Fatal: true} })),
		ledger.StatusAborted)
	return r
}

func TestAWaitingTransactionExpiresWithAReceipt(t *testing.T) {
	r := openBreaker(t)
	job := r.send(r.do("a", func(*contract.Context) error { return errors.New("an open breaker let a call through") }))
	r.Await(t.Context(), job)
	if pending := r.Describe(job); pending.Reason != "breaker_open" || pending.Attempts != 0 {
		t.Fatalf("it is pending as %+v", pending)
	}
	r.ahead.Store(int64(ledger.DefaultLifetime + time.Minute))
	if cause := r.want(job, ledger.StatusAborted).Error; cause.Code != "expired" {
		t.Errorf("it was aborted with %v", cause)
	}
}

func TestAFullContractLeavesRoomForOthers(t *testing.T) {
	r := openBreaker(t)
	action, jobs := r.do("a", nil), make([]*engine.Job, engine.MaxPendingPerContract+1)
	for i := range jobs {
		jobs[i] = r.job(action)
	}
	refusals := r.Submit(jobs...)
	if len(refusals) == 0 || refusals[engine.MaxPendingPerContract*5/6-1] != nil ||
		problem.StatusOf(refusals[len(jobs)-1]) != http.StatusTooManyRequests {
		t.Fatalf("want a lone sender to get five sixths, and then 429; got %.200v", errors.Join(refusals...))
	}
	r.want(r.send(r.do("b", func(*contract.Context) error { return nil })), ledger.StatusExecuted)
}

func TestACallThatHangsInARunHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.set(map[string]int{"x": 0})
	var jobs []*engine.Job
	for i := range 40 {
		jobs = append(jobs, r.job(r.do("a", func(c *contract.Context) error {
			if i == 20 {
				<-c.Ctx.Done()
			}
			c.Put(key("x"), get(c, "x")+1)
			return c.Ctx.Err()
		})))
	}
	r.Submit(jobs...)
	for i, job := range jobs {
		if i != 20 {
			r.want(job, ledger.StatusExecuted)
		}
	}
	r.wantStored("x", "39")
}

func TestAnAttemptThatFallsFarBehindLetsGoOfItsSnapshot(t *testing.T) {
	r, call, query := newRig(t), newHalt(), newHalt()
	_ = r.stop()
	r.timeout = time.Millisecond
	r.start()
	stuck := func(h *halt) ledger.Action {
		return r.do("b", func(c *contract.Context) error { h.pass(c); return c.Ctx.Err() })
	}
	job, tried := r.send(stuck(call)), make(chan struct{})
	var refusal error
	go func() {
		defer close(tried)
		_, _, refusal = r.DryRun(t.Context(), &r.job(stuck(query)).Request, r)
	}()
	r.await("the call", call.reached)
	r.await("the dry run", query.reached)

	value := strings.Repeat("x", ledger.MaxValueBytes-2)
	for range 9 {
		r.want(r.send(r.do("a", func(c *contract.Context) error {
			for _, name := range "abcdefghijklmno" {
				c.Put(key(string(name)), value)
			}
			return nil
		})), ledger.StatusExecuted)
	}
	r.want(job, ledger.StatusExecuted)
	r.await("the dry run's end", tried)
	if problem.StatusOf(refusal) != http.StatusServiceUnavailable {
		t.Errorf("the dry run ended with %v", refusal)
	}
}
