package check_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

const (
	secret   = "canary-4711"
	vaultABI = `{"abi":1,"private":true,"actions":{"do":{},"look":{"query":true,"private":false}},"events":{"did":{}}}`
)

var panel = []string{"v1", "v2", "v3"}

func deployVault(name string, policy ledger.Policy, validators ...string) ledger.Action {
	return system.Contracts("create", system.CreateContract{Name: name, Definition: system.Definition{
		Image: "puppet", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: jsonx.Raw(vaultABI), Policy: policy,
		SealedValidators: new(append([]string{}, validators...)),
	}})
}

// vaults has four private contracts. Diary has the policy any, and it and unnamed name nobody.
func vaults(t *testing.T) *checktest.Chain {
	c := checktest.Governed(t)
	call := c.Signed("admin", deployVault("vault", ledger.PolicyMajority, panel...),
		deployVault("other", ledger.PolicyMajority, "v2", "v3", "v4"), deployVault("diary", ledger.PolicyAny),
		deployVault("unnamed", ledger.PolicyMajority))
	if call.Receipt.Error != nil {
		t.Fatal(call.Receipt.Error)
	}
	c.Commit(call, checktest.Validators...)
	return c
}

func private(c *checktest.Chain, actions ...ledger.Action) *checktest.Call {
	tx := ledger.Sign(c.Claims("alice", actions...), checktest.Key("alice"))
	tx.Blind()
	return c.Run(&interpret.Request{
		Transaction: tx, Auth: ledger.AuthSignature, KeyID: checktest.Credential("alice").ID, Private: true,
		Seed: ledger.Hash{1, byte(len(c.Blocks))},
	})
}

func hide(name, key string) ledger.Action { return checktest.Set(name, key, `"`+secret+`"`) }

// node follows a chain as a validator does, and is shown what the executor would show it.
type node struct {
	*chain.Chain
	checker *check.Checker
	shown   bytes.Buffer
}

