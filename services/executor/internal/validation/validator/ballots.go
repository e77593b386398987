package validator

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

const (
	// maxRunningBallots is above what the executor has open. A validator that is further behind
	// does not vote on the rest.
	maxRunningBallots = 256
	// maxKeptResults bounds one of two generations of results that are in no block yet.
	maxKeptResults = 8192
	// maxBallotWait is how long a block waits for a ballot that would spare running its calls again.
	maxBallotWait = 2 * time.Second
)

// ballots holds the ballots that are being run, and the results of those that were.
type ballots struct {
	mu           sync.Mutex
	running      map[chan struct{}]int64 // the block that each is run on
	newer, older map[ledger.Hash]*check.VotedCall
}

// begin returns nil if too many are running.
func (b *ballots) begin(block int64) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.running) == maxRunningBallots {
		return nil
	}
	if b.running == nil {
		b.running = map[chan struct{}]int64{}
	}
	ended := make(chan struct{})
	b.running[ended] = block
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.running, ended)
		close(ended)
	}
}

// awaitForBlock waits for the ballots on which others' votes were enough for a block.
func (b *ballots) awaitForBlock(ctx context.Context, block *ledger.Block) {
	if len(block.Votes) == 0 {
		return
	}
	var awaited []chan struct{}
	b.mu.Lock()
	for ended, on := range b.running {
		if slices.ContainsFunc(block.Votes, func(vote ledger.Vote) bool { return vote.Block == on }) {
			awaited = append(awaited, ended)
		}
	}
	b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, maxBallotWait)
	defer cancel()
	for _, ended := range awaited {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

func (b *ballots) keep(results []*check.VotedCall) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.newer == nil || len(b.newer) >= maxKeptResults {
		b.newer, b.older = map[ledger.Hash]*check.VotedCall{}, b.newer
	}
	for _, result := range results {
		b.newer[result.Transaction.ID] = result
	}
}

func (b *ballots) find(id ledger.Hash) *check.VotedCall {
	b.mu.Lock()
	defer b.mu.Unlock()
	if result := b.newer[id]; result != nil {
		return result
	}
	return b.older[id]
}

func (b *ballots) forget(block *chain.Block) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range block.Entries {
		delete(b.newer, block.Entries[i].Receipt.ID)
		delete(b.older, block.Entries[i].Receipt.ID)
	}
}
