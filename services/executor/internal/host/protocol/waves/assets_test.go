package waves

import (
	"fmt"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/wavesid"
)

var eur, west = wavesid.Asset("EUR"), wavesid.Asset("WEST")

func operating(format string, args ...any) ledger.Action {
	return shop("operate", "operations", "["+fmt.Sprintf(format, args...)+"]")
}

func TestPayments(t *testing.T) {
	w := newWorld(t)
	w.must("alice", paying(shop("show"), "12.5 EUR", "1 WEST"))
	seen := w.shown("shop").Transaction.Payments
	if len(seen) != 2 || seen[0].Asset.GetValue() != wavesid.Asset("EUR") || seen[0].Amount != 1250 ||
		seen[1].Asset != nil || seen[1].Amount != 100_000_000 {
		t.Errorf("the contract saw %v", seen)
	}
	w.answers("ContractService.GetContractBalances", `{"assets":["","`+eur+`"]}`,
		`{"balances":[{"amount":"100000000","decimals":8},{"asset":"`+eur+`","amount":"1250","decimals":2}]}`)
	w.answers("ContractService.GetContractBalances", `{"assets":["`+wavesid.Asset("USD")+`"]}`, "InvalidArgument [118]")

	w.refuses("refused", paying(shop("refuse"), "1 EUR"))
	w.refuses("insufficient_funds", paying(shop("put"), "50 EUR", "50 EUR"))
	w.refuses("invalid_amount", paying(shop("put"), "0.001 EUR"))
	w.refuses("invalid_amount", paying(shop("put"), "0 EUR"))
	w.refuses("unknown_symbol", paying(shop("put"), "1 eur"))
	w.refuses("not_payable", act("token", "transfer", `{"to":"shop","amount":"1","symbol":"EUR"}`))
	w.counts("balance:EUR:alice", "87.5")
	w.counts("balance:EUR:shop", "12.5")

	// A call can pass its own payment on, but no more than the contract then has.
	transfer := `{"transfer":{"asset":"` + eur + `","recipient":%q,"amount":%d}}`
	w.refuses("insufficient_funds", paying(operating(transfer, admin, 2001), "7.5 EUR"))
	w.must("alice", paying(operating(transfer, admin, 2000), "7.5 EUR"))
	w.counts("balance:EUR:admin", "20")
	w.counts("balance:EUR:alice", "80")
	w.must("alice", operating(`{"transfer":{"recipient":"$sender","amount":100000000}}`))
	w.counts("balance:WEST:alice", "5")

	w.must("admin", act("token", "issue", `{"to":"alice","amount":"100000000000","symbol":"WEST"}`))
	w.refuses("amount_too_large", paying(shop("put"), "100000000000 WEST"))
	w.must("alice", paying(shop("put"), "90000000000 WEST"))
	w.refuses("amount_too_large", paying(shop("put"), "9000000000 WEST")) // with what the contract has
	w.must("alice", paying(act("other", "call", params("put")), "1 EUR"))
	w.must("admin", paying(shop("put"), "1 EUR"), paying(shop("put"), "2 EUR"))
	w.counts("balance:EUR:shop", "3")
	w.verify()
}

