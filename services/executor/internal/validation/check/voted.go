package check

import (
	"bytes"
	"context"
	"iter"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// VotedCall is what a validator learned when it ran a transaction in order to vote. By making one it
// says that it checked the sender's signature against the account among Reads.
type VotedCall struct {
	// Transaction is the very one whose signature was checked: an id does not cover that.
	Transaction *ledger.Transaction
	Receipt     *ledger.Receipt // the validator's own
	Digest      ledger.Hash     // that receipt's ResultDigest
	Rules       ledger.Rules
	Reads       *contract.Reads
	Requirement ledger.Requirement
}

// recall fills in an entry, and returns the vote, if the caller has voted on this very transaction and got
// this very receipt. Neither then needs decoding.
func (p *pass) recall(stored ledger.Entry, entry *chain.Entry) *VotedCall {
	// The leaf is compared whole, so it does no harm if these are not what they seem.
	const idMark, cpuMark = `"id":"`, `"cpu_us":`
	var id ledger.Hash
	_, afterID, _ := bytes.Cut(stored.Receipt, []byte(idMark))
	cpuAt := bytes.LastIndex(stored.Receipt, []byte(cpuMark))
	if p.config.Voted == nil || cpuAt < 0 || id.UnmarshalText(afterID[:min(len(afterID), 2*len(id))]) != nil {
		return nil
	}
	voted := p.config.Voted(id)
	if voted == nil || voted.Receipt.PublicBody(voted.Transaction) != stored.Body {
		return nil
	}
	receipt, cpu := *voted.Receipt, jsonx.NewPlain(stored.Receipt[cpuAt+len(cpuMark):])
	receipt.CPUMicros = cpu.Int()
	p.scratch = receipt.Append(p.scratch[:0])
	if !bytes.Equal(p.scratch, stored.Receipt) {
		return nil
	}
	entry.Transaction, entry.Receipt, entry.Leaf = voted.Transaction, &receipt, stored.Receipt
	return voted
}

// holds reports whether a run on the view would read what the vote's run read, and so do the same.
func (v *view) holds(ctx context.Context, reads *contract.Reads) (bool, error) {
	now := &reread{ctx: ctx, view: v, reads: reads}
	holds := reads.HoldIn(now)
	return holds && now.err == nil, now.err
}

// reread is the contract.Present of a view. It leaves everything out after an error.
type reread struct {
	ctx   context.Context
	view  *view
	reads *contract.Reads
	err   error
}

func (r *reread) Value(key ledger.Key) (jsonx.Raw, bool) {
	if version, known := r.view.known(key); known {
		return version.Value, true
	}
	var values []jsonx.Raw
	if r.err == nil {
		values, r.err = r.view.Get(r.ctx, key)
	}
	if r.err != nil {
		return nil, false
	}
	return values[0], true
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

func (r *reread) LastWrite(key ledger.Key) (int64, bool) {
	var newest []contract.Revision
	if r.err == nil {
		newest, r.err = r.view.History(r.ctx, key, contract.Newest, 1)
	}
	return contract.LastPosition(newest), r.err == nil
}
