package fabric

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	// TimeWindow is how far a proposal's time may be from the ledger's, as on a peer.
	TimeWindow = 15 * time.Minute
	// Lifetime is how long after a proposal's time its transaction can run.
	Lifetime = 2 * TimeWindow

	endorserTransaction = 3 // common.HeaderType
	nonceBytes          = 24
	spareBytes          = 256     // room in a new message for its small fields
	maxUnixSeconds      = 1 << 37 // before the year 10000, which JSON cannot spell
)

// Proposal is a client's request to run chaincode: Fabric's SignedProposal, with its fields decoded.
type Proposal struct {
	Bytes, Signature         []byte
	TxID, Channel, Chaincode string
	Time                     time.Time
	Nonce                    []byte
	Creator                  Identity
	// Args begin with the function's name.
	Args      [][]byte
	Transient map[string][]byte
	IsInit    bool
	// Endorsed is the response that the client was shown, once it has submitted the proposal.
	Endorsed *Response

	// language is the type of the ChaincodeSpec, which has no effect.
	language uint64
	// header and input are the parts that an envelope repeats.
	header, signatureHeader, input []byte
}

// ErrTransactionID refuses a proposal whose id is not the hash of its nonce and its creator.
var ErrTransactionID = errors.New("incorrectly computed txid")

// ParseProposal decodes a proposal and checks its form. It does not check the signature.
func ParseProposal(proposal, signature []byte) (*Proposal, error) {
	if len(proposal) > ledger.MaxTransactionBytes {
		return nil, fmt.Errorf("a proposal has at most %d bytes, not %d", ledger.MaxTransactionBytes, len(proposal))
	}
	var err error
	whole := readMessage(proposal, &err)
	header, payload := whole.inner(1), whole.inner(2)
	channel, signer, spec := header.inner(1), header.inner(2), payload.inner(1).inner(1)
	stamp, input, creator := channel.inner(3), spec.inner(3), signer.bytes(1)
	seconds, nanos, kind, epoch := stamp.integer(1), stamp.integer(2), channel.integer(1), channel.integer(6)
	p := &Proposal{
		Bytes: proposal, Signature: signature, TxID: channel.text(5), Channel: channel.text(4),
		Chaincode: channel.inner(7).inner(2).text(2), Time: time.Unix(int64(seconds), int64(nanos)).UTC(),
		Nonce: signer.bytes(2), Args: input.list(1), IsInit: input.integer(3) != 0, language: spec.integer(1),
		header: whole.bytes(1), signatureHeader: header.bytes(2), input: payload.bytes(1),
	}
	for _, entry := range payload.list(2) {
		pair := readMessage(entry, &err)
		name := pair.text(1)
		if _, repeated := p.Transient[name]; repeated || !utf8.ValidString(name) {
			err = errWire
		}
		if p.Transient == nil {
			p.Transient = map[string][]byte{}
		}
		p.Transient[name] = pair.bytes(2)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the proposal: %w", err)
	case kind != endorserTransaction || epoch != 0:
		return nil, fmt.Errorf("the proposal has the type %d and the epoch %d; only ENDORSER_TRANSACTION in epoch 0 "+
			"is served", kind, epoch)
	case p.Channel == "" || p.Chaincode == "" || !utf8.ValidString(p.Channel) || !utf8.ValidString(p.Chaincode):
		return nil, errors.New("the proposal must name a channel and a chaincode")
	case seconds == 0 || seconds >= maxUnixSeconds || nanos >= uint64(time.Second):
		return nil, errors.New("the proposal has no valid timestamp")
	case len(p.Nonce) == 0 || len(p.Nonce) > ledger.MaxNonceBytes:
		return nil, fmt.Errorf("the proposal's nonce must have 1 to %d bytes", ledger.MaxNonceBytes)
	case p.TxID != transactionID(p.Nonce, creator):
		return nil, fmt.Errorf("%w '%.80s' -- expected '%s'", ErrTransactionID, p.TxID, transactionID(p.Nonce, creator))
	}
	p.Creator, err = ParseIdentity(creator)
	return p, err
}

func transactionID(nonce, creator []byte) string {
	sum := sha256.Sum256(append(append(make([]byte, 0, usualIdentityBytes), nonce...), creator...))
	return hex.EncodeToString(sum[:])
}

// AccountProposal makes up the proposal of a call that did not come through the Gateway. Its id is the seed, which
// no client's id can equal, and it has no signature.
func AccountProposal(
	creator Identity, seed ledger.Hash, at time.Time, channel, chaincode string, args [][]byte,
	transient map[string][]byte,
) *Proposal {
	p := &Proposal{
		TxID: seed.String(), Channel: channel, Chaincode: chaincode, Time: at, Nonce: seed[:nonceBytes],
		Creator: creator, Args: args, Transient: transient,
	}
	p.Bytes = p.spell()
	return p
}

// spell encodes the proposal in the way of Fabric's client libraries, with the transient data sorted by name.
func (p *Proposal) spell() []byte {
	stamp := wire{}.integer(1, uint64(p.Time.Unix())).integer(2, uint64(p.Time.Nanosecond()))
	id := wire{}.text(2, p.Chaincode)
	channel := wire{}.integer(1, endorserTransaction).bytes(3, stamp).text(4, p.Channel).text(5, p.TxID).
		bytes(7, wire{}.bytes(2, id))
	var input wire
	for _, arg := range p.Args {
		input = input.element(1, arg)
	}
	if p.IsInit {
		input = input.integer(3, 1)
	}
	payload := wire{}.bytes(1, wire{}.bytes(1, wire{}.integer(1, p.language).bytes(2, id).element(3, input)))
	for _, name := range slices.Sorted(maps.Keys(p.Transient)) {
		payload = payload.element(2, wire{}.element(1, []byte(name)).element(2, p.Transient[name]))
	}
	signer := func(w wire) wire { return w.inner(1, p.Creator.appendTo).bytes(2, p.Nonce) }
	spelled := make(wire, 0, len(channel)+len(p.Creator.Certificate)+len(payload)+spareBytes)
	return spelled.inner(1, func(w wire) wire { return w.bytes(1, channel).inner(2, signer) }).bytes(2, payload)
}

// Invocation is the proposal as a chaincode with that definition is shown it.
func (p *Proposal) Invocation(definition *Definition) *Invocation {
	invocation := &Invocation{
		Definition: definition, TxID: p.TxID, Channel: p.Channel, Time: p.Time, Args: p.Args, Transient: p.Transient,
		Init: p.IsInit, Creator: p.Creator, Proposal: p.Bytes, Signature: p.Signature, PeerMSP: p.Creator.MSP,
	}
	if p.Endorsed != nil {
		invocation.Endorsed = new(p.Endorsed.Digest())
	}
	return invocation
}
