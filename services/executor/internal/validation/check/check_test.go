package check_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func configFor(chain *checktest.Chain, config check.Config) check.Config {
	config.Executor, config.Interpreter, config.Past = keyfile.Public(checktest.Key("executor")), chain.Interpreter,
		chain
	return config
}

// follow returns a checker that has passed the chain's first blocks.
func follow(t testing.TB, chain *checktest.Chain, blocks int, config check.Config) (*check.Checker, *state.State) {
	t.Helper()
	current := state.New(checktest.Empty{}, 0, 1<<20)
	checker := check.New(configFor(chain, config), ledger.Header{}, ledger.Log{}, current)
	for _, block := range chain.Blocks[:blocks] {
		if _, err := checker.Check(t.Context(), block); err != nil {
			t.Fatal(err)
		}
	}
	return checker, current
}

// checkLast returns what a checker says of the chain's last block.
func checkLast(t *testing.T, chain *checktest.Chain, config check.Config) error {
	t.Helper()
	last := len(chain.Blocks) - 1
	checker, _ := follow(t, chain, last, config)
	_, err := checker.Check(t.Context(), chain.Blocks[last])
	return err
}

func wantFault(t *testing.T, err error, text string) {
	t.Helper()
	if _, isFault := errors.AsType[*check.Fault](err); !isFault || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a fault that says %q", err, text)
	}
}

func TestAnHonestLedgerPasses(t *testing.T) {
	chain := checktest.Busy(t)
	guarded, all := &checktest.Puppets{}, &checktest.Puppets{}
	follow(t, chain, len(chain.Blocks), check.Config{})
	follow(t, chain, len(chain.Blocks), check.Config{Containers: guarded})
	follow(t, chain, len(chain.Blocks), check.Config{Containers: all, RunAll: true})
	if guarded.Calls.Load() == 0 || all.Calls.Load() <= guarded.Calls.Load() {
		t.Errorf("%d calls for guarded contracts and %d for all", guarded.Calls.Load(), all.Calls.Load())
	}
}

func addWrite(call *checktest.Call, key ledger.Key, value string) *checktest.Call {
	writes := append(call.Receipt.Writes, ledger.Write{Key: key, Value: jsonx.Raw(value)})
	slices.SortFunc(writes, func(a, b ledger.Write) int { return a.Compare(b.Key) })
	call.Receipt.Writes = writes
	return call
}

