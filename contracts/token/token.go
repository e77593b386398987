// Package token is the contract for fungible tokens. It has no special rights.
//
// Its keys are token:{symbol} for a [Token], symbol:{SYMBOL} for the symbol as its creator spelled
// it, and supply:{symbol} and balance:{symbol}:{account} for decimal strings. recipient:{account}
// marks an account that has been paid. Two-phase commits add
// hold:{owner}:{coordinator}:{symbol}:{to}:{global_id} for a [Hold] and
// global:{coordinator}:{global_id} for a [Global]. A private symbol adds private:{symbol}.
package token

import (
	"cmp"
	_ "embed"
	"strings"

	indenture "github.com/indenture/indenture/sdk/go"
)

// ABI is the contract's abi.json.
//
//go:embed abi.json
var ABI []byte

// Contract is the contract's code.
var Contract = indenture.Contract{ABI: ABI, Actions: indenture.Handlers{
	"create":   indenture.Typed(create),
	"issue":    indenture.Typed(issue),
	"burn":     indenture.Typed(burn),
	"transfer": indenture.Typed(transfer),
	"balance":  indenture.Typed(balance),
	"supply":   indenture.Typed(supply),

	"hold":              indenture.Typed(hold),
	"release":           indenture.Typed(release),
	"prepare":           indenture.Typed(prepare),
	"commit_prepared":   indenture.Typed(commitPrepared),
	"rollback_prepared": indenture.Typed(rollbackPrepared),
}}

// Token is what is fixed when a symbol is created. The supply has a key of its own, so that
// issuing does not disturb transfers.
type Token struct {
	Version  int    `json:"v"`
	Creator  string `json:"creator"`
	Decimals int    `json:"decimals"`
	// Private seals balances, the supply and payments.
	Private bool `json:"private,omitempty"`
	// Contracts are those that were paid a private symbol, up to maxListedContracts.
	Contracts []string `json:"contracts,omitempty"`
}

// Movement holds the args of transfer and issue.
type Movement struct {
	To     string            `json:"to"`
	Amount indenture.Decimal `json:"amount"`
	Symbol string            `json:"symbol"`
	Memo   string            `json:"memo,omitempty"`
}

type burnArgs struct {
	Amount indenture.Decimal `json:"amount"`
	Symbol string            `json:"symbol"`
	Memo   string            `json:"memo,omitempty"`
}

// supplyBound is above every supply, and so above every balance.
var supplyBound = indenture.MustDecimal("1" + strings.Repeat("0", 38))

func tokenKey(symbol string) string  { return "token:" + symbol }
func supplyKey(symbol string) string { return "supply:" + symbol }

// spellingKey is the same for symbols that differ only in letter case, so that "usd" cannot pass
// for "USD".
func spellingKey(symbol string) string { return "symbol:" + strings.ToUpper(symbol) }

type createArgs struct {
	Symbol   string `json:"symbol"`
	Decimals int    `json:"decimals"`
	Private  bool   `json:"private,omitempty"`
}

func create(c *indenture.Call, args createArgs) error {
	var taken string
	if c.Get(spellingKey(args.Symbol), &taken) {
		return indenture.Refuse("symbol_exists", "the symbol %s already exists", taken)
	}
	token := Token{Version: 1, Creator: c.Sender, Decimals: args.Decimals, Private: args.Private}
	c.Put(spellingKey(args.Symbol), args.Symbol)
	if token.Private {
		c.Put(PrivateKey(args.Symbol), token)
	}
	token.secrecy().put(c, tokenKey(args.Symbol), token)
	token.secrecy().put(c, supplyKey(args.Symbol), indenture.Decimal{})
	return nil
}

func issue(c *indenture.Call, args Movement) error {
	token, err := changeSupply(c, args.Symbol, args.Amount, args.Amount)
	if err != nil {
		return err
	}
	c.Notify(args.To)
	return pay(c, token, args)
}

func burn(c *indenture.Call, args burnArgs) error {
	token, err := changeSupply(c, args.Symbol, args.Amount, args.Amount.Neg())
	if err != nil {
		return err
	}
	return balances{args.Symbol, token.secrecy()}.debit(c, args.Amount)
}

func transfer(c *indenture.Call, args Movement) error {
	token, err := checkAmount(c, args.Symbol, args.Amount)
	if err != nil {
		return err
	}
	held := balances{args.Symbol, token.secrecy()}
	held.share(c)
	c.Notify(args.To)
	if args.To == c.Sender {
		_, err := held.after(c, args.Amount)
		return err
	}
	if err := held.debit(c, args.Amount); err != nil {
		return err
	}
	return pay(c, token, args)
}

type supplyArgs struct {
	Symbol string `json:"symbol"`
}

type balanceArgs struct {
	Account string `json:"account,omitempty"`
	Symbol  string `json:"symbol"`
}

func balance(c *indenture.Call, args balanceArgs) error {
	account := cmp.Or(args.Account, c.Sender)
	return returnAmount(c, args.Symbol, balanceKey(args.Symbol, account), account)
}

func supply(c *indenture.Call, args supplyArgs) error {
	return returnAmount(c, args.Symbol, supplyKey(args.Symbol))
}

// returnAmount decides who may ask before it reads, so that a refusal is the same whether or not the key exists.
func returnAmount(c *indenture.Call, symbol, key string, holder ...string) error {
	token, err := findToken(c, symbol)
	if err != nil {
		return err
	}
	if !c.Sees(c.Sender, token.secrecy().audience(holder...)) {
		return indenture.Refuse("not_in_audience",
			"%s is private: a balance is for its holder and %s, and the supply for %[2]s", symbol, token.Creator)
	}
	var amount indenture.Decimal
	c.Get(key, &amount)
	if token.Private {
		c.ReturnFor(indenture.For(c.Sender), amount)
	} else {
		c.Return(amount)
	}
	return nil
}

func changeSupply(c *indenture.Call, symbol string, amount, change indenture.Decimal) (Token, error) {
	token, err := checkAmount(c, symbol, amount)
	if err != nil {
		return token, err
	}
	if c.Sender != token.Creator {
		return token, indenture.Refuse("not_creator", "only %s, who created %s, can %s it", token.Creator, symbol,
			c.Action)
	}
	var total indenture.Decimal
	c.Get(supplyKey(symbol), &total)
	total = total.Add(change)
	if total.Cmp(supplyBound) >= 0 {
		return token, indenture.Refuse("supply_too_large", "the supply of %s must stay below 10^38", symbol)
	}
	token.secrecy().put(c, supplyKey(symbol), total)
	return token, nil
}

func findToken(c *indenture.Call, symbol string) (Token, error) {
	var token Token
	if c.Get(tokenKey(symbol), &token) {
		return token, nil
	}
	if spelled := ""; c.Get(spellingKey(symbol), &spelled) {
		return token, indenture.Refuse("unknown_symbol", "there is no token %s, but there is %s: letter case counts",
			symbol, spelled)
	}
	return token, indenture.Refuse("unknown_symbol", "there is no token %s", symbol)
}

// checkAmount refuses unless the token exists and amount is a quantity of it that can be moved.
func checkAmount(c *indenture.Call, symbol string, amount indenture.Decimal) (Token, error) {
	token, err := findToken(c, symbol)
	switch {
	case err != nil:
	case amount.Sign() <= 0:
		err = indenture.Refuse("invalid_amount", "the amount must be above zero, not %s", amount)
	case amount.Places() > token.Decimals:
		err = indenture.Refuse("invalid_amount", "%s has %d decimals, so %s is too fine", symbol, token.Decimals,
			amount)
	}
	return token, err
}
