package check

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// ExecutorKey returns the key that a ledger's first block names, if the ledger is named after it.
func ExecutorKey(first *ledger.Block) (ed25519.PublicKey, error) {
	if first.Num != 1 || len(first.Entries) == 0 {
		return nil, blockFault(first, "it is not a ledger's first block")
	}
	tx, err := ledger.ParseTransaction(first.Entries[0].Body)
	if err != nil {
		return nil, blockFault(first, "transaction 0: %v", err)
	}
	var genesis ledger.Genesis
	if action := tx.Actions[0]; action.Contract != ledger.AccountsContract || action.Action != "genesis" ||
		jsonx.Unmarshal(action.Args, &genesis) != nil || len(genesis.ExecutorKey) != ed25519.PublicKeySize {
		return nil, blockFault(first, "it does not begin with the action genesis")
	}
	if id := ledger.ID(genesis.ExecutorKey); id != first.Ledger {
		return nil, blockFault(first, "it names the executor of ledger %s, not of %s", id, first.Ledger)
	}
	return genesis.ExecutorKey, nil
}

// CheckHeader checks that the executor signed a block's header, and that it follows the head. It
// needs no entries, so a reader can know how many to expect before it loads them.
func (c *Checker) CheckHeader(block *ledger.Block) error {
	switch parent := &c.head; {
	case block.Version != ledger.FormatVersion:
		return blockFault(block, "its format is %d, and this release knows only %d", block.Version,
			ledger.FormatVersion)
	case block.Ledger != c.ledgerID:
		return blockFault(block, "it is of ledger %.64s, not %s", block.Ledger, c.ledgerID)
	case block.Num != parent.Num+1:
		return &Fault{
			Block: parent.Num + 1, Reason: fmt.Sprintf("it is missing: block %d stands in its place", block.Num),
		}
	case block.ID != block.Hash():
		return blockFault(block, "its id is %s, but its header hashes to %s", block.ID, block.Hash())
	case block.Previous != c.headID:
		return blockFault(block, "it follows %s, but block %d is %s: history was rewritten", block.Previous, parent.Num,
			c.headID)
	case block.Time.Before(parent.Time):
		return blockFault(block, "its time %s is before its parent's, %s", stamp(block.Time), stamp(parent.Time))
	case !block.Time.Equal(block.Time.Truncate(time.Microsecond)):
		return blockFault(block, "its time %s is finer than a microsecond", stamp(block.Time))
	case block.First != parent.Size:
		return blockFault(block, "it begins at position %d, but its parent ends at %d", block.First, parent.Size)
	case block.Size <= block.First:
		return blockFault(block, "it is empty")
	}
	signed, _, err := ledger.OpenCheckpoint(block.Checkpoint, c.ledgerID, c.signer(), nil)
	switch {
	case err != nil:
		return blockFault(block, "%v", err)
	case signed != block.Header.Checkpoint():
		return blockFault(block, "the executor signed block %d with id %s, not this one", signed.BlockNum,
			signed.BlockID)
	case strings.Count(block.Checkpoint, "\n— ") != 1:
		return blockFault(block, "its checkpoint has more than the executor's signature")
	}
	return nil
}

// decode checks the receipts against the root, and all of each entry that needs no state.
func (p *pass) decode() error {
	if count := p.block.Size - p.block.First; count != int64(len(p.block.Entries)) {
		return blockFault(p.block, "it has %d transactions, and its header says %d", len(p.block.Entries), count)
	}
	if p.block.Num == 1 {
		if _, err := ExecutorKey(p.block); err != nil {
			return err
		}
	}
	for _, entry := range p.block.Entries {
		p.logHashes = p.log.Append(p.logHashes, entry.Receipt)
	}
	if root := p.log.Root(); root != p.block.Root {
		return blockFault(p.block, "a receipt was changed: the receipts give the root %s, but the executor signed %s",
			root, p.block.Root)
	}
	p.entries, p.voted = make([]chain.Entry, len(p.block.Entries)), make([]*VotedCall, len(p.block.Entries))
	nonces := make(map[[16]byte]bool, len(p.entries))
	for i, stored := range p.block.Entries {
		entry := &p.entries[i]
		p.voted[i] = p.recall(stored, entry)
		if p.voted[i] == nil {
			if err := p.decodeEntry(i, stored, entry); err != nil {
				return err
			}
		}
		if err := checkForm(entry.Transaction, entry.Receipt, &p.block.Header, p.block.First+int64(i)); err != nil {
			return p.fault(entry, "%v", err)
		}
		if _, repeated := p.view.entries[entry.Receipt.ID]; repeated {
			return p.fault(entry, "it is in the block twice")
		}
		p.view.entries[entry.Receipt.ID] = nil
		if nonce, signed := entry.Transaction.UsedNonce(); signed {
			if nonces[nonce] {
				return p.fault(entry, "its sender has used its nonce before")
			}
			nonces[nonce] = true
		}
	}
	return nil
}

