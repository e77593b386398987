package interpret_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestOneChaincodeCallsAnotherAsOnAPeer(t *testing.T) {
	for name, test := range map[string]struct {
		orders          []string
		payload, writes string
	}{
		"with one set of writes": {[]string{"put k:x 1", "call b put+k:y+2"}, "200:", `a/k:x="1" b/k:y="2"`},
		"that no call reads":     {[]string{"call b put+k:y+2", "call b get+k:y"}, "200: 200:<>", `b/k:y="2"`},
		"where the last counts":  {[]string{"use c put+k:y+1", "use b call+c+put++k:y++2"}, "", `c/k:y="2"`},
		"even after an error":    {[]string{"call b put+k:y+2;refuse"}, "500:", `b/k:y="2"`},
		"without its event":      {[]string{"call b event+e"}, "200:", ""},
		"not on another channel": {[]string{"call far/other put+k:y+2;where"}, "200:other/false/", ""},
		"nor back from there":    {[]string{"use far/other call+b/main+add++k:y", "use b put+k:z+3"}, "", `b/k:z="3"`},
		"not one that is absent": {[]string{"call far get+k:x"}, "chaincode far not found on channel main", ""},
		"not itself":             {[]string{"call a get+k:x"}, "txid: $id(main) exists", ""},
		"nor its caller":         {[]string{"call b call+a+get++k:x"}, "200:txid: $id(main) exists", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := withChaincode(t)
			receipt := commitChaincode(t, c, c.Signed("alice", orders("a", test.orders...)), "")
			var writes []string
			for _, write := range receipt.Writes {
				writes = append(writes, fmt.Sprintf("%s=%s", write.Key, write.Value))
			}
			payload := strings.ReplaceAll(payloadOf(t, receipt), receipt.ID.String(), "$id")
			if payload != test.payload || strings.Join(writes, " ") != test.writes ||
				slices.ContainsFunc(receipt.Actions, func(ran ledger.Trace) bool { return len(ran.Events) > 0 }) {
				t.Errorf("got %s", receipt.Append(nil))
			}
			wantAudited(t, c)
		})
	}
}

func TestACalleeHasTheClientAndTheIDOfItsCaller(t *testing.T) {
	c := withChaincode(t)
	own, nested, _ := strings.Cut(payloadOf(t, &c.Signed("alice", orders("a", "who", "call b who")).Receipt), " 200:")
	if own != nested || own == "" {
		t.Errorf("the caller was shown %s and the callee %s", own, nested)
	}
}

func TestARefusalDropsTheWritesOfCallees(t *testing.T) {
	c := withChaincode(t)
	receipt := commitChaincode(t, c, c.Signed("alice", orders("a", "call b put+k:y+2", "refuse")), fabric.CodeError)
	if len(receipt.Writes) > 0 || receipt.Error.Contract != "a" {
		t.Errorf("got %s", receipt.Append(nil))
	}
	many := slices.Repeat([]string{"use b get+k:x"}, ledger.MaxActions)
	commitChaincode(t, c, c.Signed("alice", orders("a", many...)), "limit_exceeded")
	wantAudited(t, c)
}

func TestACallerReachesNoFurtherThanItsClientsKey(t *testing.T) {
	c, key := withChaincode(t), checktest.Credential("scoped")
	key.Scope = ledger.Scope{"a", "g"}
	signedOnly := system.Definition{SignedOnly: new(true)}
	commitChaincode(t, c, c.Signed("admin",
		system.Accounts("create", system.CreateAccount{Name: "scoped", Keys: []ledger.Credential{key}}),
		system.Contracts("update", system.UpdateContract{Name: "g", Definition: signedOnly}),
	), "")
	commitChaincode(t, c, c.Signed("scoped", orders("a", "use g get+k:x")), "")
	commitChaincode(t, c, c.Signed("scoped", orders("a", "use b put+k:x+1")), "out_of_scope")
	commitChaincode(t, c, c.Vouched(orders("a", "use g put+k:x+1")), "signature_required")
	wantAudited(t, c)
}

func TestACallerReachesNoFurtherThanItsApproversKeys(t *testing.T) {
	c, key := withChaincode(t), checktest.Credential("scoped")
	key.Scope = ledger.Scope{ledger.ProposalsContract, "a", "c"}
	commitChaincode(t, c, c.Signed("admin",
		system.Accounts("create", system.CreateAccount{Name: "scoped", Keys: []ledger.Credential{key}}),
		system.Accounts("create", system.CreateAccount{
			Name: "fund", Control: &ledger.Control{Threshold: 2, Accounts: []string{"alice", "scoped"}},
		}),
	), "")
	for callee, code := range map[string]string{"b": "out_of_scope", "c": ""} {
		proposed := commitChaincode(t, c, c.Signed("scoped", system.Proposals("propose", system.Propose{
			Account: "fund", Actions: []ledger.Action{orders("a", "use "+callee+" put+k:x+1")},
		})), "")
		commitChaincode(t, c, c.Signed("alice", system.Proposals("approve", system.ProposalID{ID: proposed.ID})), code)
	}
	wantAudited(t, c)
}

