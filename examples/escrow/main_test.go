package main

import (
	"testing"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// token is as much of the token contract as escrow sees.
var token = indenture.Contract{Actions: indenture.Handlers{"transfer": indenture.Typed(
	func(c *indenture.Call, p payment) error {
		c.Put("balance:EUR:"+c.Sender, c.Balance(c.Sender, "EUR").Sub(p.Amount))
		c.Put("balance:EUR:"+p.To, c.Balance(p.To, "EUR").Add(p.Amount))
		c.Notify(p.To)
		return nil
	})}}

// step is a call and the refusal that it should meet. "pay" transfers amount; "wait" passes the deadline.
type step struct{ sender, action, amount, refusal string }

func TestWhoEndsUpWithTheMoney(t *testing.T) {
	pay, wait := step{"buyer", "pay", "40", ""}, step{action: "wait"}
	for name, c := range map[string]struct {
		steps                []step
		state, buyer, seller string
	}{
		"the buyer releases": {[]step{pay, {"buyer", "release", "", ""}, wait}, "released", "60", "40"},
		"the arbiter releases": {
			[]step{pay, {"judge", "release", "", ""}, {"judge", "refund", "", "deal_ended"}}, "released", "60", "40",
		},
		"the seller refunds":  {[]step{pay, {"seller", "refund", "", ""}, wait}, "refunded", "100", "0"},
		"the deadline passes": {[]step{pay, wait, {"buyer", "release", "", "deal_ended"}}, "expired", "100", "0"},
		"nobody pays": {[]step{
			{"buyer", "release", "", "not_funded"}, wait, {"buyer", "pay", "40", "unknown_deal"},
		}, "expired", "100", "0"},
		"a wrong payment": {[]step{
			{"buyer", "pay", "39", "wrong_payment"}, pay, {"buyer", "pay", "40", "unknown_deal"},
		}, "funded", "60", "0"},
		"nobody serves themselves": {[]step{pay, {"seller", "release", "", "not_allowed"},
			{"buyer", "refund", "", "not_allowed"},
			{"buyer", "expire", "", "too_early"}}, "funded", "60", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			ledger := openDeal(t)
			for _, s := range c.steps {
				s.run(t, ledger)
			}
			var d deal
			buyer, seller := "0", "0"
			ledger.Get("escrow", "deal:d1", &d)
			ledger.Get("token", "balance:EUR:buyer", &buyer)
			ledger.Get("token", "balance:EUR:seller", &seller)
			if d.State != c.state || buyer != c.buyer || seller != c.seller {
				t.Errorf("the deal is %s, the buyer has %s and the seller %s", d.State, buyer, seller)
			}
		})
	}
}

func openDeal(t *testing.T) *indenture.Harness {
	ledger := indenture.NewHarness()
	ledger.AddAccount("seller")
	ledger.AddAccount("judge")
	ledger.Deploy("admin", "token", token, nil)
	ledger.Deploy("admin", "escrow", contract, nil)
	ledger.Put("token", "balance:EUR:buyer", "100")
	offer := terms{"d1", "seller", "judge", indenture.NewDecimal(40), "EUR", ledger.Now().Add(time.Hour)}
	if err := ledger.Call("buyer", "escrow", "open", offer).Err; err != nil {
		t.Fatal(err)
	}
	return ledger
}

func (s step) run(t *testing.T, ledger *indenture.Harness) {
	var receipts []indenture.Receipt
	switch s.action {
	case "wait":
		receipts = ledger.Advance(time.Hour)
	case "pay":
		receipts = append(receipts, ledger.Call(s.sender, "token", "transfer",
			payment{"escrow", indenture.MustDecimal(s.amount), "EUR", "d1"}))
	default:
		receipts = append(receipts, ledger.Call(s.sender, "escrow", s.action, dealArgs{"d1"}))
	}
	for _, receipt := range receipts {
		if indenture.ErrorCode(receipt.Err) != s.refusal {
			t.Fatalf("%+v ended with %v", s, receipt.Err)
		}
	}
}

func TestTheHandlersMatchTheABI(t *testing.T) {
	if err := contract.CheckABI("abi.json"); err != nil {
		t.Error(err)
	}
}
