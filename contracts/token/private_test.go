package token_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/contracts/token"
	indenture "github.com/indenture/indenture/sdk/go"
)

func secret(to, amount string) object { return object{"to": to, "amount": amount, "symbol": "SEC"} }

// withSecret is funded with a private symbol of the mint's, of which alice holds 100.
func withSecret(t *testing.T) *indenture.Harness {
	h := funded(t)
	for _, name := range []string{"mint", "eve"} {
		h.AddAccount(name)
	}
	succeed(t, h.Call("mint", "token", "create", object{"symbol": "SEC", "decimals": 2, "private": true}))
	succeed(t, h.Call("mint", "token", "issue", secret("alice", "100")))
	return h
}

// seen sums up what a reader sees of a transaction: whether its args, and whose balances and which holds' events.
func seen(t *testing.T, h *indenture.Harness, reader string, receipt indenture.Receipt) string {
	shown := h.SeenBy(reader).Receipt(receipt.ID)
	var words []string
	if string(shown.Actions[0].Args) != "null" {
		words = append(words, "args")
	}
	for _, event := range shown.Events {
		var args struct {
			Account string `json:"account"`
			Symbol  string `json:"symbol"`
		}
		if err := indenture.Unmarshal(event.Args, &args); err != nil {
			t.Fatal(err)
		}
		words = append(words, strings.TrimSuffix(event.Event+":"+args.Symbol+":"+args.Account, ":"))
	}
	return strings.Join(words, " ")
}

func expectSeen(t *testing.T, h *indenture.Harness, receipt indenture.Receipt, want map[string]string) {
	t.Helper()
	for reader, words := range want {
		if got := seen(t, h, reader, succeed(t, receipt)); got != words {
			t.Errorf("of %s, %s sees %q, want %q", receipt.Actions[0].Action, reader, got, words)
		}
	}
}

func TestAPrivateTransferIsForItsPartiesAndTheCreator(t *testing.T) {
	h := withSecret(t)
	before := h.SeenBy("eve").Keys("token", "")
	expectSeen(t, h, h.Call("alice", "token", "transfer", secret("bob", "30")), map[string]string{
		"alice": "args balance:SEC:alice", "bob": "args balance:SEC:bob",
		"mint": "args balance:SEC:alice balance:SEC:bob", "eve": "",
	})
	succeed(t, h.Call("bob", "token", "transfer", secret("mint", "1")))
	expectSeen(t, h, h.Call("mint", "token", "burn", object{"symbol": "SEC", "amount": "1"}),
		map[string]string{"mint": "args balance:SEC:mint", "bob": ""})
	for reader, want := range map[string]string{
		"eve": "", "bob": "balance:SEC:bob",
		"mint": "balance:SEC:alice balance:SEC:bob balance:SEC:mint supply:SEC token:SEC",
	} {
		keys := slices.DeleteFunc(h.SeenBy(reader).Keys("token", ""), func(key string) bool {
			return slices.Contains(before, key)
		})
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("beyond what is public, %s sees %q, want %q", reader, got, want)
		}
	}
	if got := fmt.Sprint(before); got != "[balance:USD:alice private:SEC recipient:alice supply:USD symbol:SEC "+
		"symbol:USD token:USD]" {
		t.Errorf("public are %s", got)
	}
	expectSeen(t, h, h.Call("alice", "token", "transfer", usd("bob", "1")),
		map[string]string{"eve": "args balance:USD:alice balance:USD:bob"})
}

func TestARefusedPrivateTransferIsForItsSender(t *testing.T) {
	h := withSecret(t)
	for code, args := range map[string]object{
		"insufficient_funds": secret("bob", "101"), "unknown_account": secret("nobody", "1"),
		"not_payable":    secret("sys", "1"),
		"unknown_symbol": {"to": "bob", "amount": "1", "symbol": "sec"},
	} {
		receipt := h.Call("alice", "token", "transfer", args)
		for reader, want := range map[string]string{"alice": code, "bob": "sealed", "mint": "sealed"} {
			shown := h.SeenBy(reader).Receipt(receipt.ID)
			if indenture.ErrorCode(shown.Err) != want || (seen(t, h, reader, receipt) == "") != (want == "sealed") {
				t.Errorf("%s sees %s and %v", reader, shown.Actions[0].Args, shown.Err)
			}
		}
	}
}

