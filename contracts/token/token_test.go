package token_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/contracts/token"
	indenture "github.com/indenture/indenture/sdk/go"
)

type object = map[string]any

// funded returns a ledger in which bank has created USD, with two decimals, and alice holds 100.
func funded(t *testing.T) *indenture.Harness {
	t.Helper()
	h := indenture.NewHarness()
	for _, name := range []string{"bank", "alice", "bob", "sys"} {
		h.AddAccount(name)
	}
	succeed(t, h.Deploy("admin", "token", token.Contract, nil))
	succeed(t, h.Call("bank", "token", "create", object{"symbol": "USD", "decimals": 2}))
	succeed(t, h.Call("bank", "token", "issue", usd("alice", "100.00")))
	return h
}

func usd(to, amount string) object { return object{"to": to, "amount": amount, "symbol": "USD"} }

func succeed(t *testing.T, receipt indenture.Receipt) indenture.Receipt {
	t.Helper()
	if receipt.Err != nil {
		t.Fatal(receipt.Err)
	}
	return receipt
}

func expectStored(t *testing.T, h *indenture.Harness, key, want string) {
	t.Helper()
	var got string
	h.Get("token", key, &got)
	if got != want {
		t.Errorf("%s = %q, want %q", key, got, want)
	}
}

func TestTransferKeepsCanonicalBalancesAndEmitsBoth(t *testing.T) {
	h := funded(t)
	receipt := succeed(t, h.Call("alice", "token", "transfer", usd("bob", "099.500")))
	expectStored(t, h, "balance:USD:alice", "0.5")
	expectStored(t, h, "balance:USD:bob", "99.5")
	var events []string
	for _, event := range receipt.Events {
		events = append(events, event.Event+string(event.Args))
	}
	want := []string{`balance{"account":"alice","symbol":"USD","balance":"0.5"}`,
		`balance{"account":"bob","symbol":"USD","balance":"99.5"}`}
	if !slices.Equal(events, want) {
		t.Errorf("events = %v", events)
	}
	succeed(t, h.Call("alice", "token", "transfer", usd("bob", "0.5")))
	expectStored(t, h, "balance:USD:alice", "0")
	expectStored(t, h, "balance:USD:bob", "100")
}

func TestRefusalsChangeNothing(t *testing.T) {
	for _, c := range []struct {
		sender, action string
		args           object
		code           string
	}{
		{"alice", "transfer", usd("bob", "100.01"), "insufficient_funds"},
		{"alice", "transfer", usd("alice", "100.01"), "insufficient_funds"},
		{"bob", "transfer", usd("alice", "1"), "insufficient_funds"},
		{"alice", "transfer", usd("bob", "0.00"), "invalid_amount"},
		{"alice", "transfer", usd("bob", "-1"), "invalid_amount"},
		{"alice", "transfer", usd("bob", "0.001"), "invalid_amount"},
		{"alice", "transfer", usd("bob", "1e1"), "invalid_args"},
		{"alice", "transfer", usd("nobody", "1"), "unknown_account"},
		{"alice", "transfer", usd("token", "1"), "not_payable"},
		{"alice", "transfer", usd("sys", "1"), "not_payable"},
		{"bank", "issue", usd("token", "1"), "not_payable"},
		{"bank", "issue", usd("sys", "1"), "not_payable"},
		{"alice", "transfer", object{"to": "bob", "amount": "1", "symbol": "usd"}, "unknown_symbol"},
		{"alice", "issue", usd("alice", "1"), "not_creator"},
		{"alice", "burn", object{"amount": "1", "symbol": "USD"}, "not_creator"},
		{"bank", "burn", object{"amount": "1", "symbol": "USD"}, "insufficient_funds"},
		{"bank", "issue", usd("nobody", "1"), "unknown_account"},
		{"bank", "issue", usd("bob", strings.Repeat("9", 36)+"00"), "supply_too_large"},
		{"bob", "create", object{"symbol": "USD", "decimals": 0}, "symbol_exists"},
		{"bob", "create", object{"symbol": "usd", "decimals": 0}, "symbol_exists"},
		{"bob", "balance", object{"symbol": "EUR"}, "unknown_symbol"},
	} {
		t.Run(fmt.Sprint(c.sender, " ", c.action, " ", c.args), func(t *testing.T) {
			h := funded(t)
			if receipt := h.Call(c.sender, "token", c.action, c.args); indenture.ErrorCode(receipt.Err) != c.code ||
				receipt.Status != "failed" {
				t.Errorf("got %s, %v, want %s", receipt.Status, receipt.Err, c.code)
			}
			expectStored(t, h, "balance:USD:alice", "100")
			expectStored(t, h, "supply:USD", "100")
		})
	}
}

