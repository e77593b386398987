package exchange

import (
	"fmt"
	"time"
)

// Fill is one account's side of a trade. It is stored, and emitted as the event "fill".
type Fill struct {
	Account string `json:"account"`
	// Num counts the account's fills from 1, and Trade the market's trades.
	Num         int64     `json:"num"`
	Trade       int64     `json:"trade"`
	Transaction string    `json:"transaction"`
	Time        time.Time `json:"time"`
	Market      string    `json:"market"`
	Side        string    `json:"side"`
	Price       decimal   `json:"price"`
	Size        decimal   `json:"size"`
	OrderID     int64     `json:"order_id"`
	ClientID    string    `json:"client_id,omitempty"`
	Maker       bool      `json:"maker"`
	// TakerAgent is set on a maker's fill if an agent placed the order that met it.
	TakerAgent string `json:"taker_agent,omitempty"`
	// Position and Equity are the account's just before the fill.
	Position decimal `json:"position"`
	Equity   decimal `json:"equity"`
	// Profit is what a sale made over the average cost of the position.
	Profit decimal `json:"profit"`
}

// match trades an order against the book at the resting orders' prices. It returns the value
// traded, and whether it had to stop while the prices still crossed.
func (w *workset) match(market *Market, taker *Resting, keepResting bool) (value decimal, crossed bool) {
	for ; taker.Size.Sign() > 0; w.matches++ {
		maker := w.best(market.Name, opposite(taker.Side))
		if maker == nil || !crosses(taker, maker) {
			break
		}
		if w.matches >= maxCallMatches || keepResting && maker.Account == taker.Account {
			return value, true
		}
		if maker.Account == taker.Account {
			w.withdrawOrder(market, maker) // nobody sets the last price by trading with itself
			continue
		}
		if w.accounts[maker.Account] == nil {
			w.loadMakers(taker)
		}
		size := least(taker.Size, maker.Size)
		market.Trades++
		if market.Trades == 1 {
			market.Last = maker.Price // or the equity before a first trade would leave out the base
		}
		w.fill(market, maker, maker, taker, size)
		w.fill(market, taker, maker, taker, size)
		w.shrink(maker)
		market.Last, value = maker.Price, value.Add(size.Mul(maker.Price))
	}
	return value, false
}

func crosses(taker, maker *Resting) bool {
	if taker.Side == Buy {
		return maker.Price.Cmp(taker.Price) <= 0
	}
	return maker.Price.Cmp(taker.Price) >= 0
}

// fill settles one order's side of a trade.
func (w *workset) fill(market *Market, order, maker, taker *Resting, size decimal) {
	account := w.edit(order.Account)
	base, quote, value := account.balance(market.Base), account.balance(market.Quote), size.Mul(maker.Price)
	account.Fills++
	fill := Fill{
		Account: order.Account, Num: account.Fills, Trade: market.Trades, Transaction: w.ID, Time: w.Time,
		Market: market.Name, Side: order.Side, Price: maker.Price, Size: size, OrderID: order.ID,
		ClientID: order.ClientID,
		Maker:    order == maker, Position: base.Position, Equity: w.equity(account, market.Quote),
	}
	if order == maker && w.Sender != taker.Account {
		fill.TakerAgent = w.Sender
	}
	w.release(market, order, size)
	if order.Side == Buy {
		if base.Position.Sign() == 0 {
			base.CostSymbol = market.Quote
		} else if base.CostSymbol != market.Quote {
			base.CostSymbol = ""
		}
		quote.spend(value)
		base.Free, base.Position, base.Cost = base.Free.Add(size), base.Position.Add(size), base.Cost.Add(value)
	} else {
		if sold, cost := base.reduce(size); base.CostSymbol == market.Quote {
			fill.Profit = sold.Mul(maker.Price).Sub(cost)
		}
		base.spend(size)
		quote.Free = quote.Free.Add(value)
	}
	w.Put(fmt.Sprintf("%s:%018d", FillsFrom(order.Account, w.Time), fill.Num), fill)
	w.Emit("fill", fill)
}
