package interpret_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// errand is the args of the contract below: it reads Fill keys and then those in Sum, writes their sum
// plus one to Put, and ends in the way named. Then is an errand for the contract Callee to run inline.
type errand struct {
	Fill int
	Sum  []string
	Put  string
	End  string

	Callee string
	Then   *errand
}

// speaker runs errands as a container with prefetch and runs does. Its value says when it lists the
// keys that it used.
type speaker string

const (
	always    speaker = "always"
	never     speaker = "never"
	unlessNil speaker = "unless there are none"
)

func (s speaker) Run(ctx context.Context, _ *ledger.Contract, run contract.Run) error {
	held := map[string]jsonx.Raw{}
	for _, item := range run.Values {
		held[item.Key] = item.Value
	}
	for _, call := range run.Calls {
		outcome, err := perform(ctx, run.Session.Reader(), call, held)
		refusal, refused := errors.AsType[*ledger.Error](err)
		switch {
		case refused:
			outcome = &contract.Outcome{Refusal: refusal, UsedAny: true}
		case err != nil:
			return err
		case s == never || s == unlessNil && outcome.Used == nil:
			outcome.Used, outcome.UsedAny = nil, true
		}
		for key, value := range outcome.Writes {
			held[key] = value
		}
		run.Session.Finish(outcome)
	}
	return nil
}

func perform(
	ctx context.Context, reader contract.Reader, call contract.Call, held map[string]jsonx.Raw,
) (*contract.Outcome, error) {
	var args errand
	if err := jsonx.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	filler := make([]ledger.Key, args.Fill)
	for i := range filler {
		filler[i] = ledger.Key{Contract: "other", Key: strconv.Itoa(i)}
	}
	if _, err := reader.Get(ctx, filler...); err != nil {
		return nil, err
	}
	outcome, sum := &contract.Outcome{}, 1
	for _, name := range args.Sum {
		value, sent := held[name]
		if sent {
			outcome.Used = append(outcome.Used, name)
		} else {
			values, err := reader.Get(ctx, ledger.Key{Contract: call.Receiver, Key: name})
			if err != nil {
				return nil, err
			}
			value = values[0]
		}
		number, _ := strconv.Atoi(string(value))
		sum += number
	}
	switch args.End {
	case "stray":
		_, err := reader.Get(ctx, ledger.Key{Contract: "Not A Name", Key: "k"})
		return nil, err
	case "scan":
		items, err := reader.Range(ctx, ledger.PrefixRange(call.Receiver, "k"), 3)
		if err != nil {
			return nil, err
		}
		sum += len(items)
	case "refuse":
		outcome.Refusal = &ledger.Error{Code: "no", Message: strconv.Itoa(sum)}
		return outcome, nil
	}
	outcome.Writes = map[string]jsonx.Raw{args.Put: jsonx.MustMarshal(sum % 1000)}
	if args.End == "delete" {
		outcome.Writes[args.Put] = nil
	}
	if args.Then != nil {
		outcome.Inline = []ledger.Action{checktest.Action(args.Callee, "do", args.Then)}
	}
	outcome.Result = jsonx.MustMarshal([]any{sum, call.Seed})
	return outcome, nil
}

func request(c *checktest.Chain, args errand) *interpret.Request {
	return requestOf(c, checktest.Action("sums", "do", args))
}

func requestOf(c *checktest.Chain, actions ...ledger.Action) *interpret.Request {
	tx := ledger.Vouch(c.Claims("admin", actions...))
	return &interpret.Request{
		Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: ledger.APIKeyCredential(checktest.AdminAPIKey).ID,
	}
}

func withSums(t *testing.T, s speaker) *checktest.Chain {
	c := checktest.New(t)
	c.Commit(c.Signed("admin", checktest.Deploy("sums", ledger.PolicyAny), checktest.Deploy("bank", ledger.PolicyAny)))
	c.Containers = s
	return c
}

// together runs the requests as one run, with the keys in expected prefetched.
func together(
	t *testing.T, c *checktest.Chain, requests []*interpret.Request, expected ...ledger.Key,
) []*interpret.Attempt {
	t.Helper()
	var attempts []*interpret.Attempt
	for _, r := range requests {
		attempts = append(attempts, c.Begin(r).Attempt)
	}
	batch, errs := interpret.Batch{Containers: c.Containers, Expected: expected}, make([]error, len(attempts))
	batch.Run(t.Context(), attempts, errs)
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return attempts
}

func TestAReceiptIsTheSameAloneInAnyRunAndWithAnyPrefetch(t *testing.T) {
	for _, s := range []speaker{always, never, unlessNil} {
		t.Run(string(s), func(t *testing.T) {
			c, random := withSums(t, s), rand.New(rand.NewPCG(1, 2))
			key := func() string { return fmt.Sprint("k", random.IntN(6)) }
			compared := map[string]int{}
			for round := range 120 {
				var requests []*interpret.Request
				for range 1 + random.IntN(4) {
					args := errand{Put: key(), End: []string{"", "", "stray", "scan", "refuse"}[random.IntN(5)]}
					for range random.IntN(4) {
						args.Sum = append(args.Sum, key())
					}
					if random.IntN(12) == 0 {
						args.Fill = ledger.MaxReads - 2 - random.IntN(2) // the sender and the contract are read too
					}
					requests = append(requests, request(c, args))
				}
				var expected []ledger.Key
				for range random.IntN(6) {
					expected = append(expected, ledger.Key{Contract: "sums", Key: key()})
				}
				view := c.Snapshot()
				for i, inRun := range together(t, c, requests, expected...) {
					if !view.Holds(&inRun.Reads, &inRun.Receipt) {
						continue // the executor would run it again
					}
					c.Now = inRun.Receipt.Time.Add(-time.Millisecond)
					alone := c.Run(requests[i])
					if d := check.Differ(&inRun.Receipt, &alone.Receipt); d != nil {
						t.Fatalf("round %d, call %d: %s", round, i, d.Between("in a run", "alone"))
					}
					c.Add(alone)
					if alone.Receipt.Error == nil {
						compared["executed"]++
					} else {
						compared[alone.Receipt.Error.Code]++
					}
				}
			}
			for _, outcome := range []string{"executed", "no", "invalid_key", "limit_exceeded"} {
				if compared[outcome] < 3 {
					t.Errorf("too few receipts were compared: %v", compared)
				}
			}
		})
	}
}

func TestACallThatDoesNotListWhatItUsedRestsOnAllThatItWasSent(t *testing.T) {
	c, count := withSums(t, never), ledger.Key{Contract: "sums", Key: "count"}
	add := errand{Sum: []string{"count"}, Put: "count"}
	view := c.Snapshot()
	slow := together(t, c, []*interpret.Request{request(c, add)}, count)[0]
	if !view.Holds(&slow.Reads, &slow.Receipt) {
		t.Fatal("it is stale though nothing has changed")
	}
	c.Now = slow.Receipt.Time.Add(-time.Second) // so that only the value, and not the time, tells
	c.Add(c.Run(request(c, add)))
	if view.Holds(&slow.Reads, &slow.Receipt) {
		t.Error("it would overwrite the other addition")
	}
}