func TestBurnAndQueries(t *testing.T) {
	h := funded(t)
	succeed(t, h.Call("alice", "token", "transfer", usd("bank", "10")))
	succeed(t, h.Call("bank", "token", "burn", object{"symbol": "USD", "amount": "2.5"}))
	for want, receipt := range map[string]indenture.Receipt{
		`"97.5"`: h.Call("bob", "token", "supply", object{"symbol": "USD"}),
		`"7.5"`:  h.Call("bob", "token", "balance", object{"symbol": "USD", "account": "bank"}),
		`"90"`:   h.Call("alice", "token", "balance", object{"symbol": "USD"}),
		`"0"`:    h.Call("bob", "token", "balance", object{"symbol": "USD"}),
	} {
		if string(receipt.Result) != want {
			t.Errorf("got %s, %v, want %s", receipt.Result, receipt.Err, want)
		}
	}
}

func TestARecipientContractIsNotifiedAndCanRefuse(t *testing.T) {
	h := funded(t)
	closed := func(*indenture.Call) error { return indenture.Refuse("closed", "no deposits") }
	succeed(t, h.Deploy("bob", "shop",
		indenture.Contract{Notifications: indenture.Handlers{"token/transfer": closed, "token/issue": closed}}, nil))
	for sender, action := range map[string]string{"alice": "transfer", "bank": "issue"} {
		if err := h.Call(sender, "token", action, usd("shop", "1")).Err; indenture.ErrorCode(err) != "closed" {
			t.Errorf("%s: %v", action, err)
		}
	}
	expectStored(t, h, "balance:USD:alice", "100")
	expectStored(t, h, "balance:USD:shop", "")
}

func TestAContractIsPaidOnlyWhileItListens(t *testing.T) {
	h := funded(t)
	accept := func(*indenture.Call) error { return nil }
	shop := indenture.Contract{Notifications: indenture.Handlers{"token/transfer": accept}}
	succeed(t, h.Deploy("bob", "shop", shop, nil))
	succeed(t, h.Call("alice", "token", "transfer", usd("shop", "10")))
	refused := []indenture.Receipt{h.Call("bank", "token", "issue", usd("shop", "1"))}

	succeed(t, h.Deploy("bob", "shop", indenture.Contract{}, nil))
	h.Put("token", "balance:USD:sys", "5") // as release 1 could leave it
	for _, name := range []string{"shop", "sys"} {
		refused = append(refused, h.Call("alice", "token", "transfer", usd(name, "1")))
	}
	for _, receipt := range refused {
		if indenture.ErrorCode(receipt.Err) != "not_payable" {
			t.Errorf("%s: %v", receipt.Actions[0].Args, receipt.Err)
		}
	}

	// What it has, it can still spend, and get back from a hold.
	succeed(t, h.Call("shop", "token", "transfer", usd("bob", "1")))
	succeed(t, h.Call("shop", "token", "hold", holdFor("g", "bob", "9")))
	succeed(t, h.Call("shop", "token", "release", releaseOf("g", "bob")))
	expectStored(t, h, "balance:USD:shop", "9")
}

func TestAnOldHoldForTheLedgersAccountIsNeverPrepared(t *testing.T) {
	h := funded(t)
	payment := token.Leg{From: "alice", To: "sys", Amount: indenture.NewDecimal(1), Symbol: "USD"}
	held := token.Hold{GlobalID: "g", Coordinator: "bank", Leg: payment, State: "authorised"}
	h.Put("token", "hold:alice:bank:USD:sys:g", held)
	err := h.Call("bank", "token", "prepare", changes("g", leg("alice", "sys", "1"))).Err
	if indenture.ErrorCode(err) != "not_payable" {
		t.Error(err)
	}
}

// Only a contract's own keys are sent ahead, so a read of any other is a round trip.
func TestAnAccountIsLookedUpOnlyOnce(t *testing.T) {
	h := funded(t)
	succeed(t, h.Call("alice", "token", "transfer", usd("bob", "1")))
	h.Put("sys.accounts", "account:bob", nil)
	succeed(t, h.Call("alice", "token", "transfer", usd("bob", "1")))
}

func TestTheHandlersMatchTheABI(t *testing.T) {
	if err := token.Contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
}

func TestRandomTransfersAgreeWithCountingCents(t *testing.T) {
	h, random := funded(t), rand.New(rand.NewPCG(1, 2))
	names, cents := []string{"alice", "bob", "bank"}, []int{10_000, 0, 0}
	text := func(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
	for range 2000 {
		from, to, amount := random.IntN(3), random.IntN(3), 1+random.IntN(4000)
		err := h.Call(names[from], "token", "transfer", usd(names[to], text(amount))).Err
		if (err == nil) != (amount <= cents[from]) {
			t.Fatalf("%d of %d cents: %v", amount, cents[from], err)
		}
		if err == nil {
			cents[from] -= amount
			cents[to] += amount
		}
	}
	for i, name := range names {
		expectStored(t, h, "balance:USD:"+name, strings.TrimSuffix(strings.TrimRight(text(cents[i]), "0"), "."))
	}
}
