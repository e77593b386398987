package interpret_test

import (
	"bytes"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestOnlyTheLedgerPurgesAndOnlyWhatAnOpenRequestsContractHasSealed(t *testing.T) {
	c := withPlayers(t, player{})
	inVault := c.Add(c.Run(admitted(t, c, act("vault/hide", `{}`)))).Receipt.ID
	inSafe := c.Add(c.Run(admitted(t, c, act("safe/hide", `{}`)))).Receipt.ID
	ask := func(request system.ErasureRequest) *checktest.Call {
		return c.Run(admitted(t, c, system.Erasures("request", request)))
	}
	asked := c.Add(ask(system.ErasureRequest{Contract: "vault", Key: "the-key"}))
	if leaf := asked.Receipt.Append(nil); bytes.Contains(leaf, []byte("the-key")) || asked.Receipt.Error != nil {
		t.Errorf("the request's leaf is %s", leaf)
	}
	purge := func(id ledger.Hash) ledger.Action {
		return system.Erasures(ledger.PurgeAction,
			ledger.PurgeArgs{Erasure: asked.Receipt.ID, Transactions: []ledger.Purge{{ID: id}}, Done: true})
	}
	asLedger := func(action ledger.Action) *checktest.Call {
		tx := ledger.Sign(c.Claims(ledger.SystemAccount, action), checktest.Key("executor"))
		return c.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthSignature, KeyID: ledger.ExecutorKeyID})
	}
	for _, try := range []struct {
		call *checktest.Call
		code string
	}{
		{ask(system.ErasureRequest{Contract: "plain", Key: "k"}), "not_confidential"},
		{ask(system.ErasureRequest{Contract: "vault"}), "invalid_args"},
		{ask(system.ErasureRequest{Contract: "vault", Transaction: inSafe}), "unknown_transaction"},
		{c.Run(admitted(t, c, act("safe/hide",
			`{"do":{"inline":[{"contract":"sys.erasure","action":"request",`+
				`"args":{"contract":"vault","key":"k"}}]}}`))),
			"not_owner"},
		{c.Signed("admin", purge(inVault)), "ledger_key_required"},
		{asLedger(purge(inSafe)), "unknown_transaction"},
		{c.Add(asLedger(purge(inVault))), ""},
		{asLedger(purge(inVault)), "unknown_erasure"},
	} {
		receipt, code := &try.call.Receipt, ""
		if receipt.Error != nil {
			code = receipt.Error.Code
		}
		if code != try.code || (len(ledger.Purges(receipt)) > 0) != (code == "") {
			t.Errorf("wanted %q, got %v with the purges %v", try.code, receipt.Error, ledger.Purges(receipt))
		}
	}
}

func TestACallOfAContractThatItsTransactionMakesPrivateIsPrivateAtAdmission(t *testing.T) {
	c := withPlayers(t, player{})
	for name, want := range map[string]bool{"safe": true, "plain": false} {
		create := system.Contracts("create",
			system.CreateContract{Name: "new", Definition: definition(playerABIs[name])})
		if admitted(t, c, create, act("new/hide", `{}`)).Private != want || admitted(t, c, create).Private {
			t.Errorf("with the ABI of %s the request's being private is not %t", name, want)
		}
	}
}