func TestForgeriesAreRefused(t *testing.T) {
	type chain = checktest.Chain
	all, set := checktest.Validators, checktest.Set
	grant := checktest.Action(ledger.AccountsContract, "grant_role",
		system.Role{Account: "alice", Role: ledger.RoleAdmin})
	// edited commits a call to open after changing its receipt.
	edited := func(edit func(r *ledger.Receipt)) func(*chain) {
		return func(c *chain) {
			call := c.Signed("alice", set("open", "a", "1"))
			edit(&call.Receipt)
			c.Commit(call)
		}
	}
	resigned := func(edit func(b *ledger.Block)) func(*chain) {
		return func(c *chain) {
			block := c.Commit(c.Vouched(set("open", "a", "1")))
			edit(block)
			checktest.Sign(block)
		}
	}
	for name, test := range map[string]struct {
		forge func(c *chain)
		want  string
	}{
		"a guarded write, with every vote": {func(c *chain) {
			call := c.Signed("alice", set("guarded", "a", "1"))
			call.Receipt.Writes[0].Value = jsonx.Raw("1000")
			c.Commit(call, all...)
		}, "key guarded/a is 1000 in the block but 1 when it is run again"},
		"a guarded event, with every vote": {func(c *chain) {
			call := c.Signed("alice", set("guarded", "a", "1"))
			call.Receipt.Actions[0].Events = nil
			c.Commit(call, all...)
		}, `event 0 of action 0 (guarded.do) is nothing in the block but did {"value":1} when`},
		"a guarded write after an unguarded call": {func(c *chain) {
			c.Commit(addWrite(c.Signed("alice", set("open", "a", "1"), set("guarded", "a", "1")),
				ledger.Key{Contract: "guarded", Key: "b"}, "5"), all...)
		}, "key guarded/b is 5 in the block but not written"},
		"a role, by API key": {func(c *chain) {
			call := c.Signed("admin", grant)
			call.Transaction = ledger.Vouch(call.Transaction.Claims)
			r := &call.Receipt
			r.ID, r.Auth, r.KeyID = call.Transaction.ID, ledger.AuthAPIKey,
				ledger.APIKeyCredential(checktest.AdminAPIKey).ID
			c.Commit(call, all...)
		}, "executed in the block but failed (signature_required"},
		"a role without votes": {func(c *chain) { c.Commit(c.Signed("admin", grant)) }, "no quorum"},
		"two votes of four": {func(c *chain) {
			c.Commit(c.Signed("alice", set("guarded", "a", "1")), "v1", "v2")
		}, "needs the votes of 3 of 4 validators, and has those of [v1 v2]"},
		"no named validator": {func(c *chain) {
			c.Commit(c.Signed("alice", set("named", "a", "1")), "v1", "v2", "v3")
		}, "with one of [v4]"},
		"a vote by an outsider": {func(c *chain) {
			c.Commit(c.Signed("alice", set("guarded", "a", "1")), "v1", "v2", "alice")
		}, "not a validator"},
		"one validator thrice": {func(c *chain) {
			block := c.Commit(c.Signed("alice", set("guarded", "a", "1")), "v1")
			block.Votes = slices.Repeat(block.Votes, 3)
		}, "has those of [v1]"},
		"votes for another result": {func(c *chain) {
			other := c.Commit(c.Signed("alice", set("guarded", "a", "1")), all...)
			c.Commit(c.Signed("alice", set("guarded", "a", "1"))).Votes = other.Votes
		}, "no quorum"},
		"an altered vote": {func(c *chain) {
			c.Commit(c.Signed("alice", set("guarded", "a", "1")), all...).Votes[0].Block--
		}, "signature of v1 on vote 0"},
		"a guarded refusal behind an unguarded call": {func(c *chain) {
			c.Commit(c.Signed("alice", set("open", "a", "1"), checktest.Do("guarded", checktest.Script{Refuse: "no"})))
		}, "no quorum"},
		"an inline call without votes": {func(c *chain) {
			c.Commit(c.Signed("alice", checktest.Do("open",
				checktest.Script{Effects: contract.Effects{Inline: []ledger.Action{set("guarded", "a", "1")}}})))
		}, "no quorum"},
		"an inline call as another sender": {func(c *chain) {
			call := c.Signed("alice", checktest.Do("open",
				checktest.Script{Effects: contract.Effects{Inline: []ledger.Action{set("open", "a", "1")}}}))
			call.Receipt.Actions[1].Sender = "admin"
			c.Commit(call)
		}, "from admin to version 1 of open at depth 1 in the block but"},
		"any writes an account": {func(c *chain) {
			c.Commit(addWrite(c.Signed("alice", set("open", "a", "1")), ledger.AccountKey("eve"), "{}"))
		}, "key sys.accounts/account:eve is {} in the block but not written"},
		"any schedules for another": {func(c *chain) {
			c.Commit(addWrite(c.Signed("alice", set("open", "a", "1")), ledger.ScheduleKey("guarded", "x"), "{}"))
		}, "key sys.schedule/action:guarded:x"},
		"a query writes": {func(c *chain) {
			c.Commit(addWrite(c.Signed("alice", checktest.Action("open", "look", checktest.Script{})),
				ledger.Key{Contract: "open", Key: "a"}, "1"))
		}, "key open/a"},
		"an abort writes": {func(c *chain) {
			c.Commit(addWrite(c.Aborted(c.Signed("alice", set("open", "a", "1"))),
				ledger.Key{Contract: "guarded", Key: "a"}, "1"))
		}, "key guarded/a is 1 in the block but not written in a receipt without effects"},
		"a refusal writes": {edited(func(r *ledger.Receipt) {
			r.Status, r.Error = ledger.StatusFailed, &ledger.Error{Code: "no"}
		}), "key open/a"},
		"an abort emits": {edited(func(r *ledger.Receipt) {
			r.Status, r.Error, r.Writes = ledger.StatusAborted, &ledger.Error{Code: "no"}, nil
		}), "event 0"},
		"any emits as another": {
			edited(func(r *ledger.Receipt) { r.Actions[0].Receiver = "guarded" }), "action 0",
		},
		"an undeclared event": {
			edited(func(r *ledger.Receipt) { r.Actions[0].Events[0].Event = "other" }), "invalid_event",
		},
		"other args": {
			edited(func(r *ledger.Receipt) { r.Actions[0].Args = jsonx.Raw("{}") }), "action 0",
		},
		"another sender": {edited(func(r *ledger.Receipt) { r.Sender = "admin" }), "the sender is admin"},
		"a value with spaces": {
			edited(func(r *ledger.Receipt) { r.Writes[0].Value = jsonx.Raw("[ 1]") }), "key open/a is [ 1]",
		},
		"an unknown status": {
			edited(func(r *ledger.Receipt) { r.Status = ledger.StatusPending }), "cannot hold the status",
		},
		"a time after its block's": {
			edited(func(r *ledger.Receipt) { r.Time = r.Time.Add(time.Second) }), "after its block's",
		},
		"a time before its account": {
			edited(func(r *ledger.Receipt) { r.Time = r.Time.Add(-time.Hour) }), "got the value that it used",
		},
		"an API key that the account lacks": {func(c *chain) {
			tx := ledger.Vouch(c.Claims("alice", set("open", "a", "1")))
			c.Commit(c.Run(&interpret.Request{
				Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: checktest.Credential("alice").ID, Unchecked: true,
			}))
		}, "key_revoked"},
		"a signature by another key": {func(c *chain) {
			call := c.Signed("alice", set("open", "a", "1"))
			call.Transaction = ledger.Sign(call.Transaction.Claims, checktest.Key("executor"))
			c.Add(c.Signed("alice", set("open", "b", "1")))
			c.Commit(call)
		}, "is not signed with key"},
		"a second genesis": {func(c *chain) {
			c.Commit(c.Run(&interpret.Request{
				Transaction: ledger.Vouch(c.Claims("alice", set("open", "a", "1"))), Auth: ledger.AuthGenesis,
			}))
		}, "authority genesis"},
		"a schedule that is not there": {func(c *chain) {
			call := c.Vouched(set("open", "a", "1"))
			call.Receipt.Auth = ledger.AuthSchedule
			c.Commit(call)
		}, "not scheduled"},
		"an expired transaction": {func(c *chain) {
			tx := ledger.Sign(c.Claims("alice", set("open", "a", "1")), checktest.Key("alice"))
			c.Now = c.Now.Add(time.Hour)
			c.Commit(c.Run(&interpret.Request{
				Transaction: tx, Auth: ledger.AuthSignature, KeyID: checktest.Credential("alice").ID,
			}))
		}, "had expired"},
		"another ledger's transaction": {func(c *chain) {
			claims := c.Claims("alice", set("open", "a", "1"))
			claims.Ledger = "other"
			c.Commit(c.Run(&interpret.Request{Transaction: ledger.Sign(claims, checktest.Key("alice")),
				Auth: ledger.AuthSignature, KeyID: checktest.Credential("alice").ID}))
		}, "sent to ledger other"},
		"one transaction twice": {func(c *chain) {
			c.Commit(c.Add(c.Signed("alice", set("open", "a", "1"))))
		}, "twice"},
		"a call after a new set": {func(c *chain) {
			c.Add(c.Signed("admin", checktest.Action(ledger.AccountsContract, "revoke_role",
				system.Role{Account: "v1", Role: ledger.RoleValidator})))
			c.Commit(c.Vouched(set("open", "a", "1")), all...)
		}, "does not end its block"},
		"another parent":  {resigned(func(b *ledger.Block) { b.Previous[0]++ }), "history was rewritten"},
		"a skipped block": {resigned(func(b *ledger.Block) { b.Num++ }), "block 5: it is missing"},
		"an earlier time": {resigned(func(b *ledger.Block) { b.Time = b.Time.Add(-time.Hour) }), "before its parent's"},
		"another root":    {resigned(func(b *ledger.Block) { b.Root[0]++ }), "give the root"},
		"another signer": {func(c *chain) {
			block := c.Commit(c.Vouched(set("open", "a", "1")))
			block.Checkpoint = block.Header.Checkpoint().Sign(checktest.Key("alice"))
		}, "checkpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			chain := checktest.Governed(t)
			test.forge(chain)
			wantFault(t, checkLast(t, chain, check.Config{Containers: &checktest.Puppets{}}), test.want)
		})
	}
}

