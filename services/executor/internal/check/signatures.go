package check

import (
	"context"
	"crypto/ed25519"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// signatures are those of a block's senders, gathered to be checked as one batch.
type signatures struct {
	entries      []*store.Entry
	transactions []*ledger.Transaction
	keys         []ed25519.PublicKey
}

// queueSignature takes the check of the sender's signature over from the interpreter. A receipt
// which says that the key was not good is left to the interpreter, which must find the same.
func (p *pass) queueSignature(ctx context.Context, entry *store.Entry, request *interpret.Request) error {
	receipt := entry.Receipt
	if receipt.Auth != ledger.AuthSignature || receipt.Error != nil && receipt.Error.Code == interpret.CodeKeyRevoked {
		return nil
	}
	var account ledger.Account
	stored, err := p.view.decode(ctx, ledger.AccountKey(request.Sender), &account)
	if key := account.Key(receipt.KeyID); err == nil && key != nil && key.PublicKey != nil && !key.ReadOnly {
		request.Account = stored
		queue := &p.signatures
		queue.entries, queue.transactions, queue.keys = append(queue.entries, entry), append(queue.transactions, entry.Transaction), append(queue.keys, key.PublicKey)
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
