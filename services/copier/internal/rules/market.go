package rules

import (
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

var (
	one        = decimal.Int(1)
	basisPoint = decimal.New(1, -4)
)

// finePlaces is enough for the price of a token that is worth very little, and few enough that a size
// times a price can be stored.
const finePlaces = 36

// priceOf returns value ÷ size with at least 12 figures, or zero if there is no size.
func priceOf(value, size decimal.Decimal) decimal.Decimal {
	const fineBelow = -6
	if size.IsZero() {
		return size
	}
	if price := value.Div(size); !price.IsZero() && price.Magnitude() >= fineBelow {
		return price
	}
	return value.DivTo(size, finePlaces)
}

// worse returns a price that is so many basis points worse for a side.
func worse(side Side, price, bps decimal.Decimal) decimal.Decimal {
	return price.Mul(one.Add(side.Signed(bps.Mul(basisPoint))))
}

func positive(x decimal.Decimal) decimal.Decimal { return decimal.Max(x, decimal.Decimal{}) }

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
	bound := worse(side, reference, toleranceBps)
	if side == Buy {
		return bound.Floor(m.step(bound))
	}
	return bound.Ceil(m.step(bound))
}

// step returns the distance between the valid prices near one.
func (m *Market) step(price decimal.Decimal) decimal.Decimal {
	if m.Figures == 0 {
		return m.Tick
	}
	return decimal.Max(m.Tick, decimal.New(1, min(0, price.Magnitude()+1-m.Figures)))
}

// Timing is how slowly a venue works. The zero value suits one whose trades are final at once.
type Timing struct {
	// Finality is how long a trade usually takes from being sent to being final. That much of a
	// fill's age does not count against max_entry_age, and an order under way so long is no alert.
	Finality time.Duration
	// OrderLifetime, if set, replaces the 20 s within which an order must reach the venue.
	OrderLifetime time.Duration
}

// Need says what a fact is wanted for, so that a venue that rations requests can serve exits first.
type Need int

// The needs.
const (
	Reviewing Need = iota
	Entering
	Exiting
)

// Facts are what the rules need to know of a venue, read at the moment of deciding. They are asked
// for only when a decision gets that far.
type Facts interface {
	Market(name string, need Need) (Market, error)
	Book(market string, need Need) (*Book, error)
	// Price is zero for a market that has none.
	Price(market string, need Need) (decimal.Decimal, error)
	// Account is the follower's before an order in a market, and covers all of the follow's positions.
	Account(follow *Follow, market string, need Need) (Account, error)
	// Leader is the leader's account before an entry in a market.
	Leader(quote, market string) (Account, error)
	// Fills are the follower's, as far as the venue lists them.
	Fills(follow *Follow, market string, from time.Time, need Need) ([]Fill, error)
}
