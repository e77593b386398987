package engine_test

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

var refusal = &ledger.Error{Code: "no", Message: "refused"}

func TestNoDirtyRead(t *testing.T) {
	r, h := newRig(t), newHalt()
	r.set(map[string]int{"x": 1})
	write := r.do("a", func(c *contract.Context) error { c.Put(key("x"), 2); return nil })
	refuse := r.do("a", func(c *contract.Context) error { h.pass(c); return refusal })
	writer := r.during(h, func() {
		reader := r.send(r.do("a", func(c *contract.Context) error { c.Return(get(c, "x")); return nil }))
		if got := result(r.want(reader, ledger.StatusExecuted)); got != 1 {
			t.Errorf("read %d, which an unfinished transaction wrote", got)
		}
	}, write, refuse)
	r.want(writer, ledger.StatusFailed)
	r.wantStored("x", "1")
}

// Calls of one run do see each other's writes. None may settle on a write that does not.
func TestNoDirtyReadWithinARun(t *testing.T) {
	r := newRig(t)
	r.set(map[string]int{"x": 1})
	var jobs []*engine.Job
	for range 20 {
		jobs = append(jobs,
			r.job(r.do("a", func(c *contract.Context) error { c.Put(key("x"), 2); return nil }),
				r.do("b", func(*contract.Context) error { return refusal })),
			r.job(r.do("a", func(c *contract.Context) error { c.Return(get(c, "x")); return nil })))
	}
	r.Submit(jobs...)
	for i := 0; i < len(jobs); i += 2 {
		r.want(jobs[i], ledger.StatusFailed)
		if got := result(r.want(jobs[i+1], ledger.StatusExecuted)); got != 1 {
			t.Fatalf("read %d, which a refused transaction wrote", got)
		}
	}
}

func TestNoNonRepeatableRead(t *testing.T) {
	r, h := newRig(t), newHalt()
	r.set(map[string]int{"x": 1, "y": 1})
	reader := r.during(h, func() { r.set(map[string]int{"x": 2, "y": 2}) }, r.do("a", func(c *contract.Context) error {
		first := get(c, "x")
		h.pass(c)
		if again, other := get(c, "x"), get(c, "y"); again != first || other != first {
			t.Errorf("one attempt read x=%d, then x=%d and y=%d", first, again, other)
		}
		c.Return(first)
		return nil
	}))
	if got := result(r.want(reader, ledger.StatusExecuted)); got != 2 {
		t.Errorf("a transaction that settled after the write read %d", got)
	}
}

func TestNoPhantom(t *testing.T) {
	r, h := newRig(t), newHalt()
	r.set(map[string]int{"item:1": 1})
	counter := r.during(h, func() { r.set(map[string]int{"item:2": 1}) }, r.do("a", func(c *contract.Context) error {
		before, _ := c.Reader.Range(c.Ctx, ledger.PrefixRange("a", "item:"), 10)
		h.pass(c)
		after, err := c.Reader.Range(c.Ctx, ledger.PrefixRange("a", "item:"), 10)
		if len(before) != len(after) {
			t.Errorf("one attempt counted %d, then %d", len(before), len(after))
		}
		c.Put(key("count"), len(after))
		return err
	}))
	r.want(counter, ledger.StatusExecuted)
	r.wantStored("count", "2")
}

func TestOnlyAKeyInsideOneOfManyRangesIsAPhantom(t *testing.T) {
	r := newRig(t)
	for written, attempts := range map[string]int64{"a": 1, "c": 1, "f": 1, "b": 2, "e9": 2} {
		h := newHalt()
		r.want(r.during(h, func() {
			r.set(map[string]int{"aa": len(written), written: 1})
		}, r.do("b", func(c *contract.Context) error {
			_, first := c.Reader.Range(c.Ctx, ledger.Range{Contract: "a", Start: "b", End: "c"}, 10)
			_, second := c.Reader.Range(c.Ctx, ledger.PrefixRange("a", "e"), 10)
			h.pass(c)
			return errors.Join(first, second)
		})), ledger.StatusExecuted)
		if got := h.passes.Load(); got != attempts {
			t.Errorf("a write to %q led to %d attempts, want %d", written, got, attempts)
		}
	}
}

func TestAKeyThatWasAbsentCountsAsRead(t *testing.T) {
	r, h := newRig(t), newHalt()
	claim := r.during(h, func() { r.set(map[string]int{"seat": 1}) }, r.do("a", func(c *contract.Context) error {
		taken := get(c, "seat") != 0
		h.pass(c)
		if taken {
			return refusal
		}
		c.Put(key("seat"), 2)
		return nil
	}))
	r.want(claim, ledger.StatusFailed)
	r.wantStored("seat", "1")
}

func TestNoLostUpdate(t *testing.T) {
	r, h := newRig(t), newHalt()
	increment := func(c *contract.Context) error {
		value := get(c, "x")
		h.pass(c)
		c.Put(key("x"), value+1)
		return nil
	}
	first := r.during(h, func() { r.want(r.send(r.do("a", increment)), ledger.StatusExecuted) }, r.do("a", increment))
	r.want(first, ledger.StatusExecuted)
	r.wantStored("x", "2")
}

// Two contracts each go off duty if the other is still on.
func TestNoWriteSkew(t *testing.T) {
	r, h := newRig(t), newHalt()
	leave := func(own, other string) ledger.Action {
		return r.do(own, func(c *contract.Context) error {
			gone := get(c, other+"/off")
			h.pass(c)
			if gone == 1 {
				return refusal
			}
			c.Put(key(own+"/off"), 1)
			return nil
		})
	}
	first := r.during(h, func() { r.want(r.send(leave("b", "a")), ledger.StatusExecuted) }, leave("a", "b"))
	r.want(first, ledger.StatusFailed)
	r.wantStored("a/off", "")
	r.wantStored("b/off", "1")
}

func TestARefusalOnAnOldValueIsRunAgain(t *testing.T) {
	r, h := newRig(t), newHalt()
	spend := r.during(h, func() { r.set(map[string]int{"balance": 5}) }, r.do("a", func(c *contract.Context) error {
		balance := get(c, "balance")
		h.pass(c)
		if balance < 5 {
			return refusal
		}
		return nil
	}))
	r.want(spend, ledger.StatusExecuted)
}

// Each attempt of the slow call lets a writer of its key run to the end of its contract.
func TestACallThatWentStaleThreeTimesReservesItsKeys(t *testing.T) {
	r := newRig(t, func(c *engine.Config) { c.MaxAttempts, c.Breaker.MaxFailures = 1, 1 })
	var attempts atomic.Int64
	var last *engine.Job
	slow := r.send(r.do("b", func(c *contract.Context) error {
		c.Return(get(c, "x"))
		attempt, ran := attempts.Add(1), make(chan struct{}, 8)
		last = r.job(r.do("a", func(c *contract.Context) error {
			c.Put(key("x"), attempt)
			ran <- struct{}{}
			return nil
		}))
		r.Submit(last)
		<-ran
		if attempt <= 3 {
			<-last.Done()
		}
		for attempt > 3 && r.Describe(last).Reason == "running" {
			runtime.Gosched()
		}
		return nil
	}))
	if got := result(r.want(slow, ledger.StatusExecuted)); got != 3 || attempts.Load() != 4 {
		t.Errorf("it read %d on attempt %d, want 3 on attempt 4", got, attempts.Load())
	}
	r.want(last, ledger.StatusExecuted)
	if last.Outcome().Position < slow.Outcome().Position {
		t.Error("the writer did not give way")
	}
}
