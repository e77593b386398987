package fabric

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
)

// A Gateway's client signs twice: the proposal, which says what to run, and the envelope, which says to commit it.
// The ledger stores neither. Both follow from the transaction's claims, so every checker can spell them again and
// verify both signatures. The envelope also carries the claims, so the Gateway remembers nothing until Submit.

// A claim's Seal is a salt, followed by an AES-256 key.
const (
	saltBytes = 32
	sealBytes = saltBytes + 32
)

// Keys derives the key for a salt from a secret of the executor.
type Keys func(salt ledger.Hash) ledger.Hash

// Transaction returns the proposal's transaction for a dry run. It has no response and no signature yet.
func (p *Proposal) Transaction(ledgerID, organisation, contract string) (*ledger.Transaction, error) {
	return ledger.ProposeFabric(ledger.Claims{
		Ledger: ledgerID, Sender: organisation, Nonce: ledger.Nonce(p.TxID), Exp: p.expiry(),
		Actions: []ledger.Action{Input{Args: p.Args, Transient: p.Transient, Init: p.IsInit}.Action(contract)},
	}, p.claim())
}

func (p *Proposal) expiry() float64 { return float64(p.Time.Add(Lifetime).Unix()) }

func (p *Proposal) claim() *ledger.FabricClaim {
	claim := &ledger.FabricClaim{Channel: p.Channel, Chaincode: p.Chaincode, MSP: p.Creator.MSP, Signature: p.Signature}
	if utf8.Valid(p.Creator.Certificate) && bytes.Equal(p.spell(), p.Bytes) {
		claim.Certificate, claim.Language = string(p.Creator.Certificate), p.language
		claim.Time, claim.Nonce = p.Time, p.Nonce
	} else {
		claim.Proposal = p.Bytes
	}
	return claim
}

// Seal returns a claim's Seal. The salt must be new.
func Seal(salt ledger.Hash, keys Keys) []byte {
	key := keys(salt)
	return slices.Concat(salt[:], key[:])
}

// Endorse returns the payload of the envelope that a client signs in order to submit proposed, the transaction of a
// dry run. With a seal, the envelope hides the claims, and the ledger seals them.
func (p *Proposal) Endorse(proposed *ledger.Transaction, response Response, seal []byte) ([]byte, error) {
	claim := *proposed.Fabric
	claim.Status, claim.Message, claim.Seal = response.Status, response.Message, seal
	if utf8.Valid(response.Payload) {
		claim.Text = string(response.Payload)
	} else {
		claim.Bytes = response.Payload
	}
	claims, err := ledger.FabricPayload(proposed.Claims, &claim)
	if err != nil {
		return nil, err
	}
	return p.envelope(&claim, claims), nil
}

func responseOf(claim *ledger.FabricClaim) *Response {
	return &Response{Status: claim.Status, Message: claim.Message, Payload: append([]byte(claim.Text), claim.Bytes...)}
}

// envelope spells a common.Payload. The claims that it carries stand where an endorser's signature would.
func (p *Proposal) envelope(claim *ledger.FabricClaim, carried []byte) []byte {
	var salt []byte
	if seal := claim.Seal; seal != nil {
		salt, carried = seal[:saltBytes], cipherOf(seal[saltBytes:]).Seal(nil, noNonce[:], carried, nil)
	}
	response := responseOf(claim)
	shown := wire{}.integer(1, uint64(response.Status)).text(2, response.Message).bytes(3, response.Payload)
	action := wire{}.element(3, shown).bytes(4, wire{}.text(2, p.Chaincode))
	proposed := wire{}.bytes(1, p.input) // without the transient data
	hash := sha256.Sum256(append(append(make([]byte, 0, 2*usualIdentityBytes), p.header...), proposed...))
	result := wire{}.bytes(1, hash[:]).bytes(2, action)
	endorsement := func(w wire) wire { return w.bytes(1, salt).bytes(2, carried) }
	endorsed := func(w wire) wire { return w.bytes(1, result).inner(2, endorsement) }
	payload := func(w wire) wire { return w.bytes(1, proposed).inner(2, endorsed) }
	only := func(w wire) wire { return w.bytes(1, p.signatureHeader).inner(2, payload) }
	size := len(p.header) + len(p.signatureHeader) + len(proposed) + len(result) + len(carried) + spareBytes
	return make(wire, 0, size).bytes(1, p.header).inner(2, func(w wire) wire { return w.inner(1, only) })
}

