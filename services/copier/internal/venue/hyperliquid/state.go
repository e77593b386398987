package hyperliquid

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// state is an account's perpetuals on one dex at one moment.
type state struct {
	Time   int64 `json:"time"`
	Margin *struct {
		Value decimal.Decimal `json:"accountValue"`
		// Cash changes with every trade, even one that another undoes.
		Cash decimal.Decimal `json:"totalRawUsd"`
	} `json:"marginSummary"`
	Positions []struct {
		Position struct {
			Coin    string          `json:"coin"`
			Size    decimal.Decimal `json:"szi"`
			Entry   decimal.Decimal `json:"entryPx"`
			Funding struct {
				Paid decimal.Decimal `json:"sinceOpen"`
			} `json:"cumFunding"`
		} `json:"position"`
	} `json:"assetPositions"`
}

func (s *state) holdings() map[string]rules.Holding {
	holdings := map[string]rules.Holding{}
	for _, held := range s.Positions {
		if p := &held.Position; !p.Size.IsZero() { // a closed position can stay in the list
			holdings[p.Coin] = rules.Holding{Size: p.Size, Entry: p.Entry, Funding: p.Funding.Paid}
		}
	}
	return holdings
}

func (s *state) empty() bool { return len(s.holdings()) == 0 && s.Margin.Value.IsZero() }

func (v *Venue) state(ctx context.Context, user, dex string, priority venue.Priority) (*state, error) {
	var s state
	request := on(dex, query{"type": "clearinghouseState", "user": user})
	if err := v.info(ctx, request, lightWeight, priority, &s); err != nil {
		return nil, err
	}
	if s.Margin == nil || s.Time <= 0 {
		return nil, errors.New("the venue's account state has no margin summary or no time")
	}
	if !s.empty() {
		v.profiles.update(user, func(p *profile) { p.use(dex, v.options.Now()) })
	}
	return &s, nil
}

// snapshot is an account's state on some dexes, by name. The venue has no request for all of them.
type snapshot map[string]*state

func (s snapshot) holdings() map[string]rules.Holding {
	holdings := map[string]rules.Holding{}
	for _, state := range s {
		maps.Copy(holdings, state.holdings())
	}
	return holdings
}

func (v *Venue) snapshot(ctx context.Context, user string, dexes []string, priority venue.Priority) (snapshot, error) {
	s := snapshot{}
	for _, dex := range dexes {
		state, err := v.state(ctx, user, dex, priority)
		if err != nil {
			return nil, err
		}
		s[dex] = state
	}
	return s, nil
}

// dexesInUse names the venue's own dex, those that an account has lately used, and those of some markets.
func (v *Venue) dexesInUse(user string, markets []string) []string {
	dexes := append(dexesOf(markets), "")
	v.profiles.update(user, func(p *profile) { dexes = append(dexes, p.dexes(v.options.Now())...) })
	slices.Sort(dexes)
	return slices.Compact(dexes)
}
