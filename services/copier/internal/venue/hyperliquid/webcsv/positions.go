package webcsv

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// effect is what a row's dir says that it did to the position.
type effect int

const (
	opens effect = iota
	closes
	flips
	// swaps is a spot trade, whose balance the copier has no use for.
	swaps
)

type direction struct {
	effect effect
	// side is empty where the venue closed a position, and the row does not say which way.
	side rules.Side
}

var directions = map[string]direction{
	"open long": {opens, rules.Buy}, "open short": {opens, rules.Sell},
	"close long": {closes, rules.Sell}, "close short": {closes, rules.Buy},
	"long > short": {flips, rules.Sell}, "short > long": {flips, rules.Buy},
	"liquidated cross long": {closes, rules.Sell}, "liquidated cross short": {closes, rules.Buy},
	"liquidated isolated long": {closes, rules.Sell}, "liquidated isolated short": {closes, rules.Buy},
	"auto-deleveraging": {effect: closes}, "settlement": {effect: closes},
	"buy": {swaps, rules.Buy}, "sell": {swaps, rules.Sell}, "spot dust conversion": {swaps, rules.Sell},
}

// remarks are what surrounds the direction in "Market Order Liquidation: Close Long (Price Improved)".
var remarks = regexp.MustCompile(`^.*:|\(.*\)$`)

func (t *trade) readDirection(cell string) error {
	words := strings.Fields(strings.ReplaceAll(remarks.ReplaceAllString(strings.ToLower(cell), ""), ">", " > "))
	found, known := directions[strings.Join(words, " ")]
	switch spot := hyperliquid.IsSpot(t.Market); {
	case spot && found.side == "":
		found, t.Unusable = direction{swaps, rules.Sell}, "it is neither a purchase nor a sale"
	case !known:
		return fmt.Errorf("dir must be such as Open Long, Close Short, Long > Short or Buy, not %.60q", cell)
	case !spot && found.effect == swaps: // older exports name the token alone, as they do its perpetual
		t.Market += "/" + hyperliquid.Quote
	}
	t.effect, t.Side = found.effect, found.side
	return nil
}

// span is a range of positions. An open end is not in it.
type span struct {
	low, high         decimal.Decimal
	lowOpen, highOpen bool
}

var (
	unbounded   = decimal.New(1, 200)
	anyPosition = span{unbounded.Neg(), unbounded, true, true}
)

func (s span) intersect(other span) span {
	if order := other.low.Cmp(s.low); order > 0 || order == 0 && other.lowOpen {
		s.low, s.lowOpen = other.low, other.lowOpen
	}
	if order := other.high.Cmp(s.high); order < 0 || order == 0 && other.highOpen {
		s.high, s.highOpen = other.high, other.highOpen
	}
	return s
}

func (s span) empty() bool {
	return s.high.Less(s.low) || s.high.Equal(s.low) && (s.lowOpen || s.highOpen)
}

// before returns the positions from which the trade can have begun.
func (t *trade) before() span {
	var s span // for a sale
	switch t.effect {
	case opens:
		s = span{low: anyPosition.low, lowOpen: true}
	case closes:
		s = span{low: t.Size, high: anyPosition.high, highOpen: true}
	default:
		s = span{high: t.Size, lowOpen: true, highOpen: true}
	}
	if t.Side == rules.Buy {
		return span{s.high.Neg(), s.low.Neg(), s.highOpen, s.lowOpen}
	}
	return s
}

// run is a market's trades over which no row is missing.
type run struct {
	trades []*trade
	// first holds the positions before the run that agree with every trade, and change what they add.
	first  span
	change decimal.Decimal
}

// start returns the position before the run: none if that fits, and else one with which the leader is
// flat at some time, as a closed end is.
func (r *run) start() decimal.Decimal {
	switch s := r.first; {
	case !s.intersect(span{}).empty():
		return decimal.Decimal{}
	case !s.lowOpen && (s.highOpen || s.low.Sign() > 0):
		return s.low
	case !s.highOpen:
		return s.high
	default:
		return s.low.Add(s.high).Div(decimal.Int(2))
	}
}

// add reports false for a trade that cannot follow those of the run.
func (r *run) add(t *trade) bool {
	if t.Side == "" {
		switch r.start().Add(r.change).Sign() {
		case 1:
			t.Side = rules.Sell
		case -1:
			t.Side = rules.Buy
		default:
			t.Side, t.Unusable = rules.Sell, "the file does not show which position it closed"
			return true
		}
	}
	before := t.before()
	before.low, before.high = before.low.Sub(r.change), before.high.Sub(r.change)
	first := r.first.intersect(before)
	if first.empty() {
		return false
	}
	r.first, r.change, r.trades = first, r.change.Add(t.Side.Signed(t.Size)), append(r.trades, t)
	return true
}

func (r *run) setStarts() {
	position := r.start()
	for _, t := range r.trades {
		t.Start = position
		position = t.End()
	}
}

// findStarts gives each trade the position that preceded it, which the export leaves out. It returns
// a note for the markets where the rows do not tell the whole story.
func findStarts(trades []trade) (notes []string) {
	runs, older, broken := map[string]*run{}, map[string]bool{}, map[string]bool{}
	end := func(market string) {
		runs[market].setStarts()
		if !broken[market] && !runs[market].start().IsZero() {
			older[market] = true
		}
	}
	for i := range trades {
		t := &trades[i]
		if t.effect == swaps {
			continue
		}
		if runs[t.Market] == nil {
			runs[t.Market] = &run{first: anyPosition}
		}
		if !runs[t.Market].add(t) {
			end(t.Market)
			runs[t.Market], broken[t.Market] = &run{first: anyPosition}, true
			runs[t.Market].add(t)
		}
	}
	for market := range runs {
		end(market)
	}
	list := func(markets map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(markets)), ", ") }
	if len(older) > 0 {
		notes = append(notes, "the leader had positions before the first row, whose sizes are inferred, in "+
			list(older))
	}
	if len(broken) > 0 {
		notes = append(notes, "rows are missing or out of order in "+list(broken))
	}
	return notes
}
