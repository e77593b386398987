package rules

import "github.com/indenture/indenture/internal/decimal"

var (
	one        = decimal.Int(1)
	basisPoint = decimal.New(1, -4)
)

// Market is what a venue demands of an order.
type Market struct {
	// Untradable, if set, says why the copier cannot trade here, and nothing else is set.
	Untradable string
	Quote      string
	Lot, Tick  decimal.Decimal
	// Figures, if set, bounds the significant figures of a price that is not whole.
	Figures int
	// MinValue is the least size × price, except of an order that closes a position.
	MinValue decimal.Decimal
	// FeeRate is what a paper order pays.
	FeeRate decimal.Decimal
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

// Level is all that is offered at one price.
type Level struct {
	Price decimal.Decimal `json:"price"`
	Size  decimal.Decimal `json:"size"`
}

// Book is a market's resting orders, best first. Taking from a copy leaves the original whole.
type Book struct{ bids, asks depth }

type depth struct {
	levels []Level
	used   decimal.Decimal // of the first level
}

// NewBook returns a book from which nothing has been taken.
func NewBook(bids, asks []Level) *Book { return &Book{depth{levels: bids}, depth{levels: asks}} }

func (b *Book) facing(side Side) *depth {
	if side == Buy {
		return &b.asks
	}
	return &b.bids
}

// Best returns the first price that an order would meet, or zero.
func (b *Book) Best(side Side) decimal.Decimal {
	if levels := b.facing(side).levels; len(levels) > 0 {
		return levels[0].Price
	}
	return decimal.Decimal{}
}

// Take walks the book for size, no further than limit, and returns how much it found and its
// value. If that is the whole size it is used up, so that the next follower sees what will be left.
func (b *Book) Take(side Side, size, limit decimal.Decimal) (found, value decimal.Decimal) {
	left := *b.facing(side)
	for found.Less(size) && len(left.levels) > 0 {
		level := left.levels[0]
		if side.Signed(level.Price.Sub(limit)).Sign() > 0 {
			break
		}
		part := decimal.Min(size.Sub(found), level.Size.Sub(left.used))
		found, value, left.used = found.Add(part), value.Add(part.Mul(level.Price)), left.used.Add(part)
		if left.used.Equal(level.Size) {
			left = depth{levels: left.levels[1:]}
		}
	}
	if found.Equal(size) {
		*b.facing(side) = left
	}
	return found, value
}

// Account is a follower's standing at its venue.
type Account struct {
	Equity decimal.Decimal
	// Position is what it could close in the market that was asked about, signed.
	Position decimal.Decimal
	// Unreadable, if set, says why the equity is not known. The position still is.
	Unreadable string
}

// Facts are what the rules need to know of a venue, read at the moment of deciding. They are asked
// for only when a fill gets that far. Exit is set when the answer serves to reduce a position.
type Facts interface {
	Market(name string, exit bool) (Market, error)
	Book(market string, exit bool) (*Book, error)
	Account(follow *Follow, market string, exit bool) (Account, error)
}
