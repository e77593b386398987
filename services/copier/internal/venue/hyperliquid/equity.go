package hyperliquid

import (
	"context"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const modeMaxAge = 15 * time.Minute

// modeJump is the change of funds, as a share of the equity, at which the mode is read again.
var modeJump = decimal.Must("0.02")

// mode says where an account keeps its margin.
type mode string

// separate modes keep funds on each dex, and pooled ones keep all in the spot balance.
func (m mode) separate() bool { return m == "default" || m == "disabled" || m == "dexAbstraction" }
func (m mode) pooled() bool   { return m == "unifiedAccount" || m == "portfolioMargin" }

// funds are the two places where an account's equity can be.
type funds struct {
	// perps counts the other dollar tokens of builders' dexes as USDC.
	perps, spot decimal.Decimal
	otherTokens bool
}

type knownMode struct {
	mode mode
	at   time.Time
	// funds are those that the account had then.
	funds funds
}

// holds reports whether the mode can still be trusted. Reading it weighs ten times as much as the
// funds, but a change of mode moves them, and so shows as a jump.
func (k *knownMode) holds(present funds, now time.Time) bool {
	equity, moved := k.funds.spot, present.spot.Sub(k.funds.spot).Abs()
	if !k.mode.pooled() {
		equity, moved = k.funds.perps, moved.Add(present.perps.Sub(k.funds.perps).Abs())
	}
	return now.Sub(k.at) < modeMaxAge && !equity.Abs().Mul(modeJump).Less(moved)
}

func (v *Venue) funds(ctx context.Context, user string, s snapshot, priority venue.Priority) (f funds, err error) {
	for _, state := range s {
		f.perps = f.perps.Add(state.Margin.Value)
	}
	var spot struct {
		Balances []struct {
			Coin  string          `json:"coin"`
			Total decimal.Decimal `json:"total"`
		} `json:"balances"`
	}
	err = v.info(ctx, query{"type": "spotClearinghouseState", "user": user}, lightWeight, priority, &spot)
	for _, balance := range spot.Balances {
		if balance.Coin == Quote {
			f.spot = balance.Total
		} else if !balance.Total.IsZero() {
			f.otherTokens = true
		}
	}
	return f, err
}

func (v *Venue) mode(ctx context.Context, user string, present funds, priority venue.Priority) (mode, error) {
	if known := v.profiles.get(user).mode; known.holds(present, v.options.Now()) {
		return known.mode, nil
	}
	fresh := knownMode{at: v.options.Now(), funds: present}
	request := query{"type": "userAbstraction", "user": user}
	if err := v.info(ctx, request, heavyWeight, priority, &fresh.mode); err != nil {
		return "", err
	}
	v.profiles.update(user, func(p *profile) { p.mode = fresh })
	return fresh.mode, nil
}

// equity finds the funds behind a snapshot, which lie where the account's mode keeps them.
func (v *Venue) equity(ctx context.Context, user string, s snapshot, priority venue.Priority) (rules.Account, error) {
	present, err := v.funds(ctx, user, s, priority)
	if err != nil {
		return rules.Account{}, err
	}
	switch mode, err := v.mode(ctx, user, present, priority); {
	case err != nil:
		return rules.Account{}, err
	case mode.separate():
		return rules.Account{Equity: present.perps}, nil
	case !mode.pooled():
		why := fmt.Sprintf("%s is in the account mode %.40q, whose equity is not understood", user, mode)
		return rules.Account{Unreadable: why}, nil
	case mode == "portfolioMargin" && present.otherTokens:
		// Too low an equity for a leader would make every copy too large.
		return rules.Account{Unreadable: user + " uses portfolio margin with collateral other than " + Quote}, nil
	default:
		return rules.Account{Equity: present.spot}, nil
	}
}