func TestOnlyGuardedCallersHaveAGuardedChaincodeWrite(t *testing.T) {
	c := withChaincode(t)
	commitChaincode(t, c, c.Signed("admin",
		deployChaincode("h", ledger.PolicyMajority, fabric.Definition{Channel: "main", Chaincode: "h"})), "")
	for _, test := range []struct{ caller, order, code string }{
		{"a", "use g put+k:x+1", "unguarded_caller"},
		{"a", "use h use+g+put++k:x++1", "unguarded_caller"},
		{"h", "use a use+g+put++k:x++1", "unguarded_caller"},
		{"a", "use g get+k:x", ""},
		{"h", "use g put+k:x+1", ""},
		{"h", "use a put+k:x+1", ""},
	} {
		commitChaincode(t, c, c.Signed("alice", orders(test.caller, test.order)), test.code)
	}
	wantAudited(t, c)
}

func TestACallersEndorsementPolicyDecidesOnItsCalleesWrites(t *testing.T) {
	c := withChaincode(t)
	commitChaincode(t, c, c.Signed("admin", deployChaincode("own", ledger.PolicyAny, fabric.Definition{
		Channel: "main", Chaincode: "own", EndorsementPolicy: "OR('Org1MSP.member')",
	})), "")
	commitChaincode(t, c, c.Signed("alice", orders("own", "use b get+k:x")), "")
	commitChaincode(t, c, c.Signed("alice", orders("own", "use b put+k:x+1")), "endorsement_policy")
	wantAudited(t, c)
}

func TestACalleesCrashIsItsOwn(t *testing.T) {
	c := withChaincode(t)
	err := c.Begin(signedBy(c, "alice", orders("a", "call b call+g+crash"))).Finish(t.Context(), c.Containers)
	if stopped, _ := errors.AsType[*interpret.Stopped](err); stopped == nil || stopped.Contract != "g" ||
		!stopped.Reported || !errors.Is(err, errCrash) {
		t.Errorf("got %#v", err)
	}
}

func TestAGuardedCalleeIsGuardedFromItsCaller(t *testing.T) {
	for want, forge := range map[string]func(*ledger.Receipt) []string{
		"votes": func(*ledger.Receipt) []string { return nil },
		"when it is run again": func(r *ledger.Receipt) []string {
			r.Actions[1].Result = jsonx.Raw(`"forged"`)
			return []string{"v1", "v2", "v3", "v4"}
		},
		"from admin": func(r *ledger.Receipt) []string {
			r.Actions[1].Sender = "admin"
			return []string{"v1", "v2", "v3", "v4"}
		},
	} {
		c := withChaincode(t)
		call := c.Signed("alice", orders("a", "use g get+k:y"))
		c.Commit(call, forge(&call.Receipt)...)
		err := auditChaincode(t, c, check.Config{Containers: &scripted{}})
		if _, wrong := errors.AsType[*check.Fault](err); !wrong || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault that says %q", err, want)
		}
	}
}

func TestTheClientIsNotShownWhatChaincodesTellEachOther(t *testing.T) {
	c := withChaincode(t)
	commitChaincode(t, c, c.Signed("alice", orders("b", "hide secret canary")), "")
	for code, last := range map[string]string{"": "where", fabric.CodeError: "refuse"} {
		receipt := commitChaincode(t, c, c.Signed("admin", orders("a", "use b get+secret", "use g where", last)), code)
		seen := ledger.Viewer{Names: []string{"admin"}}.View(receipt)
		if text := string(seen.AppendOpen(nil)); strings.Contains(text, "canary") || seen.Actions[2].Args != nil {
			t.Errorf("the client sees %s", text)
		}
	}
	passedOn := commitChaincode(t, c, c.Signed("admin", orders("a", "call b get+secret")), "")
	if strings.Contains(string(passedOn.Append(nil)), "canary") ||
		payloadOf(t, ledger.Viewer{Names: []string{"admin"}}.View(passedOn)) != "200:<canary>" {
		t.Errorf("got %s", passedOn.AppendOpen(nil))
	}
	wantAudited(t, c)
}

func TestWhatNestedCallsSendIsPlayedBack(t *testing.T) {
	c := withChaincode(t)
	call := c.Signed("alice", orders("a", "use b erase+p", "use g erase+q", "use b erase+r", "erase s"))
	var senders []string
	for _, ran := range commitChaincode(t, c, call, "").Actions {
		if ran.Receiver == ledger.ErasureContract {
			senders = append(senders, ran.Sender)
		}
	}
	if slices.Sort(senders); strings.Join(senders, " ") != "a b b g" {
		t.Errorf("the erasures came from %v", senders)
	}
	wantAudited(t, c)
}

func TestNestedCallsInABatchGiveTheReceiptsOfRunningOneByOne(t *testing.T) {
	c, random := withChaincode(t), rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var order func(space string) string
	order = func(space string) string {
		if len(space) < 2 && random.IntN(2) == 0 {
			deeper := strings.ReplaceAll(space, " ", "") + "+"
			return strings.Join([]string{"call", pick("a", "b", "g", "far/other"), order(deeper)}, space)
		}
		return pick("get", "add", "add", "add", "refuse") + space + pick("k:x", "k:y")
	}
	for range 40 {
		var requests []*interpret.Request
		for range 1 + random.IntN(6) {
			var actions []ledger.Action
			for range 1 + random.IntN(2) {
				actions = append(actions, orders(pick("a", "b", "g"), order(" "), order(" ")))
			}
			requests = append(requests, signedBy(c, "alice", actions...))
		}
		wantSerial(t, c, requests)
		c.Seal("v1", "v2", "v3", "v4")
	}
	wantAudited(t, c)
}
