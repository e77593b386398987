package fabric

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The limits of an MSP.
const (
	MaxAuthorities = 32 // roots and intermediates together
	MaxUnits       = 32
	// MaxRevocations bounds the entries of the CRLs in one call.
	MaxRevocations = 4_000
)

// The roles of an identity. RoleMember is that of every identity of an MSP without NodeOUs.
const (
	RoleMember  = "member"
	RoleClient  = "client"
	RoleAdmin   = "admin"
	RolePeer    = "peer"
	RoleOrderer = "orderer"
)

// MSPPrefix begins the keys of all MSPs.
const MSPPrefix = "msp:"

// MSPKey locates an MSP.
func MSPKey(id string) ledger.Key {
	return ledger.Key{Contract: ledger.FabricContract, Key: MSPPrefix + id}
}

// OrganisationKey locates the id of an organisation's MSP.
func OrganisationKey(name string) ledger.Key {
	return ledger.Key{Contract: ledger.FabricContract, Key: "organisation:" + name}
}

// ReservationKey locates the organisation that may take an id which is not in use yet.
func ReservationKey(id string) ledger.Key {
	return ledger.Key{Contract: ledger.FabricContract, Key: "reserved:" + id}
}

// revocationKey exists once a CA has revoked a serial number. It goes by the CA's key, so it outlasts a renewal of the
// CA's certificate. Each has a key of its own, so that a call does not read a long list.
func revocationKey(id string, ca *x509.Certificate, serial *big.Int) ledger.Key {
	sum := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return ledger.Key{Contract: ledger.FabricContract, Key: fmt.Sprintf("revoked:%s:%x:%x", id, sum[:16], serial)}
}

// MSP is the state record of a membership service provider: the CAs whose clients speak for an organisation.
// The id and the organisation belong to each other for good. Without roots it has no clients.
type MSP struct {
	ID           string `json:"id"`
	Organisation string `json:"organisation"`
	// Roots and Intermediates are certificates in PEM.
	Roots         []string `json:"roots,omitempty"`
	Intermediates []string `json:"intermediates,omitempty"`
	// Units, if there are any, are the organisational units of which a certificate needs one.
	Units []Unit `json:"units,omitempty"`
	// NodeUnits are Fabric's NodeOUs, by role. If there are any, a certificate needs exactly one.
	NodeUnits map[string]Unit `json:"node_units,omitempty"`
}

// Unit is an organisational unit.
type Unit struct {
	Name string `json:"name"`
	// Issuer, if set, is the SHA-256 of the certificate of the only CA that can put somebody in the unit.
	Issuer ledger.Hash `json:"issuer,omitzero"`
}

// SetMSP holds the args of "set_msp".
type SetMSP struct {
	MSP
	// CRLs are in PEM. What they revoke stays revoked, whatever later calls say.
	CRLs []string `json:"crls,omitempty"`
}

// Action makes the action of sys.fabric.
func (s SetMSP) Action() ledger.Action {
	return ledger.Action{Contract: ledger.FabricContract, Action: "set_msp", Args: jsonx.MustMarshal(s)}
}

// ReserveMSP holds the args of "reserve_msp".
type ReserveMSP struct {
	ID           string `json:"id"`
	Organisation string `json:"organisation"`
}

// Action makes the action of sys.fabric.
func (r ReserveMSP) Action() ledger.Action {
	return ledger.Action{Contract: ledger.FabricContract, Action: "reserve_msp", Args: jsonx.MustMarshal(r)}
}

// MSPChanged is the result and the event of "set_msp".
type MSPChanged struct {
	ID           string `json:"id"`
	Organisation string `json:"organisation"`
	Authorities  int    `json:"authorities"`
	// Revoked counts the certificates that were not revoked before.
	Revoked int `json:"revoked"`
}

var mspID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckMSPID says why no MSP can be given an id.
func CheckMSPID(id string) error {
	switch {
	case !mspID.MatchString(id):
		return errors.New("an MSP's id has 1 to 64 letters and digits, and after the first character . _ -")
	case strings.EqualFold(id, AccountsMSP):
		return fmt.Errorf("%s is kept for the accounts that have no MSP", AccountsMSP)
	}
	return nil
}

// Getter reads one key of the state. It gives nil for one that is absent.
type Getter func(ctx context.Context, key ledger.Key) (jsonx.Raw, error)

// OrganisationOf returns the organisation that has an MSP, or "".
func OrganisationOf(ctx context.Context, get Getter, id string) (string, error) {
	if !mspID.MatchString(id) {
		return "", nil
	}
	var record struct {
		Organisation string `json:"organisation"`
	}
	err := get.decode(ctx, MSPKey(id), &record)
	return record.Organisation, err
}

// MSPOf returns the id of an organisation's MSP, or "".
func MSPOf(ctx context.Context, get Getter, organisation string) (id string, err error) {
	if organisation != "" {
		err = get.decode(ctx, OrganisationKey(organisation), &id)
	}
	return id, err
}

func (get Getter) decode(ctx context.Context, key ledger.Key, into any) error {
	value, err := get(ctx, key)
	if err != nil || value == nil {
		return err
	}
	return jsonx.Unmarshal(value, into)
}

// authority is a CA of an MSP.
type authority struct {
	*x509.Certificate
	parent *authority // nil for a root
	// inner is set if it has issued an intermediate. As on Fabric, it then issues no identities.
	inner bool
}

