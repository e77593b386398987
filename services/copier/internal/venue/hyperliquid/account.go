package hyperliquid

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// Accounts implements venue.Venue.
func (v *Venue) Accounts(ctx context.Context, asked venue.AccountQuery) (accounts []rules.Account, err error) {
	accounts = make([]rules.Account, len(asked.Names))
	for i, user := range asked.Names {
		accounts[i], err = v.account(ctx, user, &asked)
		if err != nil {
			return nil, err
		}
	}
	return accounts, nil
}

// account tells an exit the holdings alone, which is all that it needs.
func (v *Venue) account(
	ctx context.Context, user string, asked *venue.AccountQuery,
) (account rules.Account, err error) {
	exit, dexes := asked.Priority == venue.Exit, dexesOf(asked.Markets)
	if !exit {
		dexes = v.dexesInUse(user, asked.Markets)
	}
	// Followers that each began their reads and could not finish them would use up all that the budget gains.
	if !v.budget.affords(leastWeight(asked, len(dexes)), asked.Priority) {
		return account, errBudgetSpent
	}
	s, err := v.snapshot(ctx, user, dexes, asked.Priority)
	if err == nil {
		err = v.checkFresh(user, s)
	}
	if err == nil && !exit {
		account, err = v.equity(ctx, user, s, asked.Priority)
	}
	account.Holdings = s.holdings()
	if err != nil || asked.Trading == "" {
		return account, err
	}
	if !exit {
		account.NoAllowance, err = v.checkAllowance(ctx, user, asked.Priority)
		if err != nil || account.NoAllowance != "" {
			return account, err
		}
	}
	holding := account.Holdings[asked.Trading]
	orders, err := v.restingOrders(ctx, user, asked.Trading, asked.Priority)
	if err != nil {
		return account, err
	}
	holding.Bid, holding.Ask = bestPrices(orders, asked.Trading)
	account.Holdings[asked.Trading] = holding
	v.profiles.update(user, func(p *profile) {
		p.lastLook = look{market: asked.Trading, size: holding.Size}
	})
	return account, nil
}

// leastWeight is that of the reads which are made every time.
func leastWeight(asked *venue.AccountQuery, dexes int) int {
	weight := dexes * lightWeight
	if asked.Priority != venue.Exit {
		weight += lightWeight
	}
	if asked.Trading != "" {
		weight += heavyWeight
	}
	return weight
}

// checkFresh refuses a state from before the last order, as one of the venue's servers gives when it lags.
// Its position would be taken for sold.
func (v *Venue) checkFresh(user string, s snapshot) (err error) {
	v.profiles.update(user, func(p *profile) {
		last := &p.lastLook
		switch state := s[dexOf(last.market)]; {
		case state == nil || v.options.Now().Sub(last.filledAt) >= maxServerLag:
		case state.holdings()[last.market].Size.Equal(last.size):
			err = errors.New("the venue's account state does not yet show the last order")
		default:
			last.filledAt = time.Time{}
		}
	})
	return err
}
