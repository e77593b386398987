package rules

import (
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// endless is deeper than any order.
var endless = decimal.New(1, 60)

// Rehearsal follows a leader on paper with no venue: each order fills at once, at the leader's price.
type Rehearsal struct {
	Follow Follow

	window  *Window
	equity  decimal.Decimal
	markets func(name string) Market
	// fill is the one being taken.
	fill Fill
}

// NewRehearsal returns one whose follower's equity never changes.
func NewRehearsal(
	settings Settings, quote string, equity decimal.Decimal, markets func(name string) Market,
) *Rehearsal {
	return &Rehearsal{
		Follow: Follow{Quote: quote, Mode: Paper, State: Active, Settings: settings},
		window: NewWindow(time.Hour, time.Time{}, time.Time{}), equity: equity, markets: markets,
	}
}

// Take returns the record of a fill, or none for a repeat. Fills must come in the order of time.
func (r *Rehearsal) Take(fill Fill) []Record {
	if r.window.Admit(&fill) != Fresh {
		return nil
	}
	fill.Seq = r.Follow.Seq + 1
	r.fill = fill
	return r.Follow.Advance(Input{Fills: []Fill{fill}, Review: true, Now: fill.Time, Facts: r}).Records
}

// Market implements Facts. The leader's price has traded, so no rule of prices can be against it.
func (r *Rehearsal) Market(name string, _ Need) (Market, error) {
	market := r.markets(name)
	market.Figures, market.Tick = 0, decimal.New(1, -decimal.Places)
	return market, nil
}

// Book implements Facts.
func (r *Rehearsal) Book(market string, _ Need) (*Book, error) {
	if market != r.fill.Market {
		return &Book{}, nil
	}
	levels := []Level{{r.fill.Price, endless}}
	return NewBook(levels, levels), nil
}

// Price implements Facts.
func (r *Rehearsal) Price(market string, _ Need) (price decimal.Decimal, err error) {
	if market == r.fill.Market {
		price = r.fill.Price
	}
	return price, nil
}

// Account implements Facts.
func (r *Rehearsal) Account(*Follow, string, Need) (Account, error) {
	return Account{Equity: r.equity}, nil
}

// Leader implements Facts.
func (r *Rehearsal) Leader(string, string) (Account, error) {
	return Account{Equity: r.fill.Equity}, nil
}

// Fills implements Facts. On paper nothing is sold by hand.
func (r *Rehearsal) Fills(*Follow, string, time.Time, Need) ([]Fill, error) { return nil, nil }
