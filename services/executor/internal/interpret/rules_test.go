package interpret_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func with(effects contract.Effects) ledger.Action {
	return checktest.Do("open", checktest.Script{Effects: effects})
}

func inline(actions ...ledger.Action) ledger.Action { return with(contract.Effects{Inline: actions}) }

func codeOf(call *checktest.Call) string {
	if call.Receipt.Error == nil {
		return string(call.Receipt.Status)
	}
	return call.Receipt.Error.Code
}

func TestARefusalUndoesTheWholeTransaction(t *testing.T) {
	refuse := checktest.Do("guarded", checktest.Script{Refuse: "no"})
	set := checktest.Set("open", "k", "1")
	call := checktest.Governed(t).Signed("alice", set, inline(refuse), set)
	receipt := call.Receipt
	if receipt.Status != ledger.StatusFailed || codeOf(call) != "no" || receipt.Error.Contract != "guarded" {
		t.Fatalf("it is %s: %+v", receipt.Status, receipt.Error)
	}
	wentOn := receipt.Actions[3].Version != 0 // an action that never ran is listed without a version
	if len(receipt.Writes) != 0 || len(receipt.Actions[0].Events) != 0 || wentOn {
		t.Errorf("it left %s", receipt.Append(nil))
	}
}

func TestNotificationsAndInlineActionsRunDepthFirstAsTheirCaller(t *testing.T) {
	call := checktest.Governed(t).Signed("alice", with(contract.Effects{
		Notify: []string{"guarded", "nobody", "guarded"},
		Inline: []ledger.Action{inline(checktest.Set("named", "k", "1")), checktest.Set("guarded", "k", "1")},
	}), checktest.Set("open", "k", "1"))
	var got []string
	for _, action := range call.Receipt.Actions {
		got = append(got, fmt.Sprint(action.Depth, " ", action.Sender, ">", action.Receiver))
	}
	want := []string{
		"0 alice>open", "1 alice>guarded", "1 open>open", "2 open>named", "1 open>guarded", "0 alice>open",
	}
	if !slices.Equal(got, want) {
		t.Errorf("it ran %q, want %q", got, want)
	}
}

func TestEveryContractThatRunsAddsItsPolicy(t *testing.T) {
	source := checktest.Governed(t)
	if source.Signed("alice", checktest.Set("open", "k", "1")).Requirement.Majority {
		t.Error("an unguarded call needs votes")
	}
	call := source.Signed("alice", inline(checktest.Set("guarded", "k", "1")))
	if !call.Requirement.Majority || !call.Reads.Covers(ledger.ValidatorsKey) {
		t.Errorf("an inline call of a guarded contract asks for %+v", call.Requirement)
	}
}

func TestEachLimitIsReachedButNotPassed(t *testing.T) {
	source := checktest.Governed(t)
	nested := func(depth int) ledger.Action {
		action := with(contract.Effects{})
		for range depth {
			action = inline(action)
		}
		return action
	}
	for name, c := range map[string]struct {
		limit  int
		action func(size int) ledger.Action
	}{
		"depth": {ledger.MaxActionDepth, nested},
		"actions": {ledger.MaxActions, func(size int) ledger.Action {
			return inline(slices.Repeat([]ledger.Action{nested(0)}, size-1)...)
		}},
		"events": {ledger.MaxEvents, func(size int) ledger.Action {
			events := []ledger.Event{{Event: "did", Args: jsonx.Raw("{}")}}
			return with(contract.Effects{Events: slices.Repeat(events, size)})
		}},
		"value": {ledger.MaxValueBytes, func(size int) ledger.Action {
			value := jsonx.MustMarshal(strings.Repeat("v", size-len(`""`)))
			return with(contract.Effects{Writes: map[string]jsonx.Raw{"k": value}})
		}},
	} {
		at, past := source.Signed("alice", c.action(c.limit)), source.Signed("alice", c.action(c.limit+1))
		if codeOf(at) != "executed" || !strings.HasPrefix(codeOf(past), "limit_exceeded") {
			t.Errorf("%s: %s at the limit, and %s past it", name, codeOf(at), codeOf(past))
		}
	}
}

