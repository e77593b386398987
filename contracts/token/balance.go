package token

import indenture "github.com/indenture/indenture/sdk/go"

// BalanceEvent holds the args of the event "balance", which every change of a balance emits.
type BalanceEvent struct {
	Account string            `json:"account"`
	Symbol  string            `json:"symbol"`
	Balance indenture.Decimal `json:"balance"`
}

func balanceKey(symbol, account string) string { return "balance:" + symbol + ":" + account }

// balances are those of one symbol.
type balances struct {
	symbol string
	secrecy
}

// after returns what the sender would keep if it spent amount.
func (b balances) after(c *indenture.Call, amount indenture.Decimal) (indenture.Decimal, error) {
	var held indenture.Decimal
	c.Get(balanceKey(b.symbol, c.Sender), &held)
	left := held.Sub(amount)
	if left.Sign() < 0 {
		return left, indenture.Refuse("insufficient_funds", "%s holds %s %s, less than %s", c.Sender, held, b.symbol,
			amount)
	}
	return left, nil
}

// debit takes from the sender.
func (b balances) debit(c *indenture.Call, amount indenture.Decimal) error {
	left, err := b.after(c, amount)
	if err == nil {
		b.set(c, c.Sender, left)
	}
	return err
}

func (b balances) credit(c *indenture.Call, account string, amount indenture.Decimal) {
	var held indenture.Decimal
	c.Get(balanceKey(b.symbol, account), &held)
	b.set(c, account, held.Add(amount))
}

func (b balances) set(c *indenture.Call, account string, amount indenture.Decimal) {
	b.put(c, balanceKey(b.symbol, account), amount, account)
	b.emit(c, "balance", BalanceEvent{account, b.symbol, amount}, account)
}

// pay credits a recipient that can take the payment.
func pay(c *indenture.Call, token Token, args Movement) (err error) {
	if token.Private {
		err = checkPrivateRecipient(c, token, args)
	} else {
		err = checkPublicRecipient(c, args.To)
	}
	if err == nil {
		balances{args.Symbol, token.secrecy()}.credit(c, args.To, args.Amount)
	}
	return err
}
