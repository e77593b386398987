package interpret

// This file has the authority of a client of the Fabric Gateway. It acts as its organisation, towards chaincode only.

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
)

// FabricRequest returns the request of a Fabric client. Whoever makes it has checked the client's signatures; an
// attempt checks that the sender's MSP stands behind the client.
func FabricRequest(tx *ledger.Transaction, proposal *fabric.Proposal) Request {
	return Request{Transaction: tx, Auth: ledger.AuthFabric, proposal: proposal}
}

// Proposal returns what a Fabric client has signed, or nil for any other request.
func (r *Request) Proposal() (*fabric.Proposal, error) {
	if r.proposal != nil || r.Fabric == nil {
		return r.proposal, nil
	}
	return fabric.ProposalOf(r.Transaction)
}

func (a *Attempt) checkClient(ctx context.Context) error {
	proposal, err := a.request.Proposal()
	if err != nil {
		return err
	}
	// The transaction's expiry is the bound in the other direction.
	if proposal.Time.Sub(a.Receipt.Time) > fabric.TimeWindow {
		return ledger.Refuse("proposal_time", proposal.Time.Format(time.RFC3339))
	}
	client, err := a.in.Clients.Identify(ctx, a.get, proposal.Creator, a.Receipt.Time)
	switch {
	case err != nil:
		return err
	case client.Organisation != a.request.Sender:
		return ledger.Refuse("invalid_identity/organisation", client.MSP, a.request.Sender)
	}
	return client.MayCall()
}

// checkClientsCall keeps a client from all else that its organisation could do, such as spending its tokens.
func (a *Attempt) checkClientsCall(callee *loaded, next step) error {
	definition, named := callee.abi.Fabric(), a.request.Fabric
	if definition == nil || callee.builtin != nil ||
		next.depth == 0 && (definition.Channel != named.Channel || definition.Chaincode != named.Chaincode) {
		return ledger.Refuse("chaincode_only", callee.Name)
	}
	return nil
}
