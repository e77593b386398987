package check_test

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// withProposal returns a ledger on which alice has proposed that fund, which she controls with admin, call open.
func withProposal(t *testing.T) (c *checktest.Chain, approve ledger.Action) {
	c = checktest.Governed(t)
	control := &ledger.Control{Threshold: 2, Accounts: []string{"admin", "alice"}}
	c.Commit(c.Signed("admin", system.Accounts("create", system.CreateAccount{Name: "fund", Control: control})))
	proposal := c.Signed("alice", system.Proposals("propose",
		system.Propose{Account: "fund", Actions: []ledger.Action{checktest.Set("open", "a", "1")}}))
	c.Commit(proposal, checktest.Validators...)
	return c, system.Proposals("approve", system.ProposalID{ID: proposal.Receipt.ID})
}

func TestAProposalRunsWithAQuorum(t *testing.T) {
	c, approve := withProposal(t)
	call := c.Signed("admin", approve)
	c.Commit(call, checktest.Validators...)
	if err := checkLast(t, c, check.Config{}); err != nil || len(call.Receipt.Actions) != 2 ||
		call.Receipt.Actions[1].Sender != "fund" {
		t.Errorf("%v: %s", err, call.Receipt.Append(nil))
	}
}

func TestTheExecutorCannotForgeSharedControl(t *testing.T) {
	type chain = checktest.Chain
	all := checktest.Validators
	// limited commits what alice sends with a key that has limits, as if it had none.
	limited := func(limits ledger.Credential) func(*chain, ledger.Action) {
		return func(c *chain, _ ledger.Action) {
			limits.ID, limits.PublicKey = "limited", checktest.Credential("limited").PublicKey
			add := system.Accounts("add_key", system.AddKey{Account: "alice", Key: limits})
			c.Commit(c.Signed("alice", add), all...)
			c.Now = c.Now.Add(48 * time.Hour)
			tx := ledger.Sign(c.Claims("alice", checktest.Set("open", "a", "1")), checktest.Key("limited"))
			c.Commit(c.Run(&interpret.Request{
				Transaction: tx, Auth: ledger.AuthSignature, KeyID: limits.ID, Unchecked: true,
			}))
		}
	}
	for name, test := range map[string]struct {
		forge func(c *chain, approve ledger.Action)
		want  string
	}{
		"an approval by API key": {func(c *chain, approve ledger.Action) {
			call := c.Signed("admin", approve)
			call.Transaction = ledger.Vouch(call.Transaction.Claims)
			r := &call.Receipt
			r.ID, r.Auth = call.Transaction.ID, ledger.AuthAPIKey
			r.KeyID = ledger.APIKeyCredential(checktest.AdminAPIKey).ID
			c.Commit(call, all...)
		}, "signature_required"},
		"an approval without votes": {
			func(c *chain, approve ledger.Action) { c.Commit(c.Signed("admin", approve)) }, "no quorum",
		},
		"other actions than were approved": {func(c *chain, approve ledger.Action) {
			call := c.Signed("admin", approve)
			call.Receipt.Actions[1].Args = jsonx.Raw("{}")
			c.Commit(call, all...)
		}, "when it is run again"},
		"a run after one approval": {func(c *chain, approve ledger.Action) {
			call := c.Signed("alice", approve)
			call.Receipt.Actions = append(call.Receipt.Actions, c.Signed("admin", approve).Receipt.Actions[1])
			c.Commit(call, all...)
		}, "when it is run again"},
		"a rehearsal in a block": {func(c *chain, approve ledger.Action) {
			approve.Action = "rehearse"
			c.Commit(c.Run(&interpret.Request{
				Transaction: ledger.Vouch(c.Claims("admin", approve)), Auth: ledger.AuthAPIKey, Unchecked: true,
				KeyID: ledger.APIKeyCredential(checktest.AdminAPIKey).ID,
			}), all...)
		}, "dry_run_only"},
		"a call in the account's own name": {func(c *chain, _ ledger.Action) {
			tx := ledger.Vouch(c.Claims("fund", checktest.Set("open", "a", "1")))
			c.Commit(c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: "k", Unchecked: true}))
		}, "key_revoked"},
		"an expired key": {
			limited(ledger.Credential{Expires: time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC)}), "key_expired",
		},
		"a key outside its scope": {limited(ledger.Credential{Scope: ledger.Scope{"guarded"}}), "out_of_scope"},
	} {
		t.Run(name, func(t *testing.T) {
			c, approve := withProposal(t)
			test.forge(c, approve)
			wantFault(t, checkLast(t, c, check.Config{Containers: &checktest.Puppets{}}), test.want)
		})
	}
}
