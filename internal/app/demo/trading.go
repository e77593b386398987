package demo

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
)

// Floats are good enough to invent prices and sizes. The ledger sees only their decimal text.
const (
	requotePause = 1500 * time.Millisecond
	tradePause   = 3 * time.Second

	levels     = 3
	levelStep  = 0.0004
	levelValue = 40_000.0
	// The last level is deep enough for every exit.
	backstopValue = 500_000
	// Now and then the book is thin and wide, and the follower refuses to pay what the leader has left.
	thinOneIn, thinBy = 6, 5
	// volatility is the spread of one step of the price, and pull the share of the way back to its anchor.
	volatility = 0.0012
	pull       = 0.005
	// A trade of the leader commits up to this share of its free cash.
	maxStake = 0.2
	// takerMargin is how far past the best price the leader's orders may go.
	takerMargin = 0.01
)

type market struct {
	base   string
	anchor float64
}

var markets = []market{{"dGOLD", 2400}, {"dOIL", 80}}

func (m market) name() string { return m.base + "/" + cash }

func number(decimal string) float64 {
	value, _ := strconv.ParseFloat(decimal, 64)
	return value
}

func hundredths(value float64) string {
	return strconv.FormatFloat(math.Floor(value*100)/100, 'f', 2, 64)
}

// quoter is the market maker in one market.
type quoter struct {
	market
	client *client.Client
	price  float64
}

// requote moves the price a step, and replaces the maker's orders in one transaction.
func (q *quoter) requote(ctx context.Context) (time.Duration, error) {
	var open httpx.Page[struct {
		ID     int64  `json:"order_id"`
		Market string `json:"market"`
		Price  string `json:"price"`
	}]
	if err := q.client.Query(ctx, "exchange", "orders", args{}, &open); err != nil {
		return requotePause, err
	}
	var actions []ledger.Action
	for _, order := range open.Items {
		if order.Market == q.name() {
			q.price = cmp.Or(q.price, number(order.Price)) // where an earlier run left off
			actions = append(actions, action("exchange", "cancel", args{"market": order.Market, "order_id": order.ID}))
		}
	}
	q.price = cmp.Or(q.price, q.anchor)
	q.price += pull*(q.anchor-q.price) + q.price*volatility*rand.NormFloat64()
	value, step := levelValue, levelStep
	if rand.N(thinOneIn) == 0 {
		value, step = value/thinBy, step*thinBy
	}
	var orders []args
	for level := 1.0; level <= levels; level++ {
		if level == levels {
			value = backstopValue
		}
		size, offset := hundredths(value/q.price), q.price*step*level
		orders = append(orders,
			args{"market": q.name(), "side": "buy", "price": hundredths(q.price - offset), "size": size},
			args{"market": q.name(), "side": "sell", "price": hundredths(q.price + offset), "size": size})
	}
	return requotePause, send(ctx, q.client,
		append(actions, action("exchange", "place_many", args{"orders": orders}))...)
}

// lead has the leader buy, or sell some or all of what it holds.
func (c cast) lead(ctx context.Context) (time.Duration, error) {
	m := pick(markets)
	var book struct {
		Asks []struct {
			Price string `json:"price"`
		} `json:"asks"`
	}
	if err := c[leader].Query(ctx, "exchange", "book", args{"market": m.name(), "depth": 1}, &book); err != nil ||
		len(book.Asks) == 0 {
		return requotePause, err
	}
	var account struct {
		Balances map[string]struct {
			Free string `json:"free"`
		} `json:"balances"`
	}
	if err := c[leader].Query(ctx, "exchange", "account", args{}, &account); err != nil {
		return tradePause, err
	}
	price, held := number(book.Asks[0].Price), account.Balances[m.base].Free
	stake := number(account.Balances[cash].Free) * maxStake * (1 + rand.Float64()) / 2
	order := args{"market": m.name(), "time_in_force": "ioc", "side": "buy",
		"price": hundredths(price * (1 + takerMargin)), "size": hundredths(stake / price)}
	if number(held) > 0 && rand.N(5) < 2 {
		order["side"], order["price"] = "sell", hundredths(price*(1-takerMargin))
		order["size"] = pick([]string{held, hundredths(number(held) / 2)})
	}
	return tradePause, send(ctx, c[leader], action("exchange", "place", order))
}
