//go:build full

package cli_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestCommandsSignWhereValidatorsDemandIt(t *testing.T) {
	needs.Docker(t)
	term := &terminal{T: t, stack: stacktest.Dev(t, stacktest.WithArgs("--validators", "2")), dir: t.TempDir()}
	signed := func(change output) {
		t.Helper()
		receipt := term.json("transactions "+change.field("transaction_id")).has("status", "executed", "auth",
			"signature")
		if block := term.stack.Admin.Get("/v1/blocks/" + receipt.field("block_num")); block.Field("votes.0") == "" {
			t.Errorf("indenture %s had no votes: %s", change.command, block.Body)
		}
	}
	term.run("keygen dana.pem")
	created := term.json("account create dana --public-key dana.pem")
	signed(created)
	signed(term.json("account grant dana contract_developer"))

	folder, named := filepath.Join(needs.Root(t), "examples", "counter-go"),
		term.json("validators").field("validators.0.name")
	dana := term.with("INDENTURE_KEY=" + created.field("api_key"))
	dana.fails("--signing-key", "deploy --policy majority", folder)
	dana = dana.with("INDENTURE_SIGNING_KEY=dana.pem")
	dana.json("deploy --dry-run", folder).has("policy", "majority")
	signed(dana.json("deploy --name by-default", folder).has("policy", "majority"))
	dana.fails("policy_unmeetable", "deploy --policy majority_with_one_of --validator dana", folder)
	signed(dana.json("deploy --policy majority_with_one_of --validator "+named, folder))
	dana.json("deploy", folder).has("change", "unchanged", "validators.0", named)
	dana.json("call counter-go add amount:=2 --irreversible").has("result", "2", "auth", "api_key")
	term.fails("validator_needed", "validators remove "+named)
	signed(dana.json("contract disable counter-go"))
	signed(dana.json("contract update counter-go --enable --policy any"))

	reset := term.json("account reset-admin")
	term.stack.Admin.Key = reset.field("api_key")
	signed(reset)
}

func TestProposalsWhereThereAreValidators(t *testing.T) {
	term := &terminal{T: t, stack: stacktest.Dev(t, stacktest.WithArgs("--validators", "2")), dir: t.TempDir()}
	person := func(name, keyFlags string) *terminal {
		term.run("keygen " + name + ".pem" + keyFlags)
		return term.account(name, "--public-key", name+".pem").with("INDENTURE_SIGNING_KEY=" + name + ".pem")
	}
	amy, ben := person("amy", ""), person("ben", " --p256")
	term.run("account create fund --controller amy,ben --threshold 2")
	for symbol, private := range map[string]string{"OPEN": "false", "HUSH": "true"} {
		term.run("call token create decimals:=0 symbol=" + symbol + " private:=" + private)
		term.run("call token issue to=fund amount=100 symbol=" + symbol)
		id := amy.json("call token transfer to=ben amount=30 symbol=" + symbol + " --for fund").field("id")
		ben.run("proposal dry-run " + id).says(`"70"`)
		ben.with("INDENTURE_SIGNING_KEY=amy.pem").fails("not a key of account", "proposal approve "+id)
		run := ben.json("proposal approve "+id).has("status", "executed")
		term.stack.Admin.Get("/v1/transactions/" + run.field("transaction_id") + "?until=irreversible&wait=60s").
			Want(http.StatusOK)
		ben.run("state token balance:" + symbol + ":ben").says("30")
	}
	term.stack.MustRun("verify")
}
