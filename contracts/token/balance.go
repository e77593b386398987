package token

import indenture "github.com/indenture/indenture/sdk/go"

// BalanceEvent holds the args of the event "balance", which every change of a balance emits.
type BalanceEvent struct {
	Account string            `json:"account"`
	Symbol  string            `json:"symbol"`
	Balance indenture.Decimal `json:"balance"`
}

func balanceKey(symbol, account string) string { return "balance:" + symbol + ":" + account }

// balanceAfter returns what the account would keep if it spent amount.
func balanceAfter(c *indenture.Call, symbol, account string, amount indenture.Decimal) (indenture.Decimal, error) {
	var held indenture.Decimal
	c.Get(balanceKey(symbol, account), &held)
	left := held.Sub(amount)
	if left.Sign() < 0 {
		return left, indenture.Refuse("insufficient_funds", "%s holds %s %s, less than %s", account, held, symbol,
			amount)
	}
	return left, nil
}

func debit(c *indenture.Call, symbol, account string, amount indenture.Decimal) error {
	left, err := balanceAfter(c, symbol, account, amount)
	if err == nil {
		setBalance(c, symbol, account, left)
	}
	return err
}

// pay credits a recipient that can take the payment.
func pay(c *indenture.Call, args Movement) error {
	err := checkRecipient(c, args.To)
	if err == nil {
		credit(c, args.Symbol, args.To, args.Amount)
	}
	return err
}

func credit(c *indenture.Call, symbol, account string, amount indenture.Decimal) {
	var held indenture.Decimal
	c.Get(balanceKey(symbol, account), &held)
	setBalance(c, symbol, account, held.Add(amount))
}

func setBalance(c *indenture.Call, symbol, account string, amount indenture.Decimal) {
	c.Put(balanceKey(symbol, account), amount)
	c.Emit("balance", BalanceEvent{account, symbol, amount})
}