func TestAssetOperations(t *testing.T) {
	w := newWorld(t)
	const issue = `{"issue":{"asset":%q,"name":"Gold","quantity":"9007199254740993","decimals":3,"reissuable":true,` +
		`"nonce":1}}`
	receipt := w.must("alice",
		operating(issue+`,{"transfer":{"asset":"$new","recipient":"$sender","amount":1500}}`, "$new"))
	id := w.text("asset")
	symbol := id[:32]
	if want := wavesid.NewAsset(receipt.ID[:], 1); id != want {
		t.Errorf("the asset is %s, want %s", id, want)
	}
	w.counts("supply:"+symbol, "9007199254740.993")
	w.counts("balance:"+symbol+":alice", "1.5")

	// Any Waves contract knows it by its whole id.
	w.must("alice", paying(act("other", "call", params("show")), "1 "+symbol))
	if seen := w.shown("other").Transaction.Payments; seen[0].Asset.GetValue() != id || seen[0].Amount != 1000 {
		t.Errorf("the other contract saw %v", seen)
	}
	const reissue = `{"reissue":{"asset":%q,"quantity":7}}`
	w.refuses("not_reissuable", act("other", "call", string(operating(reissue, id).Args)))
	w.refuses("not_reissuable", operating(reissue+","+reissue, id, id))
	const much = `{"reissue":{"asset":%[1]q,"quantity":"5000000000000000000","reissuable":true}}`
	w.refuses("amount_too_large", operating(much+","+much, id))
	w.refuses("not_creator", act("other", "call", string(operating(`{"burn":{"asset":%q,"amount":1}}`, id).Args)))
	w.must("alice", operating(reissue+`,{"burn":{"asset":%[1]q,"amount":1000}}`, id))
	w.counts("supply:"+symbol, "9007199254740")
	w.refuses("not_reissuable", operating(reissue, id))
	w.refuses("not_reissuable", operating(reissue, eur))

	w.refuses("invalid_effect", operating(issue, id))
	w.refuses("invalid_effect", operating(`{}`))
	w.refuses("invalid_amount", operating(`{"burn":{"asset":%q,"amount":-1}}`, id))
	w.refuses("unknown_asset", operating(`{"burn":{"asset":"$new","amount":1}}`))
	w.refuses("unknown_address", operating(`{"transfer":{"asset":%q,"recipient":"3Elsewhere","amount":1}}`, id))
	w.refuses("not_payable", operating(`{"transfer":{"asset":%q,"recipient":"alias:I:other","amount":1}}`, id))
	w.refuses("unsupported_operation", operating(`{"lease":{"recipient":"$sender","amount":1}}`))
	w.refuses("no_system_token", act("other", "call", string(operating(`{"burn":{"amount":1}}`).Args)))
	w.verify()
}

// A contract that keeps what it owes under an asset's id would find nothing owed under a second spelling.
func TestNothingHasASecondSpelling(t *testing.T) {
	w := newWorld(t)
	paid := w.must("alice", paying(shop("put"), "1 EUR", "1 WEST"))
	for _, id := range []string{"EUR", "WEST", west} {
		w.answers("ContractService.GetContractBalances", `{"assets":["`+id+`"]}`, "InvalidArgument [118]")
		w.refuses("unknown_asset", operating(`{"transfer":{"asset":%q,"recipient":"$sender","amount":1}}`, id))
	}
	w.refuses("unknown_address", operating(`{"transfer":{"recipient":"alice","amount":1}}`))
	for _, address := range []string{"alice", "alias:I:alice"} {
		w.answers("AddressService.GetAddressData", `{"address":"`+address+`"}`, "InvalidArgument [102]")
		w.answers("PermissionService.GetPermissions", `{"address":"`+address+`"}`, "InvalidArgument [102]")
	}
	w.answers("ContractService.GetContractKey", `{"contractId":"other","key":"greeting"}`, "NotFound [600]")
	for _, id := range []string{
		paid.ID.String(), wavesid.Encode(append(paid.ID[:], 0)), wavesid.Call(paid.ID, 1), wavesid.Call(paid.ID, 9),
	} {
		w.answers("TransactionService.TransactionExists", `{"value":"`+id+`"}`, `{}`)
	}
}

func TestEachCallOfATransactionHasItsOwnID(t *testing.T) {
	w := newWorld(t)
	issue := operating(`{"issue":{"asset":"$new","quantity":1,"nonce":1}}`)
	receipt := w.must("alice", issue, issue, shop("show"))
	id := w.shown("shop").Transaction.Id
	if id != wavesid.Call(receipt.ID, len(receipt.Actions)-1) {
		t.Errorf("the last call is %s", id)
	}
	w.answers("TransactionService.TransactionExists", `{"value":"`+id+`"}`, `{"found":true}`)
	w.verify()
}
