// Escrow with a deadline. A buyer opens a deal, and funds it with a token transfer whose memo is the
// deal's id. The money goes to the seller when the buyer or the arbiter releases it, and back to the
// buyer when the seller or the arbiter refunds it, or when the deadline comes first.
package main

import (
	_ "embed"
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

//go:embed abi.json
var abi []byte

var contract = indenture.Contract{
	ABI: abi,
	Actions: indenture.Handlers{
		"open":    indenture.Typed(open),
		"release": onDeal(release),
		"refund":  onDeal(refund),
		"expire":  onDeal(expire),
	},
	Notifications: indenture.Handlers{"token/transfer": indenture.Typed(fund)},
}

func main() { indenture.Main(contract) }

type terms struct {
	ID       string            `json:"id"`
	Seller   string            `json:"seller"`
	Arbiter  string            `json:"arbiter,omitempty"`
	Amount   indenture.Decimal `json:"amount"`
	Symbol   string            `json:"symbol"`
	Deadline time.Time         `json:"deadline"`
}

type deal struct {
	terms
	Buyer string `json:"buyer"`
	// State goes from open to funded, and ends as released, refunded or expired.
	State string `json:"state"`
}

type payment struct {
	To     string            `json:"to"`
	Amount indenture.Decimal `json:"amount"`
	Symbol string            `json:"symbol"`
	Memo   string            `json:"memo"`
}

type dealArgs struct {
	ID string `json:"id"`
}

func open(c *indenture.Call, args terms) error {
	switch {
	case c.Get("deal:"+args.ID, nil):
		return indenture.Refuse("deal_exists", "the id %q is taken", args.ID)
	case args.Amount.Sign() <= 0:
		return indenture.Refuse("invalid_amount", "the amount must be above zero")
	case !args.Deadline.After(c.Time):
		return indenture.Refuse("too_late", "the deadline has passed")
	case args.Seller == c.Receiver || !c.Exists(args.Seller):
		return indenture.Refuse("unknown_account", "%q cannot be the seller", args.Seller)
	case args.Arbiter != "" && !c.Exists(args.Arbiter):
		return indenture.Refuse("unknown_account", "there is no account %q", args.Arbiter)
	}
	c.Schedule(args.ID, args.Deadline, c.Receiver, "expire", dealArgs{args.ID})
	deal{terms: args, Buyer: c.Sender}.enter(c, "open")
	return nil
}

// fund runs in the transfer's own transaction, so a refusal leaves the money with its sender.
func fund(c *indenture.Call, paid payment) error {
	if paid.To != c.Receiver {
		return nil
	}
	var d deal
	switch {
	case !c.Get("deal:"+paid.Memo, &d) || d.State != "open" || !c.Time.Before(d.Deadline):
		return indenture.Refuse("unknown_deal", "the memo must be the id of an open deal, unlike %q", paid.Memo)
	case c.Sender != d.Buyer || paid.Symbol != d.Symbol || paid.Amount.Cmp(d.Amount) != 0:
		return indenture.Refuse("wrong_payment", "this deal takes %s %s from %s", d.Amount, d.Symbol, d.Buyer)
	}
	d.enter(c, "funded")
	return nil
}

func release(c *indenture.Call, d deal) error {
	switch {
	case c.Sender != d.Buyer && c.Sender != d.Arbiter:
		return indenture.Refuse("not_allowed", "only the buyer or the arbiter can release")
	case d.State != "funded":
		return indenture.Refuse("not_funded", "the deal is not funded yet")
	case !c.Time.Before(d.Deadline): // the scheduled expiry runs at the deadline or later
		return indenture.Refuse("too_late", "the deadline has passed")
	}
	d.end(c, "released", d.Seller)
	return nil
}

func refund(c *indenture.Call, d deal) error {
	if c.Sender != d.Seller && c.Sender != d.Arbiter {
		return indenture.Refuse("not_allowed", "only the seller or the arbiter can refund")
	}
	d.end(c, "refunded", d.Buyer)
	return nil
}

// expire is open to anyone, because a scheduled action is used up when a contract refuses it.
func expire(c *indenture.Call, d deal) error {
	if c.Time.Before(d.Deadline) {
		return indenture.Refuse("too_early", "the deadline is %s", d.Deadline.Format(time.RFC3339))
	}
	d.end(c, "expired", d.Buyer)
	return nil
}

func onDeal(handle func(*indenture.Call, deal) error) indenture.Handler {
	return indenture.Typed(func(c *indenture.Call, args dealArgs) error {
		var d deal
		if !c.Get("deal:"+args.ID, &d) {
			return indenture.Refuse("unknown_deal", "there is no deal %q", args.ID)
		}
		if d.State != "open" && d.State != "funded" {
			return indenture.Refuse("deal_ended", "the deal is already %s", d.State)
		}
		return handle(c, d)
	})
}

func (d deal) end(c *indenture.Call, state, payee string) {
	if d.State == "funded" {
		c.Inline("token", "transfer", payment{payee, d.Amount, d.Symbol, d.ID})
	}
	c.Cancel(d.ID)
	d.enter(c, state)
}

func (d deal) enter(c *indenture.Call, state string) {
	d.State = state
	c.Put("deal:"+d.ID, d)
	c.Emit("deal", d)
}
