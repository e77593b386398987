package hyperliquid

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	fullPage     = 2000
	maxHashBytes = 128
	// maxMillis is the year 9999, past which a time has no RFC 3339 form.
	maxMillis = 253_402_300_799_999
	// From MinSeconds to maxSeconds, a time is of this century in seconds, and before 1974 in milliseconds.
	MinSeconds = 1_000_000_000
	maxSeconds = 100 * MinSeconds
)

// TimeOf reads one of the venue's times.
func TimeOf(millis int64) (time.Time, error) {
	switch {
	case millis >= MinSeconds && millis < maxSeconds:
		return time.Time{}, fmt.Errorf("time %d is in seconds, and must be in milliseconds: multiply it by 1000",
			millis)
	case millis <= 0 || millis > maxMillis:
		return time.Time{}, fmt.Errorf("time must be in milliseconds since 1970, not %d", millis)
	}
	return time.UnixMilli(millis).UTC(), nil
}

// WireFill is one row of a fills reply.
type WireFill struct {
	Coin   string           `json:"coin"`
	Price  decimal.Decimal  `json:"px"`
	Size   decimal.Decimal  `json:"sz"`
	Side   string           `json:"side"`
	Time   int64            `json:"time"`
	Start  *decimal.Decimal `json:"startPosition"`
	Hash   string           `json:"hash"`
	OID    uint64           `json:"oid"`
	TID    *uint64          `json:"tid,omitzero"`
	Fee    decimal.Decimal  `json:"fee"`
	Profit decimal.Decimal  `json:"closedPnl"`
	// Crossed is false if the account's order was the resting one.
	Crossed     bool         `json:"crossed"`
	Direction   string       `json:"dir,omitzero"`
	ClientID    string       `json:"cloid,omitzero"`
	Liquidation *Liquidation `json:"liquidation,omitzero"`
}

// Liquidation is on the fills of both sides of one.
type Liquidation struct {
	User string `json:"liquidatedUser"`
}

// Settlement is the direction of the fill that closes a position in a delisted market.
const Settlement = "Settlement"

// forced reports whether the venue closed the user's position.
func (w *WireFill) forced(user string) bool {
	if w.Liquidation != nil {
		return w.Liquidation.User == "" || strings.EqualFold(w.Liquidation.User, user)
	}
	return w.Direction == Settlement || w.Direction == "Auto-Deleveraging" ||
		strings.HasPrefix(w.Direction, "Liquidated")
}

func (w *WireFill) fill() (rules.Fill, error) {
	at, timeErr := TimeOf(w.Time)
	fill := rules.Fill{Hash: w.Hash, TID: w.TID, Time: at, Market: w.Coin, Side: rules.Buy,
		Price: w.Price, Size: w.Size, Fee: w.Fee, Profit: w.Profit, Copy: rules.IsCopy(w.ClientID)}
	if w.OID != 0 {
		fill.Order = strconv.FormatUint(w.OID, 10)
	}
	if err := rules.CheckMarketName(w.Coin); err != nil {
		return fill, fmt.Errorf("coin: %w", err)
	}
	switch {
	case timeErr != nil:
		return fill, timeErr
	case len(w.Hash) > maxHashBytes:
		return fill, fmt.Errorf("a hash has at most %d bytes", maxHashBytes)
	case w.Side == "A":
		fill.Side = rules.Sell
	case w.Side != "B":
		return fill, fmt.Errorf("side must be A or B, not %.20q", w.Side)
	}
	switch {
	case w.Start == nil:
		fill.Unusable = "it does not say what position the leader had"
	case w.Price.Sign() <= 0 || w.Size.Sign() <= 0:
		fill.Unusable = "it has no price or no size"
	default:
		fill.Start = *w.Start
	}
	// Without a trade id, an order's fills within one millisecond differ only in their amounts.
	if w.TID != nil && *w.TID != 0 {
		fill.Part = fmt.Sprint(w.OID, " ", *w.TID)
	} else {
		fill.Part = fmt.Sprintf("%d %s %s %s", w.OID, fill.Start, w.Price, w.Size)
	}
	return fill, nil
}

// pager reads an account's fills from a time on, page by page.
type pager struct {
	venue    *Venue
	user     string
	priority venue.Priority
	fills    []rules.Fill
	// rows holds what each of the fills was made from.
	rows map[rules.Key]*WireFill
	gap  string
}

func (v *Venue) pager(user string, priority venue.Priority) *pager {
	return &pager{venue: v, user: user, priority: priority, rows: map[rules.Key]*WireFill{}}
}

// read goes on from each page's last time, since even a short page may be cut, until a page brings
// no later time or enough reports true.
func (p *pager) read(ctx context.Context, from int64, enough func() bool) error {
	for {
		var rows []WireFill
		if err := p.venue.info(ctx, query{"type": "userFillsByTime", "user": p.user, "startTime": from}, heavyWeight,
			p.priority, &rows); err != nil {
			return err
		}
		if err := p.add(rows); err != nil || len(rows) == 0 {
			return err
		}
		switch last := slices.MaxFunc(rows, func(a, b WireFill) int { return int(a.Time - b.Time) }).Time; {
		case len(rows) < fullPage && (last <= from || enough()):
			return nil
		case last <= from:
			p.gap = fmt.Sprintf("more than %d fills share the time %d", fullPage, from)
			from++
		default:
			from = last
		}
	}
}

// readSlices adds the fills of TWAP orders, which the venue may list apart.
func (p *pager) readSlices(ctx context.Context, from int64) error {
	var reply []struct {
		Fill WireFill `json:"fill"`
	}
	if err := p.venue.info(ctx, query{"type": "userTwapSliceFillsByTime", "user": p.user, "startTime": from},
		heavyWeight, p.priority, &reply); err != nil {
		return err
	}
	rows := make([]WireFill, len(reply))
	for i := range reply {
		rows[i] = reply[i].Fill
	}
	return p.add(rows)
}

func (p *pager) add(rows []WireFill) error {
	p.venue.budget.charge(len(rows) / rowsPerWeight)
	// A read that is given up halfway has to begin again, so its later pages go before other reads' first.
	p.priority = max(p.priority, venue.Entry)
	defer func() { rules.SortFills(p.fills) }()
	for i := range rows {
		fill, err := rows[i].fill()
		if err != nil {
			return fmt.Errorf("a fill in the venue's reply: %w", err)
		}
		fill.Liquidation = rows[i].forced(p.user)
		if rows[i].Direction == Settlement {
			p.venue.catalog.expire(dexOf(fill.Market), fill.Time)
		}
		if key := fill.Key(); p.rows[key] == nil {
			p.rows[key], p.fills = &rows[i], append(p.fills, fill)
		}
	}
	return nil
}

// Fills implements venue.Historian.
func (v *Venue) Fills(
	ctx context.Context, account, market string, from time.Time, priority venue.Priority,
) ([]rules.Fill, error) {
	pages, start := v.pager(account, priority), max(0, from.UnixMilli())
	if err := pages.read(ctx, start, func() bool { return false }); err != nil {
		return nil, err
	}
	if err := pages.readSlices(ctx, start); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pages.fills, func(fill rules.Fill) bool { return fill.Market != market }), nil
}
