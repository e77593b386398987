package interpret_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// counted counts the round trips and calls that reach a runner, and crashes on the contract named.
type counted struct {
	contract.Runner
	runs, calls int
	values      int // prefetched
	crashes     string
}

var errCrash = &contract.Failure{Code: "crashed"}

func (c *counted) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	c.runs, c.calls = c.runs+1, c.calls+len(run.Calls)
	c.values += len(run.Values)
	if target.Name == c.crashes {
		return errCrash
	}
	return c.Runner.Run(ctx, target, run)
}

// wantSerial runs a batch, and requires that all of it can settle with the receipts that it gets one by one.
func wantSerial(t *testing.T, c *checktest.Chain, requests []*interpret.Request, expected ...ledger.Key) counted {
	t.Helper()
	runner, view := &counted{Runner: c.Containers}, c.Snapshot()
	c.Containers = runner
	attempts := together(t, c, requests, expected...)
	c.Containers = runner.Runner
	for i, inBatch := range attempts {
		if !view.Holds(&inBatch.Reads, &inBatch.Receipt) {
			t.Fatalf("transaction %d is stale because of its own batch", i)
		}
		c.Now = inBatch.Receipt.Time.Add(-time.Millisecond)
		alone := c.Run(requests[i])
		if d := check.Differ(&inBatch.Receipt, &alone.Receipt); d != nil {
			t.Fatalf("transaction %d: %s", i, d.Between("in a batch", "alone"))
		}
		c.Add(alone)
	}
	return *runner
}

func TestABatchGivesTheReceiptsOfRunningOneByOne(t *testing.T) {
	for _, s := range []speaker{always, never, unlessNil} {
		t.Run(string(s), func(t *testing.T) {
			c, random := withSums(t, s), rand.New(rand.NewPCG(3, 4))
			key := func() string { return fmt.Sprint("k", random.IntN(8)) }
			callee := func() string { return []string{"sums", "sums", "bank"}[random.IntN(3)] }
			var some func() *errand
			some = func() *errand {
				ends := []string{"stray", "scan", "scan", "refuse", "delete", 15: ""}
				args := &errand{Put: key(), End: ends[random.IntN(len(ends))]}
				for range random.IntN(3) {
					args.Sum = append(args.Sum, key())
				}
				if random.IntN(4) == 0 {
					args.Callee, args.Then = callee(), some()
				}
				return args
			}
			for range 150 {
				var requests []*interpret.Request
				var expected []ledger.Key
				for range 1 + random.IntN(12) {
					var actions []ledger.Action
					for range 1 + random.IntN(3) {
						actions = append(actions, checktest.Action(callee(), "do", some()))
					}
					requests = append(requests, requestOf(c, actions...))
					expected = append(expected, ledger.Key{Contract: callee(), Key: key()})
				}
				wantSerial(t, c, requests, expected...)
			}
		})
	}
}

func TestLaterActionsOnAHotKeyShareRoundTrips(t *testing.T) {
	add := errand{Sum: []string{"k"}, Put: "k"}
	pay := errand{Sum: []string{"k"}, Put: "k", Callee: "bank", Then: &add}
	back := errand{Sum: []string{"k"}, Put: "k", Callee: "bank", Then: &errand{Put: "k", Callee: "sums", Then: &add}}
	do := func(args errand) ledger.Action { return checktest.Action("sums", "do", args) }
	const count = 100
	for name, test := range map[string]struct {
		actions           []ledger.Action
		maxRuns, maxCalls int
	}{
		"two actions":      {[]ledger.Action{do(add), do(add)}, 1, 2 * count},
		"an inline action": {[]ledger.Action{do(pay)}, 2, 2 * count},
		"two contracts":    {[]ledger.Action{do(add), checktest.Action("bank", "do", add)}, 2, 2 * count},
		// Here every guess is wrong, which may cost only a few times the calls.
		"a refused second action": {[]ledger.Action{do(add), do(errand{End: "refuse"})}, count, 4 * 2 * count},
		"a call back":             {[]ledger.Action{do(back)}, 3 * count, 4 * 3 * count},
	} {
		c := withSums(t, always)
		var requests []*interpret.Request
		for range count {
			requests = append(requests, requestOf(c, test.actions...))
		}
		if got := wantSerial(t, c, requests); got.runs > test.maxRuns || got.calls > test.maxCalls {
			t.Errorf("%s: %d calls in %d runs, want at most %d in %d", name, got.calls, got.runs, test.maxCalls,
				test.maxRuns)
		}
	}
}

func TestAnAttemptWithoutAReceiptLeavesNoTraceInItsBatch(t *testing.T) {
	c := withSums(t, always)
	add := errand{Sum: []string{"k"}, Put: "k"}
	pay := errand{Put: "k", Callee: "bank", Then: &add}
	var attempts []*interpret.Attempt
	for _, args := range []errand{add, pay, pay, add} {
		attempts = append(attempts, c.Begin(request(c, args)).Attempt)
	}
	var early []int
	batch, errs := interpret.Batch{
		Containers: &counted{Runner: always, crashes: "bank"}, Final: func(count int) { early = append(early, count) },
	}, make([]error, len(attempts))
	batch.Run(t.Context(), attempts, errs)
	_, notBegun := errors.AsType[*interpret.NotBegun](errs[2])
	if errs[0] != nil || !errors.Is(errs[1], errCrash) || !notBegun || errors.Is(errs[2], errCrash) || errs[3] != nil {
		t.Fatalf("the errors are %v", errs)
	}
	if got := string(attempts[3].Receipt.Writes[0].Value); got != "2" {
		t.Errorf("two additions gave %s", got)
	}
	if early[1] != 1 {
		t.Errorf("before each run, %v were final; the first should not wait for the second run", early)
	}
}

func TestTheKeysThatAnActionAlwaysUsesBecomeItsHints(t *testing.T) {
	c := withSums(t, always)
	// Put is an arg, so a key of that name follows it. The others are constant, or follow the sender.
	order := func(put string, more ...string) *interpret.Request {
		return request(c, errand{Sum: append(more, put, "last:admin", "count"), Put: put,
			Callee: "bank", Then: &errand{Sum: []string{"till"}, Put: "till"}})
	}
	hints := func() string {
		next := order("z")
		if err := c.Interpreter.Admit(t.Context(), c.Snapshot(), ledger.NewestRules, next); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(next.Hints())
	}
	unlearned := wantSerial(t, c, []*interpret.Request{order("w")}).values
	wantSerial(t, c, []*interpret.Request{order("x", "once"), order("y")})
	if got, want := hints(), "[sums/count sums/last:admin] [bank/till sums/z]"; got != want {
		t.Errorf("the hints are %s, want %s", got, want)
	}
	if sent := wantSerial(t, c, []*interpret.Request{order("z")}).values; sent != unlearned {
		t.Errorf("unadmitted, as on a checker, a request was sent %d values, and %d at first", sent, unlearned)
	}
	wantSerial(t, c, []*interpret.Request{request(c, errand{Sum: []string{"count"}, Put: "x"})})
	if got, want := hints(), "[sums/count] []"; got != want {
		t.Errorf("after a call that used less, the hints are %s, want %s", got, want)
	}
}