func TestAContractDoesOnlyWhatItsABIDeclares(t *testing.T) {
	source := checktest.Governed(t)
	write := checktest.Script{Effects: contract.Effects{Deletes: []string{"k"}}}
	for want, action := range map[string]ledger.Action{
		"invalid_effect":   checktest.Action("open", "look", write),
		"invalid_event":    with(contract.Effects{Events: []ledger.Event{{Event: "undeclared"}}}),
		"unknown_action":   inline(checktest.Action("open", "undeclared", write)),
		"constructor_only": checktest.Action("open", ledger.ConstructorAction, write),
	} {
		if got := codeOf(source.Signed("alice", action)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATransactionSeesItsOwnWritesAndRestsOnlyOnWhatWasThereBefore(t *testing.T) {
	source := checktest.Governed(t)
	source.Commit(source.Signed("alice", checktest.Set("open", "k1", "1"), checktest.Set("open", "k2", "2")))
	own := ledger.Key{Contract: "open", Key: "k3"}
	call := source.Signed("alice",
		with(contract.Effects{Deletes: []string{"k1"}, Writes: map[string]jsonx.Raw{"k3": {'3'}, "k4": {'4'}}}),
		checktest.Do("open", checktest.Script{Copy: &own, Count: "k"}))
	if receipt := call.Receipt; string(receipt.Result) != "3" || string(receipt.Writes[0].Value) != "3" {
		t.Errorf("it gave %s", receipt.Append(nil))
	}
	_, readOwn := call.Reads.Values[own]
	older := call.Reads.Values[ledger.Key{Contract: "open", Key: "k2"}]
	if readOwn || string(older) != "2" || !call.Reads.InRange(own) {
		t.Errorf("it rests on %+v", call.Reads)
	}
}

func TestATransactionRunsOnlyWhileItsKeyMaySendIt(t *testing.T) {
	source := checktest.New(t)
	reader := checktest.Credential("reader")
	reader.ReadOnly = true
	public, api := checktest.Credential("alice"), ledger.APIKeyCredential("ind1_alice_00")
	alice := system.CreateAccount{Name: "alice", Keys: []ledger.Credential{public, api, reader}}
	source.Commit(source.Signed("admin", system.Accounts("create", alice), checktest.Deploy("open", ledger.PolicyAny)))
	for name, c := range map[string]struct{ signer, keyID, want string }{
		"signed":                       {"alice", public.ID, "executed"},
		"vouched for":                  {"", api.ID, "executed"},
		"signed with another key":      {"admin", public.ID, interpret.CodeKeyRevoked},
		"signed with a read-only key":  {"reader", reader.ID, interpret.CodeKeyRevoked},
		"signed in an API key's name":  {"alice", api.ID, interpret.CodeKeyRevoked},
		"vouched for as a public key":  {"", public.ID, interpret.CodeKeyRevoked},
		"sent with a key that is gone": {"", "gone", interpret.CodeKeyRevoked},
	} {
		claims := source.Claims("alice", checktest.Set("open", "k", "1"))
		request := &interpret.Request{Transaction: ledger.Vouch(claims), Auth: ledger.AuthAPIKey, KeyID: c.keyID}
		if c.signer != "" {
			request.Transaction, request.Auth = ledger.Sign(claims, checktest.Key(c.signer)), ledger.AuthSignature
		}
		if got := codeOf(source.Run(request)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAScheduledActionRunsOnceAndNotEarly(t *testing.T) {
	source := checktest.Governed(t)
	later := contract.Scheduled{Name: "p", At: source.Now.Add(time.Hour), Action: checktest.Set("open", "k", "1")}
	source.Commit(source.Signed("alice", with(contract.Effects{Schedule: []contract.Scheduled{later}})))
	request := source.Scheduled("open", "p")
	wantNotScheduled := func(when string, at time.Time) {
		attempt := source.Interpreter.Attempt(source.Snapshot(), ledger.NewestRules, request, at)
		if err := attempt.Finish(t.Context(), source.Containers); !errors.Is(err, interpret.ErrNotScheduled) {
			t.Errorf("%s: %v", when, err)
		}
	}
	wantNotScheduled("early", later.At.Add(-time.Millisecond))
	if got := codeOf(source.Add(source.Run(request))); got != "executed" {
		t.Fatalf("on time: %s", got)
	}
	wantNotScheduled("again", source.Now)
}
