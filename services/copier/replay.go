package copier

import (
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// Record is one line of a journal, and Progress what a journal comes to.
type (
	Record   = rules.Record
	Progress = rules.Progress
)

// Replay is a saved reply of Hyperliquid's, and the follow to try on it.
type Replay struct {
	// Fills is a reply to userFills or userFillsByTime, and Meta, which may be empty, one to meta.
	Fills, Meta                  []byte
	LeaderEquity, FollowerEquity decimal.Decimal
	// Settings are those of the API that differ from the defaults.
	Settings map[string]jsonx.Raw
}

// Run hands over one record for each distinct fill, oldest first. It checks all input before the first.
func (r *Replay) Run(each func(*Record) error) (*Progress, error) {
	if r.LeaderEquity.Sign() <= 0 || r.FollowerEquity.Sign() <= 0 {
		return nil, errors.New("both equities must be above 0")
	}
	settings, err := rules.DefaultSettings().With(r.Settings)
	if err != nil {
		return nil, err
	}
	fills, err := hyperliquid.ParseFills(r.Fills)
	if err != nil {
		return nil, fmt.Errorf("the fills must be a reply to userFills or userFillsByTime, a JSON array: %w", err)
	}
	meta := hyperliquid.GuessMeta(fills)
	if len(r.Meta) > 0 {
		if meta = new(hyperliquid.Meta); jsonx.Unmarshal(r.Meta, meta) != nil || len(meta.Universe) == 0 {
			return nil, errors.New(`the markets must be a reply to meta: {"universe": [...]}`)
		}
	}
	assets := meta.Assets()
	rehearsal := rules.NewRehearsal(settings, hyperliquid.Quote, r.FollowerEquity, func(coin string) rules.Market { return hyperliquid.MarketOf(coin, assets) })
	for _, fill := range fills {
		fill.Equity = r.LeaderEquity
		for _, record := range rehearsal.Take(fill) {
			if err := each(&record); err != nil {
				return nil, err
			}
		}
	}
	return &rehearsal.Follow.Progress, nil
}