func TestQueriesAnswerOnlyThoseWhoSeeTheKey(t *testing.T) {
	h := withSecret(t)
	h.AddAccount("auditor", "auditor")
	h.AddAccount("admin", "admin")
	h.AddMember("alice", "clerk")
	h.Put("sys.accounts", "account:signer", object{"controls": []string{"board"}})
	h.Put("sys.accounts", "account:board", object{"controls": []string{"alice"}})
	for _, reader := range []string{"alice", "mint", "auditor", "clerk", "signer"} {
		receipt := h.Call(reader, "token", "balance", object{"symbol": "SEC", "account": "alice"})
		if string(receipt.Result) != `"100"` || h.SeenBy("eve").Receipt(receipt.ID).Result != nil {
			t.Errorf("%s gets %s, %v, or eve sees that", reader, receipt.Result, receipt.Err)
		}
	}
	refusals := map[string]bool{}
	for _, receipt := range []indenture.Receipt{
		h.Call("eve", "token", "balance", object{"symbol": "SEC", "account": "alice"}),
		h.Call("eve", "token", "balance", object{"symbol": "SEC", "account": "bob"}),
		h.Call("admin", "token", "balance", object{"symbol": "SEC", "account": "alice"}),
		h.Call("alice", "token", "supply", object{"symbol": "SEC"}),
	} {
		refusals[fmt.Sprint(receipt.Err)] = true
		if indenture.ErrorCode(receipt.Err) != "not_in_audience" || len(refusals) != 1 {
			t.Errorf("%s gets %s, %v", receipt.Sender, receipt.Result, receipt.Err)
		}
	}
	if got := h.Call("mint", "token", "supply", object{"symbol": "SEC"}).Result; string(got) != `"100"` {
		t.Errorf("the supply is %s", got)
	}
}

func TestOneCommitPaysAPrivateAndAPublicLeg(t *testing.T) {
	h := withSecret(t)
	private, privateLeg := holdFor("g", "bob", "30"), leg("alice", "bob", "30")
	private["symbol"], privateLeg["symbol"] = "SEC", "SEC"
	expectSeen(t, h, h.Call("alice", "token", "hold", private), map[string]string{
		"alice": "args hold:SEC balance:SEC:alice", "bob": "args hold:SEC", "bank": "args hold:SEC",
		"mint": "args hold:SEC balance:SEC:alice", "eve": "",
	})
	succeed(t, h.Call("alice", "token", "hold", holdFor("g", "eve", "5")))
	expectSeen(t, h, h.Call("bank", "token", "prepare", changes("g", privateLeg, leg("alice", "eve", "5"))),
		map[string]string{"bank": "args hold:SEC hold:USD", "bob": "hold:SEC hold:USD", "eve": "hold:USD"})
	if holds := h.SeenBy("eve").Keys("token", "hold:"); len(holds) != 1 {
		t.Errorf("eve sees %v", holds)
	}
	expectSeen(t, h, h.Call("bank", "token", "commit_prepared", changes("g")), map[string]string{
		"bank": "args hold:SEC hold:USD balance:USD:eve", "eve": "args hold:USD balance:USD:eve",
		"bob": "args hold:SEC balance:SEC:bob hold:USD balance:USD:eve",
	})
	expectStored(t, h, "balance:SEC:bob", "30")
	if h.SeenBy("bob").Get("token", "global:bank:g", nil) {
		t.Error("a party to one leg sees the record of all")
	}
}

