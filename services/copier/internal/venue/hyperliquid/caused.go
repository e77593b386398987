package hyperliquid

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// clockSlack allows for the difference between this machine's clock and the venue's.
	clockSlack = 10 * time.Second
	// sameBlockMillis bounds the time from placing an immediate order to its fills.
	sameBlockMillis = 1000
)

// causes finds the leader's fills that a copy caused. A fill does not name the other side, but both
// sides' fills have one time and trade id. Each copy is asked about once, and only if it could have met
// the leader's order.
type causes struct {
	venue  *Venue
	copies map[string]*endedCopy // by client id
}

type endedCopy struct {
	status *statusReply
	fills  []*WireFill
	read   bool
}

// mark sets Caused. If the venue cannot say, it returns the fills before the one in doubt.
func (c *causes) mark(
	ctx context.Context, fills []rules.Fill, rows map[rules.Key]*WireFill, copies []rules.Order,
) ([]rules.Fill, error) {
	maps.DeleteFunc(c.copies, func(id string, _ *endedCopy) bool {
		return !slices.ContainsFunc(copies, func(order rules.Order) bool { return order.ClientID == id })
	})
	for i := range fills {
		fill := &fills[i]
		row := rows[fill.Key()]
		for j := 0; j < len(copies) && !row.Crossed && !fill.Caused; j++ {
			if !couldMeet(&copies[j], fill) {
				continue
			}
			met, err := c.met(ctx, &copies[j], row)
			if err != nil {
				return fills[:i], err
			}
			fill.Caused = met
		}
	}
	return fills, nil
}

func couldMeet(order *rules.Order, fill *rules.Fill) bool {
	return order.Market == fill.Market && order.Side != fill.Side &&
		order.Side.Signed(order.Limit.Sub(fill.Price)).Sign() >= 0 &&
		fill.Time.After(order.Created.Add(-clockSlack)) && fill.Time.Before(order.Deadline.Add(clockSlack))
}

// met reads the order's status first, which rules most out at a tenth of the weight of its fills.
func (c *causes) met(ctx context.Context, order *rules.Order, row *WireFill) (bool, error) {
	known := c.copies[order.ClientID]
	if known == nil {
		status, err := c.venue.status(ctx, order, venue.Entry)
		if err != nil || !status.ended() {
			return false, err
		}
		known = &endedCopy{status: status}
		c.copies[order.ClientID] = known
	}
	after := row.Time - known.status.Order.Order.Timestamp
	if known.status.rejected() || after < 0 || after > sameBlockMillis {
		return false, nil
	}
	if !known.read {
		fills, err := c.venue.fillsOf(ctx, order, known.status, venue.Entry)
		if err != nil {
			return false, err
		}
		known.fills, known.read = fills, true
	}
	return slices.ContainsFunc(known.fills, func(own *WireFill) bool {
		return own.Time == row.Time && own.TID != nil && row.TID != nil && *own.TID == *row.TID
	}), nil
}
