package admit

// This file admits what the clients of the Fabric Gateway send. Its refusals are problems.

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Identify refuses an identity that no MSP stands behind now. It checks no signature.
func (ad *Admitter) Identify(ctx context.Context, identity fabric.Identity) (fabric.Client, error) {
	view := ad.Chain.State.Durable()
	defer view.Close()
	return ad.identify(ctx, view, identity)
}

func (ad *Admitter) identify(
	ctx context.Context, view *state.Snapshot, identity fabric.Identity,
) (fabric.Client, error) {
	get := func(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
		values, err := view.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
	client, err := ad.Interpreter.Clients.Identify(ctx, get, identity, ad.Engine.Now())
	return client, asProblem(err)
}

// Authenticate returns the client that has signed a message.
func (ad *Admitter) Authenticate(ctx context.Context, identity, message, signature []byte) (fabric.Client, error) {
	claimed, err := fabric.ParseIdentity(identity)
	if err != nil {
		return fabric.Client{}, malformed(err)
	}
	client, err := ad.Identify(ctx, claimed)
	if err != nil {
		return fabric.Client{}, err
	}
	if err := client.Verify(message, signature); err != nil {
		return fabric.Client{}, unsigned(err)
	}
	return client, nil
}

// Propose returns the request for the dry run of a signed proposal.
func (ad *Admitter) Propose(ctx context.Context, proposal, signature []byte) (*interpret.Request, error) {
	p, err := fabric.ParseProposal(proposal, signature)
	if err != nil {
		return nil, malformed(err)
	}
	view, tip := ad.Chain.Durable()
	defer view.Close()
	client, err := ad.identifyCaller(ctx, view, p)
	if err != nil {
		return nil, err
	}
	if err := ad.Interpreter.Clients.VerifyProposal(&client, p); err != nil {
		return nil, unsigned(err)
	}
	if ad.Engine.Now().Sub(p.Time) > fabric.TimeWindow {
		return nil, wrongTime(p)
	}
	// Every account can read a submitted proposal from the ledger, and must not have it run again as its client.
	if _, _, used, err := ad.FindByTxID(ctx, p.TxID); err != nil {
		return nil, err
	} else if used {
		return nil, problem.New(http.StatusConflict, "nonce_used", "duplicate transaction found [%s]", p.TxID)
	}
	contract, err := findChaincode(ctx, view, p)
	if err != nil {
		return nil, err
	}
	tx, err := p.Transaction(ad.Chain.ID, client.Organisation, contract)
	if err != nil {
		return nil, malformed(err)
	}
	request := interpret.FabricRequest(tx, p)
	request.Unchecked = true
	return &request, asProblem(ad.Interpreter.Admit(ctx, view, tip.Rules, &request))
}

func (ad *Admitter) identifyCaller(
	ctx context.Context, view *state.Snapshot, p *fabric.Proposal,
) (fabric.Client, error) {
	client, err := ad.identify(ctx, view, p.Creator)
	switch {
	case err != nil:
		return client, err
	case p.Time.Sub(ad.Engine.Now()) > fabric.TimeWindow:
		return client, wrongTime(p)
	}
	return client, asProblem(client.MayCall())
}

func findChaincode(ctx context.Context, view *state.Snapshot, p *fabric.Proposal) (contract string, _ error) {
	if err := fabric.CheckNames(p.Channel, p.Chaincode); err != nil {
		return "", problem.New(http.StatusNotFound, "unknown_chaincode", "%v", err)
	}
	found, err := chain.Read(ctx, view, fabric.NameKey(p.Channel, p.Chaincode), &contract)
	if err == nil && !found {
		err = problem.New(http.StatusNotFound, "unknown_chaincode", "chaincode %s not found on channel %s",
			p.Chaincode, p.Channel)
	}
	return contract, err
}

// Endorse returns the payload of the envelope for a request of Propose, whose dry run gave a response. If that run was
// sealed, the transaction will be too, since it holds the response.
func (ad *Admitter) Endorse(request *interpret.Request, response fabric.Response, sealed bool) ([]byte, error) {
	p, err := request.Proposal()
	if err != nil {
		return nil, err
	}
	var seal []byte
	if sealed || request.Private || len(p.Transient) > 0 {
		var salt ledger.Hash
		_, _ = rand.Read(salt[:]) // documented never to fail
		seal = fabric.Seal(salt, ad.Engine.EnvelopeKey)
	}
	payload, err := p.Endorse(request.Transaction, response, seal)
	if err != nil {
		return nil, problem.New(http.StatusRequestEntityTooLarge, "body_too_large", "with its response: %v", err)
	}
	return payload, nil
}

// Envelope submits an envelope that its client has signed.
func (ad *Admitter) Envelope(ctx context.Context, payload, signature []byte) Admission {
	tx, p, err := fabric.OpenEnvelope(payload, signature, ad.Engine.EnvelopeKey)
	if err != nil {
		return Admission{Err: malformed(err)}
	}
	view := ad.Chain.State.Durable()
	defer view.Close()
	client, err := ad.identifyCaller(ctx, view, p)
	if err == nil {
		err = ad.Engine.Room(tx.Actions[0].Contract, 1) // before the signature, which costs the most
	}
	if err != nil {
		return Admission{Err: err}
	}
	if err := ad.Interpreter.Clients.VerifySubmission(&client, p, payload, signature); err != nil {
		return Admission{Err: unsigned(err)}
	}
	// A client can write its own envelope, so nothing in it is taken on trust.
	switch contract, err := findChaincode(ctx, view, p); {
	case tx.Ledger != ad.Chain.ID:
		return Admission{Err: problem.New(http.StatusBadRequest, "wrong_ledger",
			"the envelope was endorsed by the ledger %.80q, not by this one", tx.Ledger)}
	case tx.Sender != client.Organisation:
		return Admission{Err: asProblem(ledger.Refuse("invalid_identity/organisation", client.MSP, tx.Sender))}
	case err != nil:
		return Admission{Err: err}
	case contract != tx.Actions[0].Contract:
		return Admission{Err: asProblem(ledger.Refuse("chaincode_only", tx.Actions[0].Contract))}
	}
	admissions := []Admission{{ID: tx.ID, Job: &engine.Job{Request: interpret.FabricRequest(tx, p)}}}
	ad.enter(ctx, view, admissions, Idempotency{})
	return admissions[0]
}

// FindByTxID finds a transaction by Fabric's id for it. pending is nil once it is durable.
func (ad *Admitter) FindByTxID(
	ctx context.Context, txID string,
) (id ledger.Hash, pending *engine.Job, found bool, err error) {
	keys := []chain.DedupKey{ledger.FabricNonceKey(txID)}
	// In this order: a job leaves the engine only once Postgres has it.
	if job := ad.Engine.FindByDedupKeys(keys)[keys[0]]; job != nil {
		return job.ID, job, true, nil
	}
	durable, err := ad.Chain.Store.FindByDedupKeys(ctx, keys, nil)
	original, found := durable[keys[0]]
	return original.ID, nil, found, err
}

func malformed(err error) error {
	return problem.New(http.StatusBadRequest, "malformed_transaction", "%v", err)
}

func unsigned(err error) error {
	return problem.New(http.StatusUnauthorized, "invalid_signature", "%v", err)
}

func wrongTime(p *fabric.Proposal) error {
	return asProblem(ledger.Refuse("proposal_time", p.Time.Format(time.RFC3339)))
}