func TestAPrivateHoldComesBackUnseen(t *testing.T) {
	h := withSecret(t)
	held, named, private := holdFor("g", "bob", "30"), releaseOf("g", "bob"), leg("alice", "bob", "30")
	held["symbol"], named["symbol"], private["symbol"] = "SEC", "SEC", "SEC"
	succeed(t, h.Call("alice", "token", "hold", held))
	expectSeen(t, h, h.Call("alice", "token", "release", named),
		map[string]string{"mint": "args hold:SEC balance:SEC:alice", "eve": ""})
	succeed(t, h.Call("alice", "token", "hold", held))
	expectSeen(t, h, h.Call("bank", "token", "rollback_prepared", changes("g", private)),
		map[string]string{"bank": "args hold:SEC", "eve": ""})
	expectStored(t, h, "balance:SEC:alice", "100")

	// Nothing may stop a rollback, such as a private call that meets a public record.
	succeed(t, h.Call("bank", "token", "rollback_prepared", changes("h")))
	succeed(t, h.Call("bank", "token", "rollback_prepared", changes("h", private)))
}

// forwarder pays what it gets to bob: half at once, and half an hour later.
var forwarder = indenture.Contract{
	ABI: []byte(`{"abi":1,"private":true,"notifications":[{"contract":"token","action":"transfer"}]}`),
	Notifications: indenture.Handlers{"token/transfer": indenture.Typed(
		func(c *indenture.Call, paid token.Movement) error {
			paid.To, paid.Amount = "bob", paid.Amount.Div(indenture.NewDecimal(2), 2)
			c.Inline("token", "transfer", paid)
			c.Schedule("rest", c.Time.Add(time.Hour), "token", "transfer", paid)
			return nil
		})},
}

func TestAContractPaysInlineAndOnScheduleInPrivate(t *testing.T) {
	h := withSecret(t)
	succeed(t, h.Deploy("bank", "relay", forwarder, nil))
	expectSeen(t, h, h.Call("alice", "token", "transfer", secret("relay", "10")),
		map[string]string{"alice": "args balance:SEC:alice", "bob": "balance:SEC:bob", "eve": "", "bank": ""})
	expectSeen(t, h, h.Advance(time.Hour)[0], map[string]string{"bob": "args balance:SEC:bob", "eve": "", "alice": ""})
	expectStored(t, h, "balance:SEC:bob", "10")

	h.Upgrade("relay", indenture.Contract{}, "")
	err := h.Call("alice", "token", "transfer", secret("relay", "1")).Err
	if indenture.ErrorCode(err) != "not_payable" {
		t.Errorf("a contract that has a balance and no longer listens: %v", err)
	}
}

func TestAHolderOfAPrivateBalanceIsNotLookedUpUnlessManyContractsAreHolders(t *testing.T) {
	h := withSecret(t)
	succeed(t, h.Call("alice", "token", "transfer", secret("bob", "1")))
	h.Put("sys.accounts", "account:bob", nil)
	succeed(t, h.Call("alice", "token", "transfer", secret("bob", "1")))

	h.AddAccount("bob")
	for i := range 40 {
		name := fmt.Sprint("relay-", i)
		succeed(t, h.Deploy("bank", name, forwarder, nil))
		succeed(t, h.Call("alice", "token", "transfer", secret(name, "1")))
		h.Upgrade(name, indenture.Contract{}, "")
		err := h.Call("alice", "token", "transfer", secret(name, "1")).Err
		if indenture.ErrorCode(err) != "not_payable" {
			t.Fatalf("%s: %v", name, err)
		}
	}
}

func TestTheExchangeTakesNoPrivateSymbol(t *testing.T) {
	h := withSecret(t)
	succeed(t, h.Deploy("admin", "exchange", exchange.Contract, nil))
	market := func(base, quote string) object { return object{"base": base, "quote": quote, "lot": "1", "tick": "1"} }
	for _, c := range []move{
		{"alice", "token/transfer", secret("exchange", "1"), "not_confidential"},
		{"mint", "token/issue", secret("exchange", "1"), "not_confidential"},
		{"mint", "exchange/create_market", market("SEC", "USD"), "private_symbol"},
		{"bank", "exchange/create_market", market("USD", "SEC"), "private_symbol"},
	} {
		contract, action, _ := strings.Cut(c.action, "/")
		if err := h.Call(c.sender, contract, action, c.args).Err; indenture.ErrorCode(err) != c.code {
			t.Errorf("%s: %v, want %s", c.action, err, c.code)
		}
	}
}
