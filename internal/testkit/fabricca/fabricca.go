// Package fabricca makes CAs and identities like those of Fabric's test network.
package fabricca

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Certificates are valid between these times, which takes in the clocks of all tests.
var (
	validFrom  = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	validUntil = time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Identity is a certificate with its private key.
type Identity struct {
	MSP         string
	PEM         []byte
	Certificate *x509.Certificate
	Key         crypto.Signer
}

// CA is a root or an intermediate of an MSP that has NodeOUs.
type CA struct {
	Identity
	parent  *CA
	revoked []x509.RevocationListEntry
}

// Options change what Issue makes.
type Options struct {
	// Attributes are those that Fabric's CA puts into a certificate.
	Attributes map[string]string
	// Unit is client unless it is set.
	Unit     string
	NotAfter time.Time
	// Key is a new one on P-256 unless it is set.
	Key crypto.Signer
	// Edit has the last word on the certificate.
	Edit func(*x509.Certificate)
}

// New makes the root CA of an MSP.
func New(msp string) *CA { return newCA(msp, "ca."+strings.ToLower(msp)+".example.com", nil) }

// Intermediate makes a CA below this one.
func (ca *CA) Intermediate(name string) *CA { return newCA(ca.MSP, name, ca) }

func newCA(msp, name string, parent *CA) *CA {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: validUntil, IsCA: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	return &CA{Identity: certify(msp, template, Options{}, parent), parent: parent}
}

// Issue makes an identity with a common name.
func (ca *CA) Issue(name string, options Options) *Identity {
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: name, OrganizationalUnit: []string{cmp.Or(options.Unit, fabric.RoleClient)}},
		NotAfter: cmp.Or(options.NotAfter, validUntil), KeyUsage: x509.KeyUsageDigitalSignature,
	}
	if options.Attributes != nil {
		template.ExtraExtensions = []pkix.Extension{{
			Id:    asn1.ObjectIdentifier{1, 2, 3, 4, 5, 6, 7, 8, 1},
			Value: jsonx.MustMarshal(map[string]any{"attrs": options.Attributes}),
		}}
	}
	return new(certify(ca.MSP, template, options, ca))
}

func certify(msp string, template *x509.Certificate, options Options, ca *CA) Identity {
	key := options.Key
	if key == nil {
		key = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	}
	template.NotBefore, template.BasicConstraintsValid = validFrom, true
	if options.Edit != nil {
		options.Edit(template)
	}
	issuer, issuerKey := template, key
	if ca != nil {
		issuer, issuerKey = ca.Certificate, ca.Key
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey))
	return Identity{MSP: msp, PEM: encode("CERTIFICATE", der), Certificate: must(x509.ParseCertificate(der)), Key: key}
}

// Revoke adds an identity to the CA's CRL.
func (ca *CA) Revoke(identity *Identity) {
	ca.revoked = append(ca.revoked,
		x509.RevocationListEntry{SerialNumber: identity.Certificate.SerialNumber, RevocationTime: validFrom})
}

// MSPOf returns the MSP with this CA, those above it and their CRLs.
func (ca *CA) MSPOf(organisation string) fabric.SetMSP {
	set := fabric.SetMSP{MSP: fabric.MSP{ID: ca.MSP, Organisation: organisation, NodeUnits: map[string]fabric.Unit{}}}
	for _, role := range []string{fabric.RoleClient, fabric.RoleAdmin, fabric.RolePeer, fabric.RoleOrderer} {
		set.NodeUnits[role] = fabric.Unit{Name: role, Issuer: sha256.Sum256(ca.Certificate.Raw)}
	}
	for at := ca; at != nil; at = at.parent {
		if at.parent == nil {
			set.Roots = append(set.Roots, string(at.PEM))
		} else {
			set.Intermediates = append(set.Intermediates, string(at.PEM))
		}
		if at.revoked != nil {
			list := &x509.RevocationList{
				Number: big.NewInt(1), ThisUpdate: validFrom, NextUpdate: validUntil,
				RevokedCertificateEntries: at.revoked,
			}
			der := must(x509.CreateRevocationList(rand.Reader, list, at.Certificate, at.Key))
			set.CRLs = append(set.CRLs, string(encode("X509 CRL", der)))
		}
	}
	return set
}

// Action gives an organisation that exists the MSP.
func (ca *CA) Action(organisation string) ledger.Action { return ca.MSPOf(organisation).Action() }

// WriteFolder writes the MSP's folder, as Fabric's tools lay it out.
func (ca *CA) WriteFolder(dir string) error {
	set, own := ca.MSPOf(""), "cacerts/0.pem"
	if ca.parent != nil {
		own = "intermediatecerts/0.pem"
	}
	config := "NodeOUs:\n  Enable: true\n"
	for _, role := range []string{"Client", "Peer", "Admin", "Orderer"} {
		config += fmt.Sprintf("  %sOUIdentifier:\n    Certificate: %s\n    OrganizationalUnitIdentifier: %s\n", role,
			own, strings.ToLower(role))
	}
	for folder, texts := range map[string][]string{
		"cacerts": set.Roots, "intermediatecerts": set.Intermediates, "crls": set.CRLs,
	} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
		for i, text := range texts {
			if err := os.WriteFile(filepath.Join(dir, folder, fmt.Sprint(i, ".pem")), []byte(text), 0o644); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o644)
}

// Fabric returns the identity as the ledger names it.
func (i *Identity) Fabric() fabric.Identity { return fabric.Identity{MSP: i.MSP, Certificate: i.PEM} }

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
