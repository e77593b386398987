package evm

import (
	"context"
	"math/big"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// Accounts implements venue.Venue. Equity and holdings are the newest final block's, so that nothing
// is booked that a reorganisation could undo. What can be spent is the newest block's.
func (v *Venue) Accounts(ctx context.Context, query venue.AccountQuery) ([]rules.Account, error) {
	chain, err := v.connect(ctx, query.Priority)
	if err != nil {
		return nil, err
	}
	head, final, err := v.finality.blocks(ctx, chain.Client)
	if err != nil {
		return nil, err
	}
	accounts := make([]rules.Account, len(query.Names))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, name := range query.Names {
		wallet, err := eth.ParseAddress(name)
		if err != nil {
			accounts[i].Unreadable = err.Error()
			continue
		}
		group.Go(func() (err error) {
			accounts[i], err = chain.at(final.Hash).account(ctx, wallet, &query)
			if err != nil || query.Trading == "" {
				return err
			}
			return chain.at(head.Hash).addSpendable(ctx, wallet, query.Trading, accounts[i].Holdings)
		})
	}
	return accounts, group.Wait()
}

func (s state) account(ctx context.Context, wallet eth.Address, query *venue.AccountQuery) (rules.Account, error) {
	holdings, err := s.holdings(ctx, wallet, query.Markets)
	if err != nil || query.Priority == venue.Exit {
		return rules.Account{Holdings: holdings}, err
	}
	equity, err := s.equity(ctx, wallet, tokensOf(query.Markets), nil)
	if err != nil {
		return rules.Account{}, err
	}
	return rules.Account{Equity: s.quote.size(equity), Holdings: holdings}, nil
}

func (s state) holdings(ctx context.Context, wallet eth.Address, markets []string) (map[string]rules.Holding, error) {
	holdings := map[string]rules.Holding{}
	for _, address := range tokensOf(markets) {
		units, err := s.holding(ctx, wallet, address)
		if err != nil {
			return nil, err
		}
		base, err := s.token(ctx, address)
		if err != nil {
			return nil, err
		}
		holdings[address.String()] = rules.Holding{Size: base.size(units)}
	}
	return holdings, nil
}

// addSpendable notes the funds for an entry, and as locked what has left since the final block.
func (s state) addSpendable(
	ctx context.Context, wallet eth.Address, market string, holdings map[string]rules.Holding,
) error {
	base, _, err := s.market(ctx, market)
	if err != nil || base.unusable != "" {
		return err
	}
	free, err := s.spendable(ctx, wallet, base.address)
	if err != nil {
		return err
	}
	funds, err := s.spendable(ctx, wallet, s.quote.address)
	if err != nil {
		return err
	}
	holding := holdings[market]
	holding.Locked = base.size(greatest(minus(base.units(holding.Size), free), new(big.Int)))
	holding.Funds = new(s.quote.size(funds))
	holdings[market] = holding
	return nil
}