// noNonce will do, since a key encrypts one message.
var noNonce [12]byte

func cipherOf(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key) // neither fails for a key of 32 bytes
	sealer, _ := cipher.NewGCM(block)
	return sealer
}

var errForeignEnvelope = errors.New("the envelope is not one that this ledger's Endorse returned")

// OpenEnvelope turns a signed envelope into a transaction. It checks the form, and neither signature.
func OpenEnvelope(payload, signature []byte, keys Keys) (*ledger.Transaction, *Proposal, error) {
	var err error
	endorsement := readMessage(payload, &err).inner(2).inner(1).inner(2).inner(2).inner(2)
	salt, carried := endorsement.bytes(1), endorsement.bytes(2)
	if err == nil && len(salt) == saltBytes {
		key := keys(ledger.Hash(salt))
		carried, err = cipherOf(key[:]).Open(nil, noNonce[:], carried, nil)
	}
	if err != nil || !bytes.HasPrefix(carried, []byte("{")) {
		return nil, nil, errForeignEnvelope
	}
	tx, err := ledger.ParseFabric(carried, signature)
	if err != nil {
		return nil, nil, err
	}
	p, err := ProposalOf(tx)
	if err != nil {
		return nil, nil, err
	}
	if !bytes.Equal(p.envelope(tx.Fabric, carried), payload) {
		return nil, nil, errForeignEnvelope
	}
	return tx, p, nil
}

// ProposalOf returns the proposal of a submitted transaction, and refuses claims that say anything else than it does.
func ProposalOf(tx *ledger.Transaction) (*Proposal, error) {
	claim := tx.Fabric
	args, err := ParseInput(tx.Actions[0].Action, tx.Actions[0].Args)
	if err != nil {
		return nil, err
	}
	spelled := claim.Proposal
	if spelled == nil {
		spelled = (&Proposal{
			TxID: string(tx.Nonce), Channel: claim.Channel, Chaincode: claim.Chaincode, Time: claim.Time,
			Nonce: claim.Nonce, Creator: Identity{claim.MSP, []byte(claim.Certificate)}, language: claim.Language,
			Args: args.Args, Transient: args.Transient, IsInit: args.Init,
		}).spell()
	} else if claim.Certificate != "" || claim.Nonce != nil || !claim.Time.IsZero() {
		return nil, errors.New("the claim fabric has a proposal, and its parts besides")
	}
	p, err := ParseProposal(spelled, claim.Signature)
	switch {
	case err != nil:
		return nil, err
	case p.TxID != string(tx.Nonce) || p.Channel != claim.Channel || p.Chaincode != claim.Chaincode ||
		p.Creator.MSP != claim.MSP || p.expiry() != tx.Exp || p.IsInit != args.Init ||
		!slices.EqualFunc(p.Args, args.Args, bytes.Equal) || !maps.EqualFunc(p.Transient, args.Transient, bytes.Equal):
		return nil, errors.New("the claims differ from the proposal")
	case tx.Actions[0].Version != 0 || tx.Actions[0].Action != GenericAction && !IsActionName(tx.Actions[0].Action):
		return nil, errors.New("the action is no call of a function")
	case len(claim.Seal) != sealBytes && (claim.Seal != nil || len(p.Transient) > 0):
		return nil, fmt.Errorf("a seal has %d bytes, and transient data needs one", sealBytes)
	}
	p.Endorsed = responseOf(claim)
	return p, nil
}

// VerifyTransaction checks that the certificate in a submitted transaction signed its proposal and its envelope.
// Whether the sender's MSP stands behind that certificate is a matter of state, which Verifier.Identify decides.
func VerifyTransaction(tx *ledger.Transaction) (*Proposal, error) {
	p, err := ProposalOf(tx)
	if err != nil {
		return nil, err
	}
	certificate, err := parseClient(p.Creator.Certificate)
	if err != nil {
		return nil, err
	}
	if err := verify(certificate.PublicKey, p.Bytes, p.Signature); err != nil {
		return nil, fmt.Errorf("the proposal: %w", err)
	}
	if err := verify(certificate.PublicKey, p.envelope(tx.Fabric, tx.Payload()), tx.Signature); err != nil {
		return nil, fmt.Errorf("the envelope: %w", err)
	}
	return p, nil
}
