package rules

import "github.com/indenture/indenture/internal/platform/decimal"

// Level is all that is offered at one price.
type Level struct {
	Price decimal.Decimal `json:"price"`
	Size  decimal.Decimal `json:"size"`
}

// Book is what a market offers: resting orders, or a pool. Taking from a copy leaves the original whole.
type Book struct {
	bids, asks depth
	pool       *pool
}

// depth is one side's resting orders, best first.
type depth struct {
	levels []Level
	used   decimal.Decimal // of the first level
}

// NewBook returns a book of resting orders from which nothing has been taken.
func NewBook(bids, asks []Level) *Book {
	return &Book{bids: depth{levels: bids}, asks: depth{levels: asks}}
}

// NewPool returns the book of a constant-product pool, which keeps feeRate of what is paid in.
func NewPool(base, quote, feeRate decimal.Decimal) *Book {
	if base.Sign() <= 0 || quote.Sign() <= 0 {
		return &Book{}
	}
	return &Book{pool: &pool{base, quote, one.Sub(feeRate)}}
}

func (b *Book) facing(side Side) *depth {
	if side == Buy {
		return &b.asks
	}
	return &b.bids
}

// Best returns the first price that an order would meet, or zero.
func (b *Book) Best(side Side) decimal.Decimal {
	if b.pool != nil {
		return b.pool.best(side)
	}
	if levels := b.facing(side).levels; len(levels) > 0 {
		return levels[0].Price
	}
	return decimal.Decimal{}
}

// Take walks the book for size, no further than limit, and returns how much it found and its
// value. If that is the whole size it is used up, so that the next follower sees what will be left.
// In a pool the limit bounds the average price.
func (b *Book) Take(side Side, size, limit decimal.Decimal) (found, value decimal.Decimal) {
	if b.pool != nil {
		found = decimal.Min(size, b.pool.within(side, limit))
		value = b.pool.value(side, found)
		if found.Equal(size) {
			b.pool = &pool{b.pool.base.Sub(side.Signed(found)), b.pool.quote.Add(side.Signed(value)), b.pool.kept}
		}
		return found, value
	}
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

// offers returns how much of size there is within limit, and takes nothing.
func (b *Book) offers(side Side, size, limit decimal.Decimal) decimal.Decimal {
	probe := *b
	found, _ := probe.Take(side, size, limit)
	return found
}

// reach returns the limit that an order needs to be filled, or the last price if the book is too thin.
// In a pool the size must be on offer.
func (b *Book) reach(side Side, size decimal.Decimal) (price decimal.Decimal) {
	if b.pool != nil {
		return priceOf(b.pool.value(side, size), size)
	}
	facing := b.facing(side)
	found := facing.used.Neg()
	for i := 0; i < len(facing.levels) && found.Less(size); i++ {
		price, found = facing.levels[i].Price, found.Add(facing.levels[i].Size)
	}
	return price
}

// maxDustBps bounds how far behind the best price the market's price is looked for.
var maxDustBps = decimal.Int(500)

// price returns the market's price for an order, or zero: the best at which more than half of it
// trades. So dust in front of the book does not count.
func (b *Book) price(side Side, size decimal.Decimal) decimal.Decimal {
	price, facing := b.Best(side), b.facing(side)
	bound, found := worse(side, price, maxDustBps), facing.used.Neg()
	for _, level := range facing.levels {
		if size.Less(found.Add(found)) || side.Signed(level.Price.Sub(bound)).Sign() > 0 {
			break
		}
		price, found = level.Price, found.Add(level.Size)
	}
	return price
}

// pool never changes, so that copies of a book can share it.
type pool struct {
	base, quote decimal.Decimal
	// kept is the share of a payment that is left after the fee.
	kept decimal.Decimal
}

func (p *pool) best(side Side) decimal.Decimal {
	if side == Buy {
		return priceOf(p.quote, p.base.Mul(p.kept))
	}
	return priceOf(p.quote.Mul(p.kept), p.base)
}

// value returns what size costs, or fetches.
func (p *pool) value(side Side, size decimal.Decimal) decimal.Decimal {
	if side == Buy {
		return p.quote.Mul(size).Div(p.base.Sub(size).Mul(p.kept))
	}
	paid := size.Mul(p.kept)
	return p.quote.Mul(paid).Div(p.base.Add(paid))
}

// within returns the largest size whose average price is no worse than limit.
func (p *pool) within(side Side, limit decimal.Decimal) (size decimal.Decimal) {
	switch {
	case limit.Sign() <= 0:
		return size
	case side == Buy:
		size = p.base.Mul(p.kept).Mul(limit).Sub(p.quote).Div(p.kept.Mul(limit))
	default:
		size = p.quote.Mul(p.kept).Sub(p.base.Mul(limit)).Div(p.kept.Mul(limit))
	}
	return positive(size)
}
