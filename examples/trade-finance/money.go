package main

import (
	"time"

	indenture "github.com/indenture/indenture/sdk/go"
)

// symbol is the one token that the contract takes. It must be private.
const symbol = "EUR"

type transfer struct {
	To     string            `json:"to"`
	Amount indenture.Decimal `json:"amount"`
	Symbol string            `json:"symbol"`
	Memo   string            `json:"memo,omitempty"`
}

func pay(c *indenture.Call, to string, amount indenture.Decimal, memo string) {
	c.Inline("token", "transfer", transfer{To: to, Amount: amount, Symbol: symbol, Memo: memo})
}

// receive takes a transfer with an invoice as its memo for that invoice's price, and one with none for a deposit.
func receive(c *indenture.Call, t transfer) error {
	switch {
	case t.To != c.Receiver:
		return nil
	case t.Symbol != symbol || !c.Private:
		return indenture.Refuse("wrong_symbol", "this contract takes only the private symbol %s", symbol)
	case t.Memo != "":
		return buy(c, t.Memo, t.Amount)
	}
	c.Put("deposit:"+c.Sender, deposit(c, c.Sender).Add(t.Amount))
	return nil
}

func deposit(c *indenture.Call, buyer string) (amount indenture.Decimal) {
	c.Get("deposit:"+buyer, &amount)
	return amount
}

// draw does not say how much there is, since a supplier or a bank may be asking.
func draw(c *indenture.Call, buyer string, amount indenture.Decimal) error {
	left := deposit(c, buyer).Sub(amount)
	if left.Sign() < 0 {
		return indenture.Refuse("deposit_too_small", "the deposit of %s does not cover %s", buyer, amount)
	}
	c.Put("deposit:"+buyer, left)
	return nil
}

// settle leaves the invoice overdue when it refuses.
func settle(c *indenture.Call, args invoiceArgs) error {
	i, err := load(c, args.Invoice)
	switch {
	case err != nil:
		return err
	case i.State != accepted:
		return indenture.Refuse("wrong_state", "the invoice is %s", i.State)
	case c.Time.Before(i.Due):
		return indenture.Refuse("not_due", "the invoice is due at %s", i.Due.Format(time.RFC3339))
	}
	if err := draw(c, i.Buyer, i.Amount); err != nil {
		return err
	}
	pay(c, i.Payee, i.Amount, i.ID)
	i.State = paid
	i.save(c)
	return nil
}

type withdrawArgs struct {
	Amount indenture.Decimal `json:"amount"`
}

func withdraw(c *indenture.Call, args withdrawArgs) error {
	pay(c, c.Sender, args.Amount, "")
	return draw(c, c.Sender, args.Amount)
}