// authorities parses the CAs, and finds each intermediate's issuer.
func (m *MSP) authorities() ([]*authority, error) {
	if len(m.Roots)+len(m.Intermediates) > MaxAuthorities {
		return nil, fmt.Errorf("an MSP has at most %d CAs", MaxAuthorities)
	}
	var all []*authority
	for i, text := range slices.Concat(m.Roots, m.Intermediates) {
		// Whatever else the text holds would be on the ledger for ever, and it might be a private key.
		if strings.Count(text, "-----BEGIN") != 1 {
			return nil, fmt.Errorf("CA %d must be one certificate in PEM", i+1)
		}
		certificate, err := parseAuthority([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("CA %d: %w", i+1, err)
		}
		all = append(all, &authority{Certificate: certificate})
	}
	// Those before linked reach a root. Each in turn takes in the ones that it has issued.
	linked := len(m.Roots)
	for parent := 0; parent < linked; parent++ {
		for i := linked; i < len(all); i++ {
			if hasIssued(all[parent].Certificate, all[i].Certificate) {
				all[i].parent, all[parent].inner = all[parent], true
				all[i], all[linked] = all[linked], all[i]
				linked++
			}
		}
	}
	if linked < len(all) {
		return nil, fmt.Errorf("the intermediate %q does not lead to one of the roots", all[linked].Subject)
	}
	return all, nil
}

// mayIssue reports whether the CA could issue an identity at a time.
func (a *authority) mayIssue(at time.Time) bool {
	for ca, below := a, 0; ca != nil; ca, below = ca.parent, below+1 {
		if !isValidAt(ca.Certificate, at) || ca.MaxPathLen >= 0 && below > ca.MaxPathLen {
			return false
		}
	}
	return !a.inner
}

// Check says why the MSP cannot be set. Otherwise it returns the keys that record what its CRLs revoke.
func (s *SetMSP) Check() (revoked []ledger.Key, err error) {
	if err := CheckMSPID(s.ID); err != nil {
		return nil, err
	}
	authorities, err := s.authorities()
	if err != nil {
		return nil, err
	}
	if err := s.checkUnits(authorities); err != nil {
		return nil, err
	}
	if len(s.CRLs) > MaxAuthorities {
		return nil, fmt.Errorf("one call takes at most %d CRLs", MaxAuthorities)
	}
	for i, text := range s.CRLs {
		keys, err := s.revocations(authorities, text)
		if err != nil {
			return nil, fmt.Errorf("CRL %d: %w", i+1, err)
		}
		if revoked = append(revoked, keys...); len(revoked) > MaxRevocations {
			return nil, fmt.Errorf("the CRLs of one call revoke at most %d certificates", MaxRevocations)
		}
	}
	return revoked, nil
}

func (m *MSP) revocations(authorities []*authority, text string) (keys []ledger.Key, _ error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil || strings.Count(text, "-----BEGIN") != 1 {
		return nil, errors.New("it must be one CRL in PEM")
	}
	list, err := x509.ParseRevocationList(block.Bytes)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(authorities, func(ca *authority) bool {
		return hasSigned(ca.Certificate, list.RawIssuer, list.SignatureAlgorithm, list.RawTBSRevocationList,
			list.Signature)
	})
	if at < 0 {
		return nil, errors.New("none of the MSP's CAs has signed it")
	}
	for _, entry := range list.RevokedCertificateEntries {
		if entry.SerialNumber.BitLen() <= maxSerialBits { // no other certificate is accepted anyway
			keys = append(keys, revocationKey(m.ID, authorities[at].Certificate, entry.SerialNumber))
		}
	}
	return keys, nil
}

var nodeRoles = []string{RoleClient, RoleAdmin, RolePeer, RoleOrderer}

func (m *MSP) checkUnits(authorities []*authority) error {
	if len(m.Units) > MaxUnits {
		return fmt.Errorf("an MSP has at most %d units", MaxUnits)
	}
	units, names := slices.Clone(m.Units), map[string]bool{}
	for _, role := range nodeRoles {
		if unit, given := m.NodeUnits[role]; given {
			units, names[unit.Name] = append(units, unit), true
		}
	}
	if len(names) != len(m.NodeUnits) {
		return fmt.Errorf("node_units has a different unit for each of some of %s", strings.Join(nodeRoles, ", "))
	}
	for _, unit := range units {
		if unit.Name == "" || unit.Issuer != (ledger.Hash{}) && !slices.ContainsFunc(authorities, unit.isOf) {
			return fmt.Errorf("the unit %.80q needs a name, and as its issuer one of the MSP's CAs", unit.Name)
		}
	}
	return nil
}

func (u Unit) isOf(ca *authority) bool {
	return u.Issuer == ledger.Hash{} || u.Issuer == sha256.Sum256(ca.Raw)
}

// roleOf returns "" for a certificate that lacks the units which the MSP asks for.
func (m *MSP) roleOf(c *x509.Certificate, issuer *authority) (found string) {
	held := c.Subject.OrganizationalUnit
	if len(m.Units) > 0 &&
		!slices.ContainsFunc(m.Units, func(u Unit) bool { return slices.Contains(held, u.Name) && u.isOf(issuer) }) {
		return ""
	}
	if len(m.NodeUnits) == 0 {
		return RoleMember
	}
	for _, name := range held {
		for role, unit := range m.NodeUnits {
			if unit.Name != name {
				continue
			}
			if found != "" || !unit.isOf(issuer) {
				return ""
			}
			found = role
		}
	}
	return found
}