type broken struct{}

func (broken) Run(context.Context, *ledger.Contract, contract.Run) error {
	return &contract.Failure{Code: "timeout", Message: "too slow"}
}

func TestAnUnguardedContractIsNeverRun(t *testing.T) {
	chain := checktest.Governed(t)
	call := chain.Signed("alice", checktest.Set("open", "a", "1"))
	call.Receipt.Writes[0].Value = jsonx.Raw("2")
	chain.Commit(call)
	if err := checkLast(t, chain, check.Config{Containers: broken{}}); err != nil {
		t.Error(err)
	}
	wantFault(t, checkLast(t, chain, check.Config{Containers: &checktest.Puppets{}, RunAll: true}),
		"key open/a is 2 in the block but 1")
}

func TestATimeOutIsNoFaultAndLeavesNothingBehind(t *testing.T) {
	chain := checktest.Governed(t)
	chain.Add(chain.Vouched(checktest.Set("open", "a", "1")))
	block := chain.Commit(chain.Signed("alice", checktest.Set("guarded", "a", "1")), checktest.Validators...)
	containers := &struct{ contract.Runner }{broken{}}
	checker, current := follow(t, chain, len(chain.Blocks)-1, check.Config{Containers: containers})
	_, err := checker.Check(t.Context(), block)
	if _, isFault := errors.AsType[*check.Fault](err); err == nil || isFault {
		t.Fatalf("got %v", err)
	}
	if size := current.Latest().Size(); size != block.First {
		t.Fatalf("the state holds %d transactions, not %d", size, block.First)
	}
	containers.Runner = &checktest.Puppets{}
	if _, err := checker.Check(t.Context(), block); err != nil {
		t.Fatal(err)
	}
}