func (p *pass) decodeEntry(index int, stored ledger.Entry, entry *chain.Entry) (err error) {
	entry.Receipt, err = ledger.DecodeReceipt(stored.Receipt)
	if errors.Is(err, ledger.ErrUnknownRules) {
		return fmt.Errorf("block %d: %w", p.block.Num, err)
	}
	if err != nil {
		return blockFault(p.block, "transaction %d: %v", index, err)
	}
	entry.Leaf, p.scratch = stored.Receipt, entry.Receipt.Append(p.scratch[:0])
	if !bytes.Equal(p.scratch, entry.Leaf) {
		return p.fault(entry, "%s", Values("the receipt", string(entry.Leaf), string(p.scratch)).
			Between("in the block", "in canonical form"))
	}
	if len(stored.Parts) > 0 {
		opened, err := ledger.OpenReceipt(stored.Receipt, stored.Parts)
		if err != nil {
			return p.fault(entry, "%v", err)
		}
		entry.Receipt = opened
	}
	entry.Transaction, err = entry.Receipt.Transaction(stored.Body)
	if err != nil {
		return p.fault(entry, "%v", err)
	}
	return nil
}

func checkForm(tx *ledger.Transaction, receipt *ledger.Receipt, header *ledger.Header, position int64) error {
	switch receipt.Status {
	case ledger.StatusExecuted, ledger.StatusFailed, ledger.StatusAborted:
	default:
		return fmt.Errorf("a block cannot hold the status %.64q", receipt.Status)
	}
	switch receipt.Auth {
	case ledger.AuthSignature, ledger.AuthAPIKey, ledger.AuthSchedule, ledger.AuthGenesis, ledger.AuthFabric:
	default:
		return fmt.Errorf("%.64q is no kind of authority", receipt.Auth)
	}
	switch {
	case tx.ID != receipt.ID:
		return fmt.Errorf("the transaction stored with this receipt hashes to %s", tx.ID)
	case tx.Body == "": // it is hidden or erased
	case tx.Ledger != header.Ledger:
		return fmt.Errorf("it was sent to ledger %.64s", tx.Ledger)
	case !tx.Proves(receipt.Auth):
		return fmt.Errorf("its authority is %s, and it has a signature of %d bytes", receipt.Auth, len(tx.Signature))
	case tx.Sender != receipt.Sender && receipt.IsSealed():
		return fmt.Errorf("it was sent by %s", tx.Sender)
	}
	switch {
	case (receipt.Auth == ledger.AuthGenesis) != (position == 0):
		return errors.New("the ledger's first transaction, and no other, has the authority genesis")
	case position == 0 && receipt.Status != ledger.StatusExecuted:
		return errors.New("genesis was not executed")
	case (receipt.Status == ledger.StatusExecuted) != (receipt.Error == nil):
		return errors.New("a receipt has an error unless its status is executed, and only then")
	case receipt.Auth == ledger.AuthSchedule && receipt.Status == ledger.StatusAborted &&
		receipt.Rules.Has(ledger.HeldSchedules):
		return errors.New("a scheduled action cannot be aborted: only its contract's answer uses it up")
	case receipt.Time.After(header.Time):
		return fmt.Errorf("its time %s is after its block's, %s", stamp(receipt.Time), stamp(header.Time))
	case receipt.Status != ledger.StatusAborted && tx.Expired(receipt.Time):
		return fmt.Errorf("it had expired when it ran, at %s", stamp(receipt.Time))
	}
	for _, write := range receipt.Writes {
		if err := write.Check(); err != nil {
			return fmt.Errorf("a write: %w", err)
		}
	}
	for _, action := range receipt.Actions {
		if err := ledger.CheckName(action.Receiver); err != nil {
			return fmt.Errorf("an action's receiver: %w", err)
		}
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
