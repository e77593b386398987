package check

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// checkClient checks the signatures of a transaction that came through the Fabric Gateway. The sender's MSP must once
// have stood behind the certificate, whatever became of the transaction, or the executor could record refusals in an
// organisation's name. Whether it still did is for the run to show.
func (p *pass) checkClient(ctx context.Context, entry *chain.Entry, voted *VotedCall) error {
	tx := entry.Transaction
	if tx.Fabric == nil {
		return nil
	}
	if voted != nil && entry.Receipt.Status == ledger.StatusExecuted {
		return nil // the vote's run has shown all that
	}
	proposal, err := fabric.VerifyTransaction(tx)
	if err != nil {
		return p.fault(entry, "%v", err)
	}
	if entry.Receipt.KeyID != "" {
		return p.fault(entry, "a Fabric client has no key of the ledger")
	}
	for record, err := range p.revisions(ctx, fabric.MSPKey(proposal.Creator.MSP)) {
		if err != nil || p.config.Interpreter.Clients.WasIssued(record, proposal.Creator, tx.Sender) {
			return err
		}
	}
	return p.fault(entry, "its certificate is not from any CA that %s has had", tx.Sender)
}
