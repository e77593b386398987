// Package webcsv reads the trade history that Hyperliquid's web app exports, also after a spreadsheet
// has saved it again.
package webcsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// Header is the first line of an export.
const Header = "time,coin,dir,px,sz,ntl,fee,closedPnl"

// ErrNoHeader means that the content is not such an export at all.
var ErrNoHeader = errors.New("no line is the header " + Header)

// History is what an export holds.
type History struct {
	// Fills are oldest first.
	Fills []rules.Fill
	// Notes say what had to be assumed.
	Notes []string
}

// trade is a row whose cells have been read.
type trade struct {
	rules.Fill
	effect effect
}

// Parse reads one export, or several that were joined, each under its own header. Equal rows of one
// export are different fills. A row that two exports share is one fill.
func Parse(content []byte, order DateOrder) (*History, error) {
	rows, err := readRows(content)
	if err != nil {
		return nil, err
	}
	times, note, err := readTimes(rows, order)
	if err != nil {
		return nil, err
	}
	history, numbers := &History{}, findNumberFormat(rows)
	if note != "" {
		history.Notes = append(history.Notes, note)
	}
	coins := make([]*string, len(rows))
	for i := range rows {
		coins[i] = &rows[i].cells[coinColumn]
		*coins[i] = marketName(*coins[i])
	}
	hyperliquid.UnifyCoins(coins)
	var exports [][]trade
	for i := range rows {
		t, err := readTrade(&rows[i], numbers)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", rows[i].line, err)
		}
		t.Time = times[i]
		if i == 0 || rows[i].export != rows[i-1].export {
			exports = append(exports, nil)
		}
		exports[len(exports)-1] = append(exports[len(exports)-1], t)
	}
	trades := merge(exports)
	putFeesBack(trades)
	history.Notes = append(history.Notes, findStarts(trades)...)
	for i := range trades {
		history.Fills = append(history.Fills, trades[i].Fill)
	}
	return history, nil
}

// notionalTolerance allows for an ntl that was rounded, and catches a px or sz that was cut or misread.
var notionalTolerance, cent = decimal.Must("0.01"), decimal.Must("0.01")

func readTrade(r *row, numbers numberFormat) (t trade, err error) {
	var notional decimal.Decimal
	for i, into := range []*decimal.Decimal{&t.Price, &t.Size, &notional, &t.Fee, &t.Profit} {
		*into, err = numbers.parse(r.cells[priceColumn+i])
		if err != nil {
			return t, fmt.Errorf("%s: %w", columnNames[priceColumn+i], err)
		}
	}
	if t.Price.Sign() <= 0 && r.cells[priceColumn] != "0" || t.Size.Sign() <= 0 {
		return t, fmt.Errorf("px and sz must be above 0, not %.40q and %.40q", r.cells[priceColumn],
			r.cells[sizeColumn])
	}
	if t.Price.IsZero() { // as when an outcome market settles
		t.Unusable = "it has no price"
	}
	value := t.Price.Mul(t.Size)
	if !notional.IsZero() && value.Mul(notionalTolerance).Add(cent).Less(value.Sub(notional).Abs()) {
		return t, fmt.Errorf("px × sz is %s, but ntl is %s; was a column rounded or moved?", value, notional)
	}
	t.Market = r.cells[coinColumn]
	if err := rules.CheckMarketName(t.Market); err != nil {
		return t, fmt.Errorf("coin: %w", err)
	}
	return t, t.readDirection(r.cells[directionColumn])
}

var builderCoin = regexp.MustCompile(`^(\S+)\s*\(\s*(\w+)\s*\)$`)

// marketName turns SPCX (xyz) into the API's xyz:SPCX.
func marketName(coin string) string {
	if match := builderCoin.FindStringSubmatch(coin); match != nil {
		return strings.ToLower(match[2]) + ":" + match[1]
	}
	return strings.TrimPrefix(coin, "'") // a spreadsheet's guard before @107
}

// merge puts the trades of all exports in the order of time, and gives each a key of its own.
func merge(exports [][]trade) (trades []trade) {
	seen := map[rules.Key]bool{}
	for _, export := range exports {
		// Times are whole seconds, so only the order of the rows tells which fill of a second came first.
		if export[0].Time.After(export[len(export)-1].Time) {
			slices.Reverse(export)
		}
		equalRows := map[rules.Key]int{}
		for _, t := range export {
			t.Part = fmt.Sprint(t.effect, t.Price, t.Size)
			equal := t.Key()
			equalRows[equal]++
			t.Part += fmt.Sprint(" ", equalRows[equal])
			if key := t.Key(); !seen[key] {
				seen[key] = true
				trades = append(trades, t)
			}
		}
	}
	slices.SortStableFunc(trades, func(a, b trade) int { return a.Time.Compare(b.Time) })
	return trades
}

// putFeesBack gives profits before fees, as the API does. The web app's closedPnl is after fees, so
// that a fill which opens a position shows a loss. Where such fills show none, the file is in the API's form.
func putFeesBack(trades []trade) {
	opening := slices.IndexFunc(trades, func(t trade) bool { return t.effect == opens && !t.Fee.IsZero() })
	if opening >= 0 && trades[opening].Profit.IsZero() {
		return
	}
	for i := range trades {
		if t := &trades[i]; t.effect == opens || t.effect == swaps {
			t.Profit = decimal.Decimal{}
		} else {
			t.Profit = t.Profit.Add(t.Fee)
		}
	}
}
