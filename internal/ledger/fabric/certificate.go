package fabric

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Certificates decide results, so nothing here may depend on the machine. x509.Certificate.Verify is not used: it has
// a clock, may have the system's roots, and changes with GODEBUG and between releases of Go.

const (
	// MaxCertificateBytes bounds a certificate in PEM.
	MaxCertificateBytes = 16 << 10
	maxSerialBits       = 256
	minRSABits          = 2048
	maxRSABits          = 8192
)

var nameConstraints = asn1.ObjectIdentifier{2, 5, 29, 30}

// parseCertificate reads the first block of a PEM text, as a peer and the shims do.
func parseCertificate(text []byte) (*x509.Certificate, error) {
	if len(text) > MaxCertificateBytes {
		return nil, fmt.Errorf("a certificate has at most %d bytes", MaxCertificateBytes)
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("it is no X.509 certificate in PEM; Idemix is not supported")
	}
	c, err := x509.ParseCertificate(block.Bytes)
	switch {
	case err != nil:
		return nil, err
	case c.SerialNumber.Sign() < 0 || slices.ContainsFunc(c.URIs, hasStrayColon):
		return nil, errors.New("its serial number or a URI in it is malformed") // GODEBUG can let these through
	case c.SerialNumber.BitLen() > maxSerialBits:
		return nil, fmt.Errorf("its serial number has more than %d bits", maxSerialBits)
	case len(c.UnhandledCriticalExtensions) > 0:
		return nil, fmt.Errorf("it has the unknown critical extension %s", c.UnhandledCriticalExtensions[0])
	case len(c.ExtKeyUsage)+len(c.UnknownExtKeyUsage) > 0 && !slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageAny) &&
		!slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageServerAuth):
		return nil, errors.New("its extended key usage lacks serverAuth, which a peer refuses too")
	}
	return c, nil
}

func hasStrayColon(uri *url.URL) bool {
	return !strings.HasPrefix(uri.Host, "[") && strings.Count(uri.Host, ":") > 1
}

// parseClient reads the certificate of an identity.
func parseClient(text []byte) (*x509.Certificate, error) {
	c, err := parseCertificate(text)
	switch {
	case err != nil:
		return nil, err
	case c.IsCA:
		return nil, errors.New("it is a CA's certificate")
	case !isSigningKey(c.PublicKey):
		return nil, errors.New("its key is not Ed25519, or ECDSA on P-256 or P-384")
	}
	// Chaincode tells clients apart by subject and issuer.
	for _, name := range slices.Concat(c.Subject.Names, c.Issuer.Names) {
		if strings.Contains(fmt.Sprint(name.Value), accountsIssuer) {
			return nil, fmt.Errorf("the name %s is kept for the ledger's accounts", accountsIssuer)
		}
	}
	return c, nil
}

// parseAuthority reads the certificate of a CA.
func parseAuthority(text []byte) (*x509.Certificate, error) {
	c, err := parseCertificate(text)
	if err != nil {
		return nil, err
	}
	key, isRSA := c.PublicKey.(*rsa.PublicKey)
	switch {
	case !c.BasicConstraintsValid || !c.IsCA || c.KeyUsage != 0 && c.KeyUsage&x509.KeyUsageCertSign == 0:
		return nil, fmt.Errorf("%q is no CA", c.Subject)
	case !isSigningKey(c.PublicKey) && (!isRSA || key.N.BitLen() < minRSABits || key.N.BitLen() > maxRSABits):
		return nil, fmt.Errorf("the key of %q is not Ed25519, ECDSA on P-256 or P-384, or RSA of %d to %d bits",
			c.Subject, minRSABits, maxRSABits)
	}
	for _, extension := range c.Extensions {
		if extension.Id.Equal(nameConstraints) {
			return nil, fmt.Errorf("%q has name constraints, which are not supported", c.Subject)
		}
	}
	return c, nil
}

func isSigningKey(key crypto.PublicKey) bool {
	point, isECDSA := key.(*ecdsa.PublicKey)
	_, isEd25519 := key.(ed25519.PublicKey)
	return isEd25519 || isECDSA && (point.Curve == elliptic.P256() || point.Curve == elliptic.P384())
}

// hasSigned reports whether a CA signed a certificate or a CRL that names it as the issuer.
func hasSigned(ca *x509.Certificate, issuer []byte, algorithm x509.SignatureAlgorithm, signed, signature []byte) bool {
	switch algorithm {
	case x509.ECDSAWithSHA256, x509.ECDSAWithSHA384, x509.ECDSAWithSHA512, x509.PureEd25519,
		x509.SHA256WithRSA, x509.SHA384WithRSA, x509.SHA512WithRSA,
		x509.SHA256WithRSAPSS, x509.SHA384WithRSAPSS, x509.SHA512WithRSAPSS:
		return bytes.Equal(issuer, ca.RawSubject) && ca.CheckSignature(algorithm, signed, signature) == nil
	}
	return false
}

func hasIssued(ca, c *x509.Certificate) bool {
	return hasSigned(ca, c.RawIssuer, c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature)
}

func isValidAt(c *x509.Certificate, at time.Time) bool {
	return !at.Before(c.NotBefore) && !at.After(c.NotAfter)
}

var errSignature = errors.New("the signature is not by the key of the client's certificate")

// verify checks a client's signature as a peer does. ECDSA is over SHA-256 and in DER. Its s must be in the lower
// half, or anybody could make a second signature of a first.
func verify(key crypto.PublicKey, message, signature []byte) error {
	switch key := key.(type) {
	case ed25519.PublicKey:
		if ed25519.Verify(key, message, signature) {
			return nil
		}
	case *ecdsa.PublicKey:
		digest := sha256.Sum256(message)
		var pair struct{ R, S *big.Int }
		if _, err := asn1.Unmarshal(signature, &pair); err != nil || !ecdsa.VerifyASN1(key, digest[:], signature) {
			return errSignature
		}
		if pair.S.Lsh(pair.S, 1).Cmp(key.Params().N) > 0 {
			return errors.New("the signature's s is in the upper half of the curve's order; Fabric needs low-S")
		}
		return nil
	}
	return errSignature
}
