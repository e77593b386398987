package check

import (
	"context"
	"crypto/ed25519"
	"iter"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// signatures are those of a block's senders, gathered to be checked as one batch.
type signatures struct {
	entries      []*chain.Entry
	transactions []*ledger.Transaction
	keys         []ed25519.PublicKey
}

// queueSignature takes the check of the sender's signature over from the interpreter. A receipt
// which says that the key was not good is left to the interpreter, which must find the same,
// and its signature is checked against the keys that the sender has had.
func (p *pass) queueSignature(ctx context.Context, entry *chain.Entry, request *interpret.Request) error {
	receipt := entry.Receipt
	if receipt.Auth != ledger.AuthSignature {
		return nil
	}
	if receipt.Error != nil && receipt.Error.Code == interpret.CodeKeyRevoked {
		return p.checkOnceSigned(ctx, entry)
	}
	var account ledger.Account
	stored, err := p.view.decode(ctx, ledger.AccountKey(request.Sender), &account)
	if key := account.SigningKey(receipt.KeyID); err == nil && key != nil {
		request.Account = stored
		queue := &p.signatures
		queue.entries = append(queue.entries, entry)
		queue.transactions, queue.keys = append(queue.transactions, entry.Transaction), append(queue.keys, key)
	}
	return err
}

func (p *pass) checkSignatures() error {
	for i, valid := range ledger.VerifySignatures(p.signatures.transactions, p.signatures.keys) {
		if entry := p.signatures.entries[i]; !valid {
			return p.fault(entry, "it is not signed with key %s of %s", entry.Receipt.KeyID, entry.Transaction.Sender)
		}
	}
	return nil
}

// checkOnceSigned is for a transaction that did not get to run, and whose key may be gone by now. Its
// sender must have signed it all the same, or the executor could use up anybody's nonces and put
// words in their mouth.
func (p *pass) checkOnceSigned(ctx context.Context, entry *chain.Entry) error {
	if entry.Receipt.Auth != ledger.AuthSignature {
		return nil
	}
	for record, err := range p.revisions(ctx, ledger.AccountKey(entry.Transaction.Sender)) {
		var account ledger.Account
		if err == nil && record != nil {
			err = jsonx.Unmarshal(record, &account)
		}
		if err != nil {
			return err
		}
		if key := account.SigningKey(entry.Receipt.KeyID); key != nil && entry.Transaction.IsSignedWith(key) {
			return nil
		}
	}
	return p.fault(entry, "it is not signed with any key that %s has had as %s", entry.Transaction.Sender,
		entry.Receipt.KeyID)
}

// revisions yields a key's value, and then all that it has had before, newest first.
func (p *pass) revisions(ctx context.Context, key ledger.Key) iter.Seq2[jsonx.Raw, error] {
	return func(yield func(jsonx.Raw, error) bool) {
		values, err := p.view.Get(ctx, key)
		if err != nil {
			yield(nil, err)
			return
		}
		if !yield(values[0], nil) {
			return
		}
		for _, earlier := range slices.Backward(p.entries[:p.view.size-p.block.First]) {
			for _, write := range earlier.Receipt.Writes {
				if write.Key == key && !yield(write.Value, nil) {
					return
				}
			}
		}
		for before, more := p.block.First, true; more; {
			const pageSize = 100
			var page []chain.Revision
			page, more, err = p.config.Past.History(ctx, key, before, pageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, revision := range page {
				if !yield(revision.Value, nil) {
					return
				}
				before = revision.Position
			}
		}
	}
}