func TestATimeIsCheckedAgainstWhatWasWrittenBeforeARestart(t *testing.T) {
	for key, wantPass := range map[string]bool{"other": true, "a": false} {
		chain := checktest.Governed(t)
		slow := chain.Signed("alice", checktest.Set("open", key, "1"))
		parent := chain.Commit(chain.Signed("alice", checktest.Set("open", "a", "2")))
		_, current := follow(t, chain, len(chain.Blocks), check.Config{})
		var log ledger.Log
		for _, block := range chain.Blocks {
			for _, entry := range block.Entries {
				log.Append(nil, entry.Receipt)
			}
		}
		_, err := check.New(configFor(chain, check.Config{}), parent.Header, log, current).Check(t.Context(),
			chain.Commit(slow))
		if !wantPass {
			wantFault(t, err, "when key open/a got the value")
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestAKeyWhoseIDWasTakenOverNoLongerSigns(t *testing.T) {
	chain := checktest.Governed(t)
	old, successor := checktest.Credential("alice"), checktest.Credential("successor")
	successor.ID = old.ID
	chain.Commit(chain.Signed("alice", checktest.Action(ledger.AccountsContract, "add_key",
		system.AddKey{Account: "alice", Key: successor, Replaces: old.ID})), checktest.Validators...)
	late := chain.Signed("alice", checktest.Set("open", "a", "1"))
	if late.Receipt.Status != ledger.StatusFailed {
		t.Fatalf("the call is %s", late.Receipt.Status)
	}
	chain.Commit(late)
	follow(t, chain, len(chain.Blocks), check.Config{})
}

func votedOn(calls ...*checktest.Call) func(ledger.Hash) *check.VotedCall {
	cast := map[ledger.Hash]*check.VotedCall{}
	for _, call := range calls {
		cast[call.Receipt.ID] = &check.VotedCall{Rules: ledger.NewestRules, Transaction: call.Transaction,
			Receipt: new(call.Receipt), Digest: call.Receipt.ResultDigest(),
			Reads: &call.Reads, Requirement: call.Requirement}
	}
	return func(id ledger.Hash) *check.VotedCall { return cast[id] }
}

func TestABallotSparesTheRunOnlyWhileItHolds(t *testing.T) {
	script := checktest.Do("guarded", checktest.Script{Count: "k", Copy: &ledger.Key{Contract: "open", Key: "a"}})
	for name, test := range map[string]struct {
		between func(c *checktest.Chain, voted *checktest.Call)
		voters  []string
		want    string
	}{
		"it holds": {func(c *checktest.Chain, _ *checktest.Call) {
			c.Add(c.Vouched(checktest.Set("open", "b", "1")))
		}, checktest.Validators, ""},
		"no quorum": {func(*checktest.Chain, *checktest.Call) {}, []string{"v1"}, "no quorum"},
		"a stale key": {func(c *checktest.Chain, _ *checktest.Call) {
			c.Add(c.Vouched(checktest.Set("open", "a", "1")))
		}, checktest.Validators, "key guarded/copy is deleted in the block but 1"},
		"a phantom": {func(c *checktest.Chain, _ *checktest.Call) {
			c.Add(c.Vouched(checktest.Set("guarded", "k", "1")))
		}, checktest.Validators, "is 0 in the block but 1"},
		"another signature": {func(_ *checktest.Chain, voted *checktest.Call) {
			voted.Transaction = ledger.Sign(voted.Transaction.Claims, checktest.Key("executor"))
		}, checktest.Validators, "is not signed"},
	} {
		t.Run(name, func(t *testing.T) {
			chain, puppets := checktest.Governed(t), &checktest.Puppets{}
			voted := chain.Signed("alice", script)
			config := check.Config{Containers: puppets, Voted: votedOn(voted)}
			test.between(chain, voted)
			chain.Commit(voted, test.voters...)
			if err := checkLast(t, chain, config); test.want != "" {
				wantFault(t, err, test.want)
			} else if err != nil || puppets.Calls.Load() != 0 {
				t.Errorf("%v after %d calls", err, puppets.Calls.Load())
			}
		})
	}
}

func TestALongDifferenceIsCutToWhereItIs(t *testing.T) {
	same := strings.Repeat("é", 5000)
	d := check.Values("key", same+"1"+same, same+"2"+same)
	if !strings.Contains(d.A, "1") || !strings.Contains(d.B, "2") || len(d.Between("here", "there")) > 1000 {
		t.Error(d.Between("here", "there"))
	}
}

// BenchmarkCheck checks blocks of 500 signed, guarded calls, without Postgres or containers.
func BenchmarkCheck(b *testing.B) {
	const calls = 500
	chain := checktest.Governed(b)
	var voted []*checktest.Call
	for range calls {
		voted = append(voted, chain.Add(chain.Signed("alice", checktest.Set("guarded", "a", "1"))))
	}
	block := chain.Seal("v1", "v2", "v3")
	for name, config := range map[string]check.Config{"played back": {}, "voted": {Voted: votedOn(voted...)}} {
		b.Run(name, func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				checker, _ := follow(b, chain, len(chain.Blocks)-1, config)
				b.StartTimer()
				if _, err := checker.Check(b.Context(), block); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*calls), "µs/call")
		})
	}
}
