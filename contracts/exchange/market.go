package exchange

import (
	"github.com/indenture/indenture/contracts/token"
	indenture "github.com/indenture/indenture/sdk/go"
)

// Market trades Base for Quote.
type Market struct {
	Version int    `json:"v"`
	Name    string `json:"name"`
	Base    string `json:"base"`
	Quote   string `json:"quote"`
	// Sizes are multiples of Lot, and prices of Tick.
	Lot  decimal `json:"lot"`
	Tick decimal `json:"tick"`
	// MinValue is the least size × price of an order, unless it sells and cannot rest.
	MinValue decimal `json:"min_value"`
	// Last is the price of the newest trade, or zero.
	Last   decimal `json:"last"`
	Orders int64   `json:"orders"`
	Trades int64   `json:"trades"`
}

func marketName(base, quote string) string { return base + "/" + quote }

type marketArgs struct {
	Base     string  `json:"base"`
	Quote    string  `json:"quote"`
	Lot      decimal `json:"lot"`
	Tick     decimal `json:"tick"`
	MinValue decimal `json:"min_value,omitzero"`
}

func createMarket(w *workset, args marketArgs) error {
	market := Market{Version: formatVersion, Name: marketName(args.Base, args.Quote), Base: args.Base,
		Quote: args.Quote, Lot: args.Lot, Tick: args.Tick, MinValue: args.MinValue}
	var base, quote token.Token
	var exchange struct {
		Owner string `json:"owner"`
	}
	w.GetFrom("sys.contracts", "contract:"+w.Receiver, &exchange)
	for _, symbol := range []string{market.Base, market.Quote} {
		if w.GetFrom(tokenContract, token.PrivateKey(symbol), nil) {
			return indenture.Refuse("private_symbol", "%s is private, and all at the exchange is public", symbol)
		}
	}
	switch {
	case !w.GetFrom(tokenContract, "token:"+market.Base, &base):
		return indenture.Refuse("unknown_symbol", "there is no token %s; letter case counts", market.Base)
	case !w.GetFrom(tokenContract, "token:"+market.Quote, &quote):
		return indenture.Refuse("unknown_symbol", "there is no token %s; letter case counts", market.Quote)
	case w.Sender != exchange.Owner && w.Sender != base.Creator:
		return indenture.Refuse("not_creator",
			"only %s, who created %s, or the exchange's owner can open a market in it", base.Creator, market.Base)
	case w.Get(MarketKey(market.Name), nil):
		return indenture.Refuse("market_exists", "the market %s already exists", market.Name)
	case market.Base == market.Quote:
		return indenture.Refuse("invalid_market", "base and quote must differ")
	case market.Lot.Sign() <= 0 || market.Lot.Places() > base.Decimals:
		return indenture.Refuse("invalid_market", "the lot must be above zero and, like %s, have at most %d decimals",
			market.Base, base.Decimals)
	case market.Tick.Sign() <= 0 || market.Tick.Places() > priceDigits || market.Tick.Cmp(priceBound) >= 0:
		return indenture.Refuse("invalid_market",
			"the tick must be above zero, with at most %d digits on each side of the point", priceDigits)
	}
	w.Put(MarketKey(market.Name), market)
	w.Return(market)
	return nil
}

// escrow returns what an order sets aside until it is filled or cancelled.
func (m *Market) escrow(side string, size, price decimal) (symbol string, amount decimal) {
	if side == Buy {
		return m.Quote, size.Mul(price)
	}
	return m.Base, size
}
