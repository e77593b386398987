package check_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

var grantAdmin = system.Accounts("grant_role", system.Role{Account: "alice", Role: ledger.RoleAdmin})

func TestEachBlockIsCheckedUnderTheRulesOfItsTime(t *testing.T) {
	c := checktest.GovernedUnder(t, ledger.FirstRules)
	worded := c.Signed("alice", grantAdmin)
	worded.Receipt.Error.Message, worded.Receipt.Error.HTTPStatus = "as an earlier release put it", 401
	before := c.Commit(worded).Entries[0].Receipt
	unknown := c.Signed("alice", system.Ledger("upgrade", system.Upgrade{Rules: 2}))
	c.Commit(unknown)
	c.Commit(c.Upgrade(2), checktest.Validators...)
	after := c.Commit(c.Signed("alice", grantAdmin)).Entries[0].Receipt
	follow(t, c, len(c.Blocks), check.Config{})

	if unknown.Receipt.Error.Code != "unknown_contract" {
		t.Errorf("sys.ledger under the first rules: %v", unknown.Receipt.Error)
	}
	if !bytes.HasPrefix(before, []byte(`{"v":1,`)) || bytes.Contains(before, []byte("facts")) {
		t.Errorf("under the first rules: %s", before)
	}
	const facts = `"error":{"code":"missing_role","message":"","contract":"sys.accounts","facts":{"account":"alice",` +
		`"role":"admin"}}`
	if !bytes.HasPrefix(after, []byte(`{"v":2,`)) || !bytes.Contains(after, []byte(facts)) {
		t.Errorf("under the second rules: %s", after)
	}
}

func TestForgeriesOfTheRulesAreRefused(t *testing.T) {
	type chain = checktest.Chain
	all := checktest.Validators
	for want, forge := range map[string]func(c *chain){
		"it has no quorum": func(c *chain) { c.Commit(c.Upgrade(2), "v1", "v2") },
		"does not end its block": func(c *chain) {
			c.Add(c.Upgrade(2))
			c.Commit(c.Vouched(checktest.Set("open", "a", "1")), all...)
		},
		`{"v":1,`: func(c *chain) {
			c.Commit(c.Upgrade(2), all...)
			call := c.Vouched(checktest.Set("open", "a", "1"))
			call.Receipt.Rules = ledger.FirstRules
			c.Commit(call)
		},
		`{"v":2,`: func(c *chain) {
			call := c.Vouched(checktest.Set("open", "a", "1"))
			call.Receipt.Rules = 2
			c.Commit(call)
		},
		`needs the role auditor`: func(c *chain) {
			c.Commit(c.Upgrade(2), all...)
			call := c.Signed("alice", grantAdmin)
			call.Receipt.Error.Facts["role"] = "auditor"
			c.Commit(call)
		},
		"last_admin": func(c *chain) {
			call := c.Signed("alice", grantAdmin)
			call.Receipt.Error.Code = "last_admin"
			c.Commit(call)
		},
	} {
		t.Run(want, func(t *testing.T) {
			c := checktest.GovernedUnder(t, ledger.FirstRules)
			forge(c)
			wantFault(t, checkLast(t, c, check.Config{}), want)
		})
	}
}

func TestLaterRulesAskForAnUpgradeAndAreNoFault(t *testing.T) {
	c := checktest.Governed(t)
	later := c.Vouched(checktest.Set("open", "a", "1"))
	later.Receipt.Rules = ledger.NewestRules + 1
	c.Commit(later)
	err := checkLast(t, c, check.Config{})
	if _, isFault := errors.AsType[*check.Fault](err); isFault || !errors.Is(err, ledger.ErrUnknownRules) ||
		!strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheExecutorRaisesTheRulesAndNobodyLowersThem(t *testing.T) {
	c := checktest.New(t)
	for code, call := range map[string]*checktest.Call{
		"ledger_key_required": c.Signed("admin",
			system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules + 1})),
		"invalid_rules": c.Upgrade(ledger.FirstRules),
	} {
		if got := call.Receipt.Error; got == nil || got.Code != code {
			t.Errorf("got %v, want %s", got, code)
		}
	}
}

func TestATransactionThatNeverRanMustStillBeItsSenders(t *testing.T) {
	laptop := checktest.Credential("laptop")
	send := func(c *checktest.Chain, key string) *checktest.Call {
		tx := ledger.Sign(c.Claims("alice", checktest.Set("open", "a", "1")), checktest.Key(key))
		return c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthSignature, KeyID: laptop.ID})
	}
	for _, rules := range []ledger.Rules{ledger.FirstRules, ledger.NewestRules} {
		for _, revoked := range []string{"never", "in this block", "long ago"} {
			for _, aborted := range []bool{false, true} {
				for _, key := range []string{"laptop", "executor"} {
					c := checktest.NewUnder(t, rules)
					keys := []ledger.Credential{checktest.Credential("alice"), laptop}
					c.Commit(c.Signed("admin", system.Accounts("create",
						system.CreateAccount{Name: "alice", Keys: keys}), checktest.Deploy("open", ledger.PolicyAny)))
					if revoked != "never" {
						c.Add(c.Signed("alice", system.Accounts("revoke_key",
							system.RevokeKey{Account: "alice", KeyID: laptop.ID})))
					}
					if revoked == "long ago" {
						c.Commit(c.Signed("admin", grantAdmin))
					}
					call := send(c, key)
					if aborted {
						c.Aborted(call)
					}
					c.Commit(call)
					err := checkLast(t, c, check.Config{})
					if key == "executor" {
						wantFault(t, err, "not signed with any key that alice has had")
					} else if err != nil {
						t.Errorf("rules %d, revoked %s, aborted %t: %v", rules, revoked, aborted, err)
					}
				}
			}
		}
	}
}

func TestTheExecutorCannotUseUpAScheduledAction(t *testing.T) {
	scheduled := func(t *testing.T) *checktest.Chain {
		c := checktest.Governed(t)
		later := contract.Scheduled{
			Name: "pay", At: c.Now.Add(time.Minute), Action: checktest.Set("open", "paid", "true"),
		}
		c.Commit(c.Vouched(checktest.Do("open",
			checktest.Script{Effects: contract.Effects{Schedule: []contract.Scheduled{later}}})))
		return c
	}
	c := scheduled(t)
	c.Commit(c.Aborted(c.Due("open", "pay")))
	wantFault(t, checkLast(t, c, check.Config{}), "cannot be aborted")

	c = scheduled(t)
	paid := c.Due("open", "pay")
	c.Commit(c.Vouched(system.Contracts("disable", system.DisableContract{Name: "open"})))
	c.Commit(paid)
	wantFault(t, checkLast(t, c, check.Config{}), "should have been held")
}