// followAs returns what a node says of the last block. Change, if set, has its way with what that one is shown.
func followAs(t *testing.T, c *checktest.Chain, name string, change func(*ledger.Entry)) (*node, error) {
	t.Helper()
	ctx, n := t.Context(), &node{}
	executor := c.Open(len(c.Blocks) - 1)
	var err error
	if n.Chain, err = chain.Open(ctx, memstore.New(), c.ID, 1<<20); err != nil {
		t.Fatal(err)
	}
	n.checker = check.Following(n.Chain, check.Config{
		Executor: keyfile.Public(checktest.Key("executor")), Interpreter: c.Interpreter,
		Containers: &checktest.Puppets{}, Validator: name,
	})
	for i, block := range c.Blocks {
		shown := *block
		if shown.Entries, err = executor.EntriesFor(ctx, name, ledger.Viewer{}, block, block.Entries); err != nil {
			t.Fatal(err)
		}
		last := i == len(c.Blocks)-1
		if last && change != nil {
			shown.Entries = slices.Clone(shown.Entries)
			change(&shown.Entries[0])
		}
		n.shown.Write(jsonx.MustMarshal(&shown))
		checked, err := n.checker.Check(ctx, &shown)
		if err == nil {
			err = check.Commit(ctx, n.Chain, checked)
		}
		if last {
			return n, err
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	panic("there are no blocks")
}

func TestEachValidatorHoldsOnlyTheSealedValuesOfThoseThatNameIt(t *testing.T) {
	c := vaults(t)
	c.Commit(private(c, hide("vault", "a")), "v1", "v2")
	c.Commit(private(c, checktest.Set("diary", "d", `"dear"`)))
	c.Commit(private(c, checktest.Set("other", "b", "2"), hide("vault", "c")), "v2", "v3")
	c.Commit(private(c, checktest.Do("vault", checktest.Script{Refuse: "no"})), "v1", "v3")
	c.Commit(c.Aborted(private(c, hide("unnamed", "e"))))
	read := checktest.Script{Copy: &ledger.Key{Contract: "vault", Key: "a"}}
	c.Commit(c.Signed("alice", checktest.Do("guarded", read)), panel...)
	for name, want := range map[string]struct {
		sees  bool
		lacks []string
	}{
		"v1": {true, []string{"diary", "other", "unnamed"}},
		"v2": {true, []string{"diary", "unnamed"}},
		"v4": {false, []string{"diary", "unnamed", "vault"}},
		"":   {false, []string{"diary", "other", "unnamed", "vault"}},
	} {
		n, err := followAs(t, c, name, nil)
		if err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		held, err := n.Store.Range(t.Context(), ledger.PrefixRange("vault", ""), 10)
		if err != nil || len(held) == 2 != want.sees || strings.Contains(n.shown.String(), secret) != want.sees {
			t.Errorf("%q holds %d keys of vault (%v), or was shown what it should not be", name, len(held), err)
		}
		if lacks := n.Tip().Gaps.Contracts(); !slices.Equal(lacks, want.lacks) {
			t.Errorf("%q lacks %v, not %v", name, lacks, want.lacks)
		}
	}
}

func TestAValidatorThatSeesNothingStillRefusesForgeries(t *testing.T) {
	smuggle := func(key ledger.Key, value string) func(*checktest.Chain) {
		return func(c *checktest.Chain) { c.Commit(addWrite(private(c, hide("diary", "a")), key, value)) }
	}
	for name, test := range map[string]struct {
		forge func(*checktest.Chain)
		says  string
	}{
		"one vote of the panel, and an outsider's": {func(c *checktest.Chain) {
			c.Commit(private(c, hide("vault", "a")), "v1", "v4")
		}, "no quorum"},
		"a public guarded contract on the panel's quorum alone": {func(c *checktest.Chain) {
			c.Commit(private(c, hide("vault", "a"), checktest.Set("guarded", "b", "1")), "v1", "v2", "v4")
		}, "no quorum"},
		"two panels, with a vote from one who is on only one": {func(c *checktest.Chain) {
			c.Commit(private(c, hide("vault", "a"), hide("other", "b")), "v1", "v2", "v4")
		}, "no quorum"},
		"a read that is approved by one to whom the key looks absent": {func(c *checktest.Chain) {
			read := checktest.Script{Copy: &ledger.Key{Contract: "vault", Key: "a"}}
			c.Commit(c.Signed("alice", checktest.Do("guarded", read)), "v1", "v2", "v4")
		}, "no quorum"},
		"sealing by a guarded contract that names nobody": {func(c *checktest.Chain) {
			c.Commit(private(c, hide("unnamed", "a")), checktest.Validators...)
		}, "no quorum"},
		"a built-in contract beside an unguarded secret": {func(c *checktest.Chain) {
			lock := map[string]string{"key": "door", "value": "shut"}
			c.Commit(private(c, hide("diary", "a"), checktest.Action(ledger.LocksContract, "set", lock)))
		}, "no quorum"},
		"a role":             {smuggle(ledger.AccountKey("alice"), `{"v":1,"keys":[]}`), "a key of sys.accounts"},
		"a guarded key":      {smuggle(ledger.Key{Contract: "guarded", Key: "k"}, "1"), "a key of guarded"},
		"another's schedule": {smuggle(ledger.ScheduleKey("guarded", "x"), "{}"), "a key of guarded"},
		"another's index":    {smuggle(ledger.Key{Contract: ledger.IndexContract, Key: "guarded:1"}, "1"), "guarded"},
		"an erasure of a guarded contract": {func(c *checktest.Chain) {
			call := private(c, hide("diary", "a"))
			call.Receipt.Actions = append(call.Receipt.Actions,
				ledger.Trace{Receiver: ledger.ErasureContract, Code: ledger.ErasureContract, Version: 1, Depth: 1})
			c.Commit(addWrite(call, system.ErasureKey(ledger.Hash{1}), `{"contract":"vault"}`))
		}, "no quorum"},
		"a guarded action that is said not to have run": {func(c *checktest.Chain) {
			call := private(c, hide("vault", "a"))
			call.Receipt.Actions[0].Version = 0
			c.Commit(call)
		}, "did not run"},
	} {
		t.Run(name, func(t *testing.T) {
			c := vaults(t)
			test.forge(c)
			_, err := followAs(t, c, "v4", nil)
			wantFault(t, err, test.says)
		})
	}
}

func TestThePanelRefusesWhatOnlyItCanSee(t *testing.T) {
	t.Run("a forged value", func(t *testing.T) {
		c := vaults(t)
		call := private(c, hide("vault", "a"))
		call.Receipt.Writes[0].Value = jsonx.Raw(`"forged"`)
		call.Receipt.Seal(call.Transaction, true)
		c.Commit(call, "v2", "v3")
		_, err := followAs(t, c, "v1", nil)
		if wantFault(t, err, "the hash of the sealed parts"); strings.Contains(err.Error(), secret) {
			t.Errorf("the fault tells the secret: %v", err)
		}
	})
	t.Run("a forged signature", func(t *testing.T) {
		c := vaults(t)
		tx := ledger.Sign(c.Claims("alice", hide("vault", "a")), checktest.Key("executor"))
		tx.Blind()
		account, _ := c.Snapshot().Get(t.Context(), ledger.AccountKey("alice"))
		c.Commit(c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthSignature, Private: true,
			KeyID: checktest.Credential("alice").ID, Account: account[0]}), "v2", "v3")
		_, err := followAs(t, c, "v1", nil)
		wantFault(t, err, "it is not signed with key")
	})
	c := vaults(t)
	c.Commit(private(c, hide("vault", "a")), "v2", "v3")
	t.Run("withheld parts", func(t *testing.T) {
		_, err := followAs(t, c, "v1", func(entry *ledger.Entry) { entry.Parts = nil })
		wantFault(t, err, "were withheld")
	})
	t.Run("a changed part", func(t *testing.T) {
		_, err := followAs(t, c, "v1", func(entry *ledger.Entry) {
			entry.Parts = slices.Clone(entry.Parts)
			entry.Parts[len(entry.Parts)-1].Value = jsonx.Raw("1")
		})
		wantFault(t, err, "do not hash")
	})
	t.Run("parts that are said to be erased", func(t *testing.T) {
		n, err := followAs(t, c, "v1", func(entry *ledger.Entry) { entry.Parts = entry.Parts.Erase([]int{0, 1}) })
		if err != nil || n.checker.Erased.Explained() {
			t.Fatalf("it would be cosigned, or is refused too soon: %v", err)
		}
		wantFault(t, n.checker.Erased.Check(), "no erasure")
	})
}

