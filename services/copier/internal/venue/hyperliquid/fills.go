package hyperliquid

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	fullPage     = 2000
	maxHashBytes = 128
	// maxMillis is the year 9999, past which a time has no RFC 3339 form.
	maxMillis = 253_402_300_799_999
)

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
}

func (w *WireFill) fill() (rules.Fill, error) {
	fill := rules.Fill{Hash: w.Hash, TID: w.TID, Time: time.UnixMilli(w.Time).UTC(), Market: w.Coin, Side: rules.Buy,
		Price: w.Price, Size: w.Size, Fee: w.Fee, Profit: w.Profit}
	if err := rules.CheckMarketName(w.Coin); err != nil {
		return fill, fmt.Errorf("coin: %w", err)
	}
	switch {
	case w.Time <= 0 || w.Time > maxMillis:
		return fill, fmt.Errorf("time must be in milliseconds since 1970, not %d", w.Time)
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
	rows     []WireFill
	fills    []rules.Fill
	seen     map[rules.Key]bool
	gap      string
}

func (v *Venue) pager(user string, priority venue.Priority) *pager {
	return &pager{venue: v, user: user, priority: priority, seen: map[rules.Key]bool{}}
}

// read goes on from each page's last time, since even a short page may be cut, until a page brings
// no later time or enough reports true.
func (p *pager) read(ctx context.Context, from int64, enough func() bool) error {
	for {
		var rows []WireFill
		if err := p.venue.info(ctx, query{"type": "userFillsByTime", "user": p.user, "startTime": from}, heavyWeight, p.priority, &rows); err != nil {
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
	if err := p.venue.info(ctx, query{"type": "userTwapSliceFillsByTime", "user": p.user, "startTime": from}, heavyWeight, p.priority, &reply); err != nil {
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
	defer func() { rules.SortFills(p.fills) }()
	for i := range rows {
		fill, err := rows[i].fill()
		if err != nil {
			return fmt.Errorf("a fill in the venue's reply: %w", err)
		}
		if key := fill.Key(); !p.seen[key] {
			p.seen[key], p.fills, p.rows = true, append(p.fills, fill), append(p.rows, rows[i])
		}
	}
	return nil
}
