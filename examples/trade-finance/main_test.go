package main

import (
	"slices"
	"testing"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

const (
	id  = "supplier:1"
	day = 24 * time.Hour
)

// token is as much of the token contract as this one sees.
var token = indenture.Contract{
	ABI: []byte(`{"abi": 1, "private": true, "actions": {"transfer": {}}}`),
	Actions: indenture.Handlers{"transfer": indenture.Typed(func(c *indenture.Call, t transfer) error {
		c.Put("balance:EUR:"+c.Sender, c.Balance(c.Sender, "EUR").Sub(t.Amount))
		c.Put("balance:EUR:"+t.To, c.Balance(t.To, "EUR").Add(t.Amount))
		c.Notify(t.To)
		return nil
	})},
}

type world struct {
	*indenture.Harness
	t *testing.T
}

func eur(amount int64) indenture.Decimal { return indenture.NewDecimal(amount) }

// newWorld has an accepted invoice for 100 that is due in 30 days, with offers of 98 and 97.
func newWorld(t *testing.T) world {
	w := world{indenture.NewHarness(), t}
	w.AddMember("buyer", "buyer.ann", "sales")
	w.AddMember("supplier", "supplier.sam", "sales")
	w.AddMember("supplier", "supplier.intern")
	w.AddMember("north", "north.nia", "dealer")
	w.AddMember("south", "south.sol", "dealer")
	w.AddMember("east", "east.eve", "dealer")
	w.Deploy("admin", "token", token, nil)
	w.Deploy("admin", "trade", contract, nil)
	banks := []string{"north", "south"}
	w.call("", "supplier.sam", "issue", issueArgs{"1", "buyer", eur(100), w.Now().Add(30 * day), banks})
	w.call("not_for_sale", "north.nia", "offer", offerArgs{id, eur(98)})
	w.call("not_allowed", "buyer.ann", "accept", acceptArgs{id, eur(100)})
	w.call("wrong_amount", "buyer", "accept", acceptArgs{id, eur(10)})
	w.call("", "buyer", "accept", acceptArgs{id, eur(100)})
	w.call("", "north.nia", "offer", offerArgs{id, eur(98)})
	w.call("", "south.sol", "offer", offerArgs{id, eur(97)})
	return w
}

func (w world) call(refusal, sender, action string, args any) {
	w.t.Helper()
	name := "trade"
	if action == "transfer" {
		name = "token"
	}
	if err := w.Call(sender, name, action, args).Err; indenture.ErrorCode(err) != refusal {
		w.t.Fatalf("%s by %s: got %v, want %q", action, sender, err, refusal)
	}
}

func (w world) pay(refusal, sender string, amount int64, memo string) {
	w.t.Helper()
	w.call(refusal, sender, "transfer", transfer{"trade", eur(amount), symbol, memo})
}

func (w world) hasGained(want map[string]int64) {
	w.t.Helper()
	for account, amount := range want {
		var got indenture.Decimal
		if w.Get("token", "balance:EUR:"+account, &got); got.Cmp(eur(amount)) != 0 {
			w.t.Errorf("%s has gained %s, want %d", account, got, amount)
		}
	}
}

func TestTheBankThatBuysIsPaidOnceWhenItIsDue(t *testing.T) {
	w := newWorld(t)
	w.pay("not_chosen", "north", 98, id)
	w.call("unknown_offer", "supplier.sam", "choose", chooseArgs{id, "north", eur(99)})
	w.call("", "supplier.sam", "choose", chooseArgs{id, "north", eur(98)})
	w.call("", "supplier.sam", "choose", chooseArgs{id, "south", eur(97)})
	w.pay("wrong_amount", "north", 97, id)
	w.pay("", "north", 98, id)
	w.pay("not_chosen", "north", 98, id)
	w.pay("unknown_invoice", "south", 97, id)
	w.pay("", "buyer", 250, "")
	w.Advance(30*day - time.Second)
	w.call("not_due", "north.nia", "settle", invoiceArgs{id})
	w.hasGained(map[string]int64{"supplier": 98, "north": -98})

	w.Advance(time.Second)
	w.call("wrong_state", "north.nia", "settle", invoiceArgs{id})
	w.call("deposit_too_small", "buyer", "withdraw", withdrawArgs{eur(151)})
	w.call("deposit_too_small", "buyer.ann", "withdraw", withdrawArgs{eur(1)})
	w.call("", "buyer", "withdraw", withdrawArgs{eur(150)})
	w.hasGained(map[string]int64{"buyer": -100, "supplier": 98, "north": 2, "south": 0, "trade": 0})
}

func TestAnOverdueInvoiceIsPaidFromALaterDeposit(t *testing.T) {
	w := newWorld(t)
	w.pay("", "buyer", 99, "")
	w.call("not_earlier", "buyer", "bring_forward", bringForwardArgs{id, w.Now().Add(31 * day)})
	w.Advance(31 * day)
	w.hasGained(map[string]int64{"supplier": 0})
	w.pay("", "buyer", 1, "")
	w.call("", "supplier.sam", "settle", invoiceArgs{id})
	w.hasGained(map[string]int64{"supplier": 100, "trade": 0})
}

func TestAChangedOfferMustBeChosenAgain(t *testing.T) {
	w := newWorld(t)
	w.call("", "supplier.sam", "choose", chooseArgs{id, "north", eur(98)})
	w.call("", "north.nia", "offer", offerArgs{id, eur(1)})
	w.pay("not_chosen", "north", 1, id)
}

func TestARoleCountsOnlyInItsOwnCompany(t *testing.T) {
	w := newWorld(t)
	w.call("not_allowed", "buyer.ann", "choose", chooseArgs{id, "south", eur(97)})
	w.call("not_allowed", "supplier.intern", "choose", chooseArgs{id, "south", eur(97)})
	w.call("not_allowed", "north.nia", "erase_contact", invoiceArgs{id})
	w.call("unknown_invoice", "east.eve", "offer", offerArgs{id, eur(99)})
}

func TestEachCompanySeesItsOwnBusiness(t *testing.T) {
	w := newWorld(t)
	w.call("", "supplier.sam", "set_contact", contactArgs{id, "Zoë"})
	w.pay("", "buyer", 100, "")
	for reader, want := range map[string][]string{
		"supplier.sam": {"contact:" + id, "invoice:" + id, offerKey(id, "north"), offerKey(id, "south")},
		"buyer.ann":    {"contact:" + id, "deposit:buyer", "invoice:" + id},
		"south.sol":    {"invoice:" + id, offerKey(id, "south")},
		"east.eve":     nil,
	} {
		if got := w.SeenBy(reader).Keys("trade", ""); !slices.Equal(got, want) {
			t.Errorf("%s sees %v, want %v", reader, got, want)
		}
	}
}

func TestTheHandlersMatchTheABI(t *testing.T) {
	if err := contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
}
