package hyperliquid

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// More than crowdSize accounts that want to exit within crowdSpan are a crowd.
const (
	crowdSize = 8
	crowdSpan = 10 * time.Second
)

// exits remembers which accounts have lately wanted to exit.
type exits struct {
	mutex  sync.Mutex
	wantAt map[string]time.Time
}

// join counts an account in, and reports whether it is one of a crowd.
func (e *exits) join(user string, now time.Time) (crowded bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.wantAt == nil {
		e.wantAt = map[string]time.Time{}
	}
	maps.DeleteFunc(e.wantAt, func(_ string, at time.Time) bool { return now.Sub(at) > crowdSpan })
	e.wantAt[user] = now
	return len(e.wantAt) > crowdSize
}

type restingOrder struct {
	Coin  string          `json:"coin"`
	Side  string          `json:"side"`
	Price decimal.Decimal `json:"limitPx"`
	// Trigger marks a stop or a take-profit, which is not in the book.
	Trigger bool `json:"isTrigger"`
}

// maySkipOrders lets an exit go without the resting orders if the budget runs low, a crowd is leaving,
// and the account had none at its last order. They weigh seven times the rest of an exit.
func (v *Venue) maySkipOrders(user string, asked *venue.AccountQuery) bool {
	if asked.Trading == "" || asked.Priority != venue.Exit {
		return false
	}
	last, crowded := v.profiles.get(user).lastLook, v.exits.join(user, v.options.Now())
	return crowded && last.noOrders && dexOf(last.market) == dexOf(asked.Trading)
}

// restingOrders are read before each order, since the venue cancels one that its own account's order meets.
func (v *Venue) restingOrders(
	ctx context.Context, user, market string, priority venue.Priority, optional bool,
) (orders []restingOrder, err error) {
	if optional {
		priority = venue.Entry
	}
	request := on(dexOf(market), query{"type": "frontendOpenOrders", "user": user})
	err = v.info(ctx, request, heavyWeight, priority, &orders)
	if optional && errors.Is(err, errBudgetSpent) {
		return nil, nil
	}
	return orders, err
}

func bestPrices(orders []restingOrder, market string) (bid, ask decimal.Decimal) {
	for _, order := range orders {
		switch {
		case order.Coin != market || order.Trigger:
		case order.Side == "B":
			bid = decimal.Max(bid, order.Price)
		case ask.IsZero() || order.Price.Less(ask):
			ask = order.Price
		}
	}
	return bid, ask
}
