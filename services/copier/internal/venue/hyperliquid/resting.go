package hyperliquid

import (
	"context"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

type restingOrder struct {
	Coin  string          `json:"coin"`
	Side  string          `json:"side"`
	Price decimal.Decimal `json:"limitPx"`
	// Trigger marks a stop or a take-profit, which is not in the book.
	Trigger bool `json:"isTrigger"`
}

// restingOrders are read before each order, since the venue cancels one that its own account's order meets.
func (v *Venue) restingOrders(
	ctx context.Context, user, market string, priority venue.Priority,
) (orders []restingOrder, err error) {
	request := on(dexOf(market), query{"type": "frontendOpenOrders", "user": user})
	err = v.info(ctx, request, heavyWeight, priority, &orders)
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
