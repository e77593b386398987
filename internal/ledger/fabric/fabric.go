// Package fabric holds the rules for contracts that were written for Hyperledger Fabric: how their keys, values,
// calls and identities stand on the ledger. Executor, validators and audits share them.
package fabric

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// Invocation is a call as its chaincode sees it. It follows from the transaction and the state alone.
type Invocation struct {
	Definition    *Definition
	TxID, Channel string
	Time          time.Time
	// Args begin with the function's name.
	Args      [][]byte
	Transient map[string][]byte
	// Init is set if the call is for the chaincode's Init.
	Init    bool
	Creator Identity
	// Proposal and Signature are the signed proposal, from which the shim takes the creator, the time and the
	// transient data. An account's call has no signature.
	Proposal, Signature []byte
	// PeerMSP is the organisation whose peer the chaincode takes itself to be.
	PeerMSP string
	// Endorsed is the digest of the response that the client was shown, if it came through the Gateway.
	Endorsed *ledger.Hash
}

// Stamp returns the id and the time under which chaincode knows an executed transaction.
func Stamp(r *ledger.Receipt) (txID string, at time.Time) {
	if r.Proposal != nil {
		return r.Proposal.TxID.String(), r.Proposal.Time
	}
	return r.ID.String(), r.Time
}

// Identity is a client of an MSP.
type Identity struct {
	MSP string
	// Certificate is in PEM, exactly as the client sent it.
	Certificate []byte
}

// Response is how chaincode answers. Only a status from 200 to 399 is a success.
type Response struct {
	Status  int32
	Message string
	Payload []byte
}

// Event is the one event that a transaction can set.
type Event struct {
	Name    string
	Payload []byte
}
