package fabric

import (
	"bytes"
	"context"
	"crypto"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ParseIdentity decodes Fabric's SerializedIdentity. It does not look at the certificate.
func ParseIdentity(serialized []byte) (Identity, error) {
	var err error
	fields := readMessage(serialized, &err)
	identity := Identity{MSP: fields.text(1), Certificate: fields.bytes(2)}
	if err == nil && !mspID.MatchString(identity.MSP) {
		err = fmt.Errorf("%.80q is no MSP's id", identity.MSP)
	}
	if err != nil {
		return Identity{}, fmt.Errorf("the client's identity: %w", err)
	}
	return identity, nil
}

// Serialize encodes Fabric's SerializedIdentity.
func (i Identity) Serialize() []byte { return i.appendTo(nil) }

// usualIdentityBytes on the stack spare most identities an allocation.
const usualIdentityBytes = 1536

func (i Identity) appendTo(w wire) wire { return w.text(1, i.MSP).bytes(2, i.Certificate) }

// Client is an identity that its MSP stands behind.
type Client struct {
	Identity
	Organisation, Role string

	key crypto.PublicKey
}

// Verify checks one of the client's signatures.
func (c *Client) Verify(message, signature []byte) error { return verify(c.key, message, signature) }

// MayCall refuses a peer or an orderer, as the Writers policy of Fabric's sample configuration does.
func (c *Client) MayCall() error {
	if c.Role == RolePeer || c.Role == RoleOrderer {
		return ledger.Refuse("invalid_identity/role", c.MSP, c.Role)
	}
	return nil
}

// Verifier checks identities against MSPs, and remembers the signatures that it has found good. Its verdicts and its
// reads do not depend on what it remembers. The zero value is ready, and it is safe for concurrent use.
type Verifier struct {
	msps      memo[string, *loadedMSP]
	issued    memo[ledger.Hash, *issued]
	proposals memo[ledger.Hash, struct{}]
}

type loadedMSP struct {
	MSP
	stored      jsonx.Raw
	authorities []*authority
}

// issued is what follows from a certificate and its MSP's record alone.
type issued struct {
	msp         *loadedMSP
	key         crypto.PublicKey
	role        string
	from, until time.Time
	// revocations are the keys of which none may exist.
	revocations []ledger.Key
}

// Identify refuses, with a *ledger.Error, an identity that its MSP does not stand behind at a time.
func (v *Verifier) Identify(ctx context.Context, get Getter, identity Identity, now time.Time) (Client, error) {
	record, err := get(ctx, MSPKey(identity.MSP))
	if err != nil {
		return Client{}, err
	}
	found, err := v.findIssuer(record, identity)
	if err != nil {
		return Client{}, err
	}
	if now.Add(TimeWindow).Before(found.from) || now.After(found.until) {
		return Client{}, ledger.Refuse("invalid_identity/expired", identity.MSP, found.from.Format(time.RFC3339),
			found.until.Format(time.RFC3339))
	}
	for _, key := range found.revocations {
		revoked, err := get(ctx, key)
		if err != nil {
			return Client{}, err
		}
		if revoked != nil {
			return Client{}, ledger.Refuse("invalid_identity/revoked", identity.MSP)
		}
	}
	return Client{Identity: identity, Organisation: found.msp.Organisation, Role: found.role, key: found.key}, nil
}

// WasIssued reports whether an identity was an organisation's under one value of its MSP's record, leaving expiry and
// revocation aside.
func (v *Verifier) WasIssued(record jsonx.Raw, identity Identity, organisation string) bool {
	found, err := v.findIssuer(record, identity)
	return err == nil && found.msp.Organisation == organisation
}

func (v *Verifier) findIssuer(record jsonx.Raw, identity Identity) (*issued, error) {
	msp, err := v.load(record, identity.MSP)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(identity.appendTo(make(wire, 0, usualIdentityBytes)))
	if known, found := v.issued.get(hash); found && known.msp == msp {
		return known, nil
	}
	c, err := parseClient(identity.Certificate)
	if err != nil {
		return nil, ledger.Refuse("invalid_identity/form", identity.MSP, err)
	}
	// As on Fabric, a CA must have been valid when the certificate began to be, and may have expired since.
	at := slices.IndexFunc(msp.authorities, func(ca *authority) bool {
		return ca.mayIssue(c.NotBefore.Add(time.Second)) && hasIssued(ca.Certificate, c)
	})
	if at < 0 {
		return nil, ledger.Refuse("invalid_identity/untrusted", identity.MSP)
	}
	issuer := msp.authorities[at]
	found := &issued{
		msp: msp, key: c.PublicKey, role: msp.roleOf(c, issuer),
		from: c.NotBefore.UTC(), until: c.NotAfter.UTC(),
	}
	if found.role == "" {
		return nil, ledger.Refuse("invalid_identity/unit", identity.MSP)
	}
	for ca, serial := issuer, c.SerialNumber; ca != nil; ca, serial = ca.parent, ca.SerialNumber {
		found.revocations = append(found.revocations, revocationKey(msp.ID, ca.Certificate, serial))
	}
	v.issued.put(hash, found)
	return found, nil
}

func (v *Verifier) load(record jsonx.Raw, id string) (_ *loadedMSP, err error) {
	msp, found := v.msps.get(id)
	if jsonx.IsNull(record) {
		return nil, ledger.Refuse("invalid_identity/unknown_msp", id)
	}
	if !found || !bytes.Equal(msp.stored, record) {
		msp = &loadedMSP{stored: record}
		if err = jsonx.Unmarshal(record, &msp.MSP); err == nil {
			msp.authorities, err = msp.MSP.authorities()
		}
		if err != nil {
			return nil, fmt.Errorf("stored MSP %s: %w", id, err)
		}
		v.msps.put(id, msp)
	}
	if len(msp.Roots) == 0 {
		return nil, ledger.Refuse("invalid_identity/unknown_msp", id)
	}
	return msp, nil
}

// VerifyProposal checks a proposal's signature, and remembers it for VerifySubmission.
func (v *Verifier) VerifyProposal(client *Client, p *Proposal) error {
	err := client.Verify(p.Bytes, p.Signature)
	if err == nil {
		v.proposals.put(p.signedHash(), struct{}{})
	}
	return err
}

// VerifySubmission is VerifyTransaction for the results of OpenEnvelope. It spares a second check of the proposal.
func (v *Verifier) VerifySubmission(client *Client, p *Proposal, payload, signature []byte) error {
	if err := client.Verify(payload, signature); err != nil {
		return err
	}
	hash := p.signedHash()
	if _, good := v.proposals.get(hash); good {
		v.proposals.forget(hash)
		return nil
	}
	return client.Verify(p.Bytes, p.Signature)
}

func (p *Proposal) signedHash() ledger.Hash {
	sum := sha256.Sum256(p.Bytes)
	return sha256.Sum256(append(sum[:], p.Signature...))
}
