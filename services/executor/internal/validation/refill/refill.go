// Package refill adds to stored blocks the sealed parts that a node may see now, and could not when it took them.
package refill

import (
	"context"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

const cacheBytes = 1 << 20

// Refill is one pass over the stored blocks, from First to Last. It stores all or nothing. No chain may be open on
// the store meanwhile, and one that was must be opened anew.
type Refill struct {
	First, Last int64

	store     *pgstore.Store
	rewriting *pgstore.Rewriting
	view      *state.Snapshot
	seats     *chain.Seats
	contracts []string
	gaps      chain.Gaps
	next      int64
}

// Begin starts to close the gaps of some contracts. Validator is the node's account, if it has one.
func Begin(ctx context.Context, store *pgstore.Store, validator string, contracts []string) (*Refill, error) {
	head, err := store.Head(ctx)
	if err != nil {
		return nil, err
	}
	r := &Refill{First: head.Num + 1, Last: head.Num, store: store, contracts: contracts}
	r.gaps, err = store.Gaps(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range contracts {
		if gap, exists := r.gaps[name]; exists {
			r.First = min(r.First, gap.BlockNum)
			delete(r.gaps, name)
		}
	}
	r.next, r.view = r.First, state.New(store, head.Size, cacheBytes).Durable()
	var set []ledger.Validator
	if _, err = chain.Read(ctx, r.view, ledger.ValidatorsKey, &set); err == nil {
		r.seats = chain.SeatsOf(validator, set, r.view)
		r.rewriting, err = store.BeginRewriting(ctx)
	}
	if err != nil {
		r.view.Close()
		return nil, err
	}
	return r, nil
}

// Close undoes all, unless Finish has returned nil.
func (r *Refill) Close(ctx context.Context) {
	r.rewriting.Close(ctx)
	r.view.Close()
}

// Add takes the parts of the next block. Nothing else of it is used, and each part must hash to the stored receipt.
func (r *Refill) Add(ctx context.Context, fetched *ledger.Block) error {
	stored, err := r.store.Blocks(ctx, r.next, 1)
	if err != nil {
		return err
	}
	if len(stored) == 0 || stored[0].Num != fetched.Num || len(stored[0].Entries) != len(fetched.Entries) {
		return fmt.Errorf("block %d is not the one that is stored", r.next)
	}
	own := stored[0]
	block := &chain.Block{Header: own.Header, Entries: make([]chain.Entry, len(own.Entries))}
	for i, entry := range own.Entries {
		block.Entries[i], err = r.merge(ctx, own.Num, entry, fetched.Entries[i].Parts)
		if err != nil {
			return fmt.Errorf("block %d, position %d: %w", own.Num, own.First+int64(i), err)
		}
	}
	r.next++
	// All writes to these keys are made again in order, since a public one may follow a sealed one.
	return r.rewriting.Rewrite(ctx, block, func(key ledger.Key) bool {
		return slices.Contains(r.contracts, key.Owner()) || ledger.IsSystemName(key.Owner())
	})
}

func (r *Refill) merge(ctx context.Context, num int64, own ledger.Entry, fetched ledger.Parts) (chain.Entry, error) {
	if ledger.IsSealedLeaf(own.Receipt) && own.Parts.HasHidden() {
		if _, err := ledger.OpenReceipt(own.Receipt, fetched); err != nil {
			return chain.Entry{}, err
		}
		own.Parts = own.Parts.With(fetched)
	}
	tx, receipt, err := own.Open()
	entry := chain.Entry{Transaction: tx, Receipt: receipt, Leaf: own.Receipt}
	if err != nil || !receipt.IsSealed() {
		return entry, err
	}
	if slices.ContainsFunc(receipt.Writes, func(w ledger.Write) bool { return !receipt.MayHaveWritten(w) }) {
		return entry, fmt.Errorf("transaction %s has a sealed write that none of its actions can make", receipt.ID)
	}
	if !receipt.Parts.HasHidden() {
		return entry, nil
	}
	var owedAll bool
	r.gaps, _, owedAll, err = check.AddGaps(ctx, r.gaps, num, receipt, r.seats)
	if err == nil && owedAll {
		err = fmt.Errorf("the sealed parts of transaction %s were withheld", receipt.ID)
	}
	return entry, err
}

// Finish stores what has been added.
func (r *Refill) Finish(ctx context.Context) error {
	if r.next <= r.Last {
		return fmt.Errorf("block %d did not come", r.next)
	}
	return r.rewriting.Commit(ctx, r.gaps)
}
