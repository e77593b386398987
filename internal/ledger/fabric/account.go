package fabric

import (
	"cmp"
	"context"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"time"

	"golang.org/x/crypto/cryptobyte"
	tags "golang.org/x/crypto/cryptobyte/asn1"

	"github.com/indenture/indenture/internal/ledger"
)

// AccountsMSP is the MSP of an account whose organisation has none. No organisation can have it.
const AccountsMSP = "IndentureMSP"

// accountsIssuer names the issuer of accounts' certificates. No client's certificate may hold the text.
const accountsIssuer = "accounts.indenture.invalid"

var accountCertificates memo[string, []byte]

// AccountIdentity returns the identity that chaincode is shown for a sender who did not come through the Gateway.
func AccountIdentity(ctx context.Context, get Getter, name string) (Identity, error) {
	id, err := MSPOfAccount(ctx, get, name)
	certificate, known := accountCertificates.get(name)
	if !known {
		certificate = accountCertificate(name)
		accountCertificates.put(name, certificate)
	}
	return Identity{MSP: cmp.Or(id, AccountsMSP), Certificate: certificate}, err
}

// MSPOfAccount returns the id of the MSP of an account's organisation, or "".
func MSPOfAccount(ctx context.Context, get Getter, name string) (string, error) {
	record, err := get(ctx, ledger.AccountKey(name))
	if err != nil {
		return "", err
	}
	account, err := ledger.DecodeAccount(record)
	if err != nil {
		return "", err
	}
	return MSPOf(ctx, get, account.Organisation)
}

// accountCertificate makes up a certificate for CN=name,OU=client. Chaincode can store its bytes, so they are spelled
// here and not by crypto/x509. Nobody has its private key, and its signature is a filler.
func accountCertificate(name string) []byte {
	var (
		ecdsaWithSHA256 = asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}
		ecPublicKey     = asn1.ObjectIdentifier{1, 2, 840, 10045, 2, 1}
		p256            = asn1.ObjectIdentifier{1, 2, 840, 10045, 3, 1, 7}
		commonName      = asn1.ObjectIdentifier{2, 5, 4, 3}
		unit            = asn1.ObjectIdentifier{2, 5, 4, 11}
	)
	oid := func(id asn1.ObjectIdentifier) []byte {
		return der(func(b *cryptobyte.Builder) { b.AddASN1ObjectIdentifier(id) })
	}
	bits := func(value []byte) []byte { return der(func(b *cryptobyte.Builder) { b.AddASN1BitString(value) }) }
	integer := func(value *big.Int) []byte { return der(func(b *cryptobyte.Builder) { b.AddASN1BigInt(value) }) }
	attribute := func(id asn1.ObjectIdentifier, value string) []byte {
		return tagged(tags.SET, tagged(tags.SEQUENCE, oid(id), tagged(tags.UTF8String, []byte(value))))
	}
	seed := sha256.Sum256([]byte("indenture/fabric-account/v1\n" + name))
	algorithm := tagged(tags.SEQUENCE, oid(ecdsaWithSHA256))
	validity := der(func(b *cryptobyte.Builder) {
		b.AddASN1UTCTime(time.Unix(0, 0).UTC())
		b.AddASN1GeneralizedTime(time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC))
	})
	const version3 = 2
	signed := tagged(tags.SEQUENCE,
		tagged(tags.Tag(0).ContextSpecific().Constructed(), integer(big.NewInt(version3))),
		integer(new(big.Int).SetBytes(seed[:16])),
		algorithm,
		tagged(tags.SEQUENCE, attribute(commonName, accountsIssuer)),
		tagged(tags.SEQUENCE, validity),
		tagged(tags.SEQUENCE, attribute(unit, RoleClient), attribute(commonName, name)),
		tagged(tags.SEQUENCE, tagged(tags.SEQUENCE, oid(ecPublicKey), oid(p256)), bits(pointOf(seed))))
	filler := tagged(tags.SEQUENCE, integer(big.NewInt(1)), integer(big.NewInt(1)))
	whole := tagged(tags.SEQUENCE, signed, algorithm, bits(filler))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: whole})
}

// pointOf hashes until it has the x of a point of P-256, and returns that point uncompressed.
func pointOf(x [32]byte) []byte {
	const evenY, uncompressed = 2, 4
	for ; ; x = sha256.Sum256(x[:]) {
		if _, y := elliptic.UnmarshalCompressed(elliptic.P256(), append([]byte{evenY}, x[:]...)); y != nil {
			return append(append([]byte{uncompressed}, x[:]...), y.FillBytes(make([]byte, len(x)))...)
		}
	}
}

func der(add func(*cryptobyte.Builder)) []byte {
	var b cryptobyte.Builder
	add(&b)
	return b.BytesOrPanic()
}

func tagged(tag tags.Tag, contents ...[]byte) []byte {
	return der(func(b *cryptobyte.Builder) {
		b.AddASN1(tag, func(inner *cryptobyte.Builder) {
			for _, content := range contents {
				inner.AddBytes(content)
			}
		})
	})
}
