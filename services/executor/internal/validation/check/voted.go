package check

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// VotedCall is what a validator learned when it ran a transaction in order to vote. By making one it
// says that it checked the sender's signature against the account among Reads.
type VotedCall struct {
	// Transaction is the very one whose signature was checked: an id does not cover that.
	Transaction *ledger.Transaction
	Digest      ledger.Hash // the ResultDigest of the validator's own receipt
	Rules       ledger.Rules
	Reads       *contract.Reads
	Requirement ledger.Requirement
}

// holds reports whether a run on the view would read what the vote's run read, and so do the same.
func (v *view) holds(ctx context.Context, reads *contract.Reads) (bool, error) {
	keys := slices.AppendSeq(make([]ledger.Key, 0, len(reads.Values)), maps.Keys(reads.Values))
	for key := range reads.Borrowed {
		if _, read := reads.Values[key]; !read {
			keys = append(keys, key)
		}
	}
	versions, err := v.versions(ctx, keys)
	if err != nil {
		return false, err
	}
	now := &reread{ctx: ctx, view: v, reads: reads, values: make(map[ledger.Key]jsonx.Raw, len(keys))}
	for i, key := range keys {
		now.values[key] = versions[i].Value
	}
	holds := reads.HoldIn(now)
	return holds && now.err == nil, now.err
}

// reread is the contract.Present of a view. It reads ranges and transactions only when it is asked,
// and leaves everything out after an error.
type reread struct {
	ctx    context.Context
	view   *view
	reads  *contract.Reads
	values map[ledger.Key]jsonx.Raw
	err    error
}

func (r *reread) Value(key ledger.Key) (jsonx.Raw, bool) {
	value, known := r.values[key]
	return value, known
}

func (r *reread) Values(keys ledger.Range) iter.Seq2[string, jsonx.Raw] {
	return func(yield func(string, jsonx.Raw) bool) {
		var items []contract.Item
		if r.err == nil {
			// One key more than all that were read is enough to show a phantom.
			items, r.err = r.view.Range(r.ctx, keys, len(r.reads.Values)+1)
		}
		for _, item := range items {
			if !yield(item.Key, item.Value) {
				return
			}
		}
	}
}

func (r *reread) HasTransaction(id ledger.Hash) (has, known bool) {
	var receipt *ledger.Receipt
	if r.err == nil {
		receipt, r.err = r.view.Transaction(r.ctx, id)
	}
	return receipt != nil, r.err == nil
}
