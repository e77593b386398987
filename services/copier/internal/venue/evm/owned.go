package evm

import (
	"context"
	"math/big"
	"slices"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// maxSearchReads bounds one search of a wallet's past, in ranges and in tokens or blocks looked at.
	maxSearchReads = 600
	// maxReceived bounds the tokens that are looked at for one range or block.
	maxReceived = 100
)

// search goes back through a wallet's past. The blocks from First up to the one before End are left.
type search struct {
	First eth.Number `json:"first"`
	End   eth.Number `json:"end"`
	Reads int        `json:"reads"`
}

func (s *search) done() bool { return s.Reads >= maxSearchReads || s.End <= s.First }

// searchTokens finds what a leader received while nobody followed it, since a chain cannot list its tokens.
// That comes before any fill: a leader that looked poorer than it is would make every copy too large.
func (p *poll) searchTokens(ctx context.Context) error {
	search, wallet := &p.reached.Search, p.wallet.Topic()
	toWallet := []*eth.Hash{&transferTopic, nil, &wallet}
	for !search.done() && p.reads < maxReads {
		logs, start, err := p.past.ScanBack(ctx, p.Client, search.First, search.End-1, toWallet)
		if eth.Refused(err) && search.Reads > 0 { // the node keeps no older logs
			search.Reads = maxSearchReads
			return nil
		} else if err != nil {
			return err
		}
		tokens := p.received(logs, p.searched)
		if err := p.noteOwned(ctx, tokens); err != nil {
			return err
		}
		for _, token := range tokens {
			p.searched[token] = true
		}
		reads := 1 + len(tokens)
		search.End, search.Reads, p.reads = start, search.Reads+reads, p.reads+reads
	}
	return nil
}

// received lists the tokens that the logs give to the leader and that are not counted yet, the newest first.
func (p *poll) received(logs []eth.Log, except map[eth.Address]bool) (tokens []eth.Address) {
	counted := slices.Concat(p.trusted, p.reached.Owned)
	for _, log := range slices.Backward(logs) {
		token := log.Address
		known := except[token] || slices.Contains(counted, token) || slices.Contains(tokens, token)
		if !known && transfer(&log, p.wallet) && log.Topics[2] == p.wallet.Topic() && len(tokens) < maxReceived {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// noteOwned goes by worth, so that no stranger's gifts can push the leader's wealth off the list.
func (p *poll) noteOwned(ctx context.Context, tokens []eth.Address) error {
	worths := map[eth.Address]*big.Int{}
	valuable := func(tokens []eth.Address) (kept []eth.Address, err error) {
		for _, token := range tokens {
			worths[token], err = p.at(p.final.Hash).holdingWorth(ctx, p.wallet, token)
			if err != nil {
				return nil, err
			}
			if worths[token].Sign() > 0 {
				kept = append(kept, token)
			}
		}
		return kept, nil
	}
	owned, err := valuable(tokens)
	owned = slices.Concat(p.reached.Owned, owned)
	if err == nil && len(owned) > maxHeld {
		owned, err = valuable(owned)
		slices.SortStableFunc(owned, func(a, b eth.Address) int { return worths[b].Cmp(worths[a]) })
	}
	if err == nil {
		p.reached.Owned = owned[:min(len(owned), maxHeld)]
	}
	return err
}

// holdingWorth asks for the pair first, which most tokens that are sent unasked lack.
func (s state) holdingWorth(ctx context.Context, wallet, token eth.Address) (*big.Int, error) {
	if pair, err := s.pair(ctx, token); err != nil || pair == (eth.Address{}) {
		return new(big.Int), err
	}
	units, err := s.holding(ctx, wallet, token)
	if err != nil {
		return nil, err
	}
	return s.worth(ctx, token, units)
}
