package rules

import (
	"time"

	"github.com/indenture/indenture/internal/decimal"
)

var (
	one        = decimal.Int(1)
	basisPoint = decimal.New(1, -4)
)

// Market is what a venue demands of an order.
type Market struct {
	// Untradable, if set, says why the copier cannot trade here. Only Delisted can be set with it.
	Untradable string
	// Delisted means that the market is gone for good.
	Delisted  bool
	Quote     string
	Lot, Tick decimal.Decimal
	// Figures, if set, bounds the significant figures of a price that is not whole.
	Figures int
	// MinValue is the least size × price, except of an order that closes a position.
	MinValue decimal.Decimal
	// FeeRate is what a paper order pays on its value, and OrderFee what it pays whatever its size.
	FeeRate, OrderFee decimal.Decimal
	// Spot markets have no short positions.
	Spot bool
}

// Limit returns the worst valid price that is within a tolerance of reference.
func (m *Market) Limit(side Side, reference, toleranceBps decimal.Decimal) decimal.Decimal {
	bound := reference.Mul(one.Add(side.Signed(toleranceBps.Mul(basisPoint))))
	step := m.Tick
	if m.Figures > 0 {
		step = decimal.Max(step, decimal.New(1, min(0, bound.Magnitude()+1-m.Figures)))
	}
	if side == Buy {
		return bound.Floor(step)
	}
	return bound.Ceil(step)
}

// Timing is how slowly a venue works. The zero value suits one whose trades are final at once.
type Timing struct {
	// Finality is how long a trade usually takes from being sent to being final. That much of a
	// fill's age does not count against max_entry_age, and an order under way so long is no alert.
	Finality time.Duration
	// OrderLifetime, if set, replaces the 20 s within which an order must reach the venue.
	OrderLifetime time.Duration
	// Serial means that a follow sends no order, in any market, until its last one's outcome is known.
	Serial bool
}

// Facts are what the rules need to know of a venue, read at the moment of deciding. They are asked
// for only when a fill gets that far. Exit is set when the answer serves to reduce a position.
type Facts interface {
	Market(name string, exit bool) (Market, error)
	Book(market string, exit bool) (*Book, error)
	Account(follow *Follow, market string, exit bool) (Account, error)
}
