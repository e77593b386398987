package check

import (
	"bytes"
	"context"

	"github.com/indenture/indenture/internal/ledger"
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
	if reads.Torn {
		return false, nil
	}
	keys := make([]ledger.Key, 0, len(reads.Values))
	for key := range reads.Values {
		keys = append(keys, key)
	}
	versions, err := v.versions(ctx, keys)
	if err != nil {
		return false, err
	}
	for i, key := range keys {
		if !bytes.Equal(versions[i].Value, reads.Values[key]) {
			return false, nil
		}
	}
	for _, keys := range reads.Ranges {
		items, err := v.Range(ctx, keys, len(reads.Values)+1)
		if err != nil {
			return false, err
		}
		for _, item := range items {
			if reads.Values[ledger.Key{Contract: keys.Contract, Key: item.Key}] == nil {
				return false, nil
			}
		}
	}
	for id, found := range reads.Transactions {
		if receipt, err := v.Transaction(ctx, id); err != nil || found != (receipt != nil) {
			return false, err
		}
	}
	return true, nil
}
