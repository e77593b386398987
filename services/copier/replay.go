package copier

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid/webcsv"
)

// Record is one line of a journal, and Progress what a journal comes to.
type (
	Record   = rules.Record
	Progress = rules.Progress
)

// Replay is a leader's saved fills on Hyperliquid, and the follow to try on them.
type Replay struct {
	// Fills is a reply to userFills or userFillsByTime, or the web app's CSV. Meta, which may be empty,
	// is a reply to meta or allPerpMetas.
	Fills, Meta []byte
	// Dates is month-first or day-first, for a CSV that does not show which.
	Dates string
	// Note, if set, is told what had to be assumed about the fills.
	Note                         func(note string)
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
	fills, err := r.readFills()
	if err != nil {
		return nil, err
	}
	assets, err := hyperliquid.SavedAssets(r.Meta, fills)
	if err != nil {
		return nil, err
	}
	markets := func(coin string) rules.Market { return hyperliquid.MarketOf(coin, assets) }
	rehearsal := rules.NewRehearsal(settings, hyperliquid.Quote, r.FollowerEquity, markets)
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

func (r *Replay) readFills() ([]rules.Fill, error) {
	const jsonForm = "a reply to userFills or userFillsByTime, a JSON array"
	if start := bytes.TrimSpace(r.Fills); len(start) > 0 && (start[0] == '[' || start[0] == '{') {
		fills, err := hyperliquid.ParseFills(r.Fills)
		if err != nil {
			return nil, fmt.Errorf("the fills must be %s: %w", jsonForm, err)
		}
		return fills, nil
	}
	history, err := webcsv.Parse(r.Fills, webcsv.DateOrder(r.Dates))
	switch {
	case errors.Is(err, webcsv.ErrNoHeader):
		return nil, fmt.Errorf("the fills must be %s, or the web app's CSV, with the header %s", jsonForm,
			webcsv.Header)
	case err != nil:
		return nil, fmt.Errorf("the CSV cannot be read: %w", err)
	}
	for _, note := range history.Notes {
		if r.Note != nil {
			r.Note(note)
		}
	}
	return history.Fills, nil
}
