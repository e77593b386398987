package breaker

import (
	"testing"
	"time"
)

var (
	defaults = Config{MaxFailures: 10, ResetTimeout: 5 * time.Second, ExponentialBackoffFactor: 2,
		MaxResetTimeout: time.Minute, ContractOpeningLimit: 5}
	start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

func failed(times int) *Breaker {
	b := &Breaker{}
	for range times {
		b.Fail(defaults, start, false, 0)
	}
	return b
}

func TestItOpensAtMaxFailuresInARow(t *testing.T) {
	b := failed(9)
	b.Succeed(false)
	b.Fail(defaults, start, false, 0)
	if b.State(start) != Closed || b.Failures != 1 {
		t.Errorf("a success did not reset the count: %+v", b)
	}
	if nine, ten := failed(9).State(start), failed(10).State(start); nine != Closed || ten != Open {
		t.Errorf("it is %s after 9 failures and %s after 10", nine, ten)
	}
}

func TestEachOpeningLastsLongerUntilItGivesUp(t *testing.T) {
	b, now := failed(10), start
	for i, seconds := range []int{5, 10, 20, 40, 60} {
		now = now.Add(time.Duration(seconds) * time.Second)
		if b.Admits(now.Add(-time.Millisecond)) || b.State(now) != HalfOpen {
			t.Fatalf("opening %d ends at %s, want %s", i+1, b.RetryAt, now)
		}
		if admitted, trial := b.Enter(now); !admitted || !trial || b.Admits(now) {
			t.Fatalf("after opening %d there is not exactly one trial", i+1)
		}
		if givenUp := b.Fail(defaults, now, true, 0); givenUp != (i == 4) {
			t.Fatalf("after opening %d, given up is %t", i+1, givenUp)
		}
	}
	if b.State(now) != Closed {
		t.Error("the contract cannot work again")
	}
}

func TestOnlyATrialClosesIt(t *testing.T) {
	b := failed(10)
	b.Succeed(false)
	if b.State(start) != Open {
		t.Error("a call from before the opening closed it")
	}
	_, trial := b.Enter(b.RetryAt)
	b.Succeed(trial)
	if b.State(start) != Closed || b.Failures != 0 {
		t.Errorf("a good trial left %+v", b)
	}
}

func TestOneCrashCountsOnce(t *testing.T) {
	b := &Breaker{}
	for range 50 {
		b.Fail(defaults, start, false, 7)
	}
	if b.Failures != 1 {
		t.Errorf("it counted %d failures", b.Failures)
	}
}
