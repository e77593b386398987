package exchange

import (
	"cmp"

	indenture "github.com/indenture/indenture/sdk/go"
)

// maxFrontOrders bounds how deep into each side of a book the query holdings looks.
const maxFrontOrders = 1000

// Holdings is one account in the result of the query holdings, which is short so that many fit.
type Holdings struct {
	Equity decimal `json:"equity"`
	// Funds is the free balance of the quote token.
	Funds decimal `json:"funds"`
	// Tokens has the total and the locked balance of those that the query named, unless both are zero.
	Tokens map[string][2]decimal `json:"tokens,omitempty"`
	// Bid and Ask are the prices of its best orders in the market that the query named.
	Bid *decimal `json:"bid,omitempty"`
	Ask *decimal `json:"ask,omitempty"`
}

type holdingsArgs struct {
	Accounts []string `json:"accounts"`
	Quote    string   `json:"quote"`
	Symbols  []string `json:"symbols,omitempty"`
	Market   string   `json:"market,omitempty"`
}

func queryHoldings(w *workset, args holdingsArgs) error {
	w.loadAccounts(args.Accounts...)
	var bids, asks map[string]*decimal
	answers := make([]Holdings, len(args.Accounts))
	for i, name := range args.Accounts {
		account := w.account(name)
		if account.OpenOrders > 0 && args.Market != "" && bids == nil {
			bids, asks = w.bestByAccount(args.Market, Buy), w.bestByAccount(args.Market, Sell)
		}
		answers[i] = Holdings{
			Equity: w.equity(account, args.Quote), Funds: cmp.Or(account.Balances[args.Quote], &Balance{}).Free,
			Tokens: map[string][2]decimal{}, Bid: bids[name], Ask: asks[name],
		}
		for _, symbol := range args.Symbols {
			if balance := account.Balances[symbol]; balance != nil && balance.total().Sign() > 0 {
				answers[i].Tokens[symbol] = [2]decimal{balance.total(), balance.Locked}
			}
		}
	}
	w.Return(answers)
	return nil
}

// bestByAccount reads the book and not each account's orders, so that its cost is the same for any
// number of accounts.
func (w *workset) bestByAccount(market, side string) map[string]*decimal {
	best := map[string]*decimal{}
	for _, item := range w.Page(indenture.Range{Prefix: bookPrefix(market, side), Limit: maxFrontOrders}).Items {
		var order Resting
		item.Decode(&order)
		if best[order.Account] == nil {
			best[order.Account] = &order.Price
		}
	}
	return best
}