func TestAValidatorThatLeftAPanelIsNotMisledByWhatItStillHolds(t *testing.T) {
	c := vaults(t)
	c.Commit(private(c, hide("vault", "a")), "v1", "v2")
	c.Commit(c.Signed("admin", system.Contracts("update", system.UpdateContract{
		Name: "vault", Definition: system.Definition{SealedValidators: &[]string{"v2", "v3", "v4"}},
	})), checktest.Validators...)
	c.Commit(private(c, checktest.Do("vault", checktest.Script{Effects: contract.Effects{Deletes: []string{"a"}}})),
		"v2", "v3")
	counted := c.Signed("alice", checktest.Action("vault", "look", checktest.Script{Count: "a"}))
	if c.Commit(counted, "v2", "v3"); counted.Receipt.IsSealed() {
		t.Fatal("the count is sealed, so the test shows nothing")
	}
	if _, err := followAs(t, c, "v1", nil); err != nil {
		t.Fatal(err)
	}
}

func TestAPanelMustBeLargeEnoughAndStaySo(t *testing.T) {
	c := vaults(t)
	remove := func(name string) *checktest.Call {
		return c.Signed("admin", system.Accounts("revoke_role", system.Role{Account: name, Role: ledger.RoleValidator}))
	}
	for code, call := range map[string]*checktest.Call{
		"policy_unmeetable": c.Signed("admin", deployVault("small", ledger.PolicyMajority, "v1")),
		"invalid_policy":    c.Signed("admin", deployVault("mixed", ledger.PolicyMajority, "*", "v1")),
	} {
		if call.Receipt.Error == nil || call.Receipt.Error.Code != code {
			t.Errorf("got %v, not %s", call.Receipt.Error, code)
		}
	}
	c.Commit(remove("v1"), checktest.Validators...)
	if refusal := remove("v2").Receipt.Error; refusal == nil || !strings.Contains(refusal.Error(), "vault") {
		t.Errorf("the removal of a second of three got %v", refusal)
	}
}

func TestAPrivateProposalNeedsTheWholeSetsQuorumFromThoseWhoMaySeeIt(t *testing.T) {
	for _, test := range []struct {
		voters []string
		passes bool
	}{{panel, true}, {[]string{"v1", "v2", "v4"}, false}} {
		c := vaults(t)
		c.Commit(c.Signed("admin", system.Accounts("create", system.CreateAccount{
			Name: "fund", Control: &ledger.Control{Threshold: 2, Accounts: []string{"admin", "alice"}},
		})), checktest.Validators...)
		proposed := private(c, system.Proposals("propose",
			system.Propose{Account: "fund", Actions: []ledger.Action{hide("vault", "a")}}))
		c.Commit(proposed, panel...)
		approved := c.Signed("admin", system.Proposals("approve", system.ProposalID{ID: proposed.Receipt.ID}))
		if approved.Receipt.Error != nil || !approved.Requirement.Met(panel, 4) || approved.Requirement.Admits("v4") {
			t.Fatalf("it ends with %v, and asks for %+v", approved.Receipt.Error, approved.Requirement)
		}
		c.Commit(approved, test.voters...)
		for _, name := range []string{"v1", "v4"} {
			n, err := followAs(t, c, name, nil)
			if (err == nil) != test.passes || strings.Contains(n.shown.String(), secret) != (name == "v1") {
				t.Errorf("%s, with the votes of %v: %v", name, test.voters, err)
			}
		}
	}
}
