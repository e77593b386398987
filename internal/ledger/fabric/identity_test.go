package fabric_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/hyperledger/fabric-chaincode-go/v2/pkg/cid"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabricca"
)

var today = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type world map[ledger.Key]jsonx.Raw

func (w world) get(_ context.Context, key ledger.Key) (jsonx.Raw, error) { return w[key], nil }

func (w world) with(t testing.TB, set fabric.SetMSP) world {
	t.Helper()
	revoked, err := set.Check()
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range revoked {
		w[key] = jsonx.Raw("true")
	}
	w[fabric.MSPKey(set.ID)] = jsonx.MustMarshal(set.MSP)
	w[fabric.OrganisationKey(set.Organisation)] = jsonx.MustMarshal(set.ID)
	return w
}

// verdict is the client's role, or the case of its refusal.
func (w world) verdict(verifier *fabric.Verifier, identity fabric.Identity) string {
	client, err := verifier.Identify(context.Background(), w.get, identity, today)
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		return refusal.Facts["case"]
	}
	if err != nil {
		return err.Error()
	}
	return client.Role
}

func TestAnMSPStandsBehindItsOwnValidCertificatesOnly(t *testing.T) {
	t.Setenv("GODEBUG", "x509negativeserial=1,urlstrictcolons=0")
	ca := fabricca.New("Org1MSP")
	issue := func(options fabricca.Options) fabric.Identity { return ca.Issue("User1", options).Fabric() }
	edited := func(edit func(*x509.Certificate)) fabric.Identity { return issue(fabricca.Options{Edit: edit}) }
	revoked := ca.Issue("User2", fabricca.Options{})
	ca.Revoke(revoked)
	_, ed, _ := ed25519.GenerateKey(rand.Reader)
	p224, _ := ecdsa.GenerateKey(elliptic.P224(), rand.Reader)
	state := world{}.with(t, ca.MSPOf("org1")).with(t, fabricca.New("Org2MSP").MSPOf("org2"))
	good := issue(fabricca.Options{})
	var verifier fabric.Verifier
	for name, test := range map[string]struct {
		fabric.Identity
		want string
	}{
		"a client":           {good, "client"},
		"a peer":             {issue(fabricca.Options{Unit: "peer"}), "peer"},
		"Ed25519":            {issue(fabricca.Options{Key: ed}), "client"},
		"with CRLF":          {fabric.Identity{MSP: "Org1MSP", Certificate: crlf(good.Certificate)}, "client"},
		"for another MSP":    {fabric.Identity{MSP: "Org2MSP", Certificate: good.Certificate}, "untrusted"},
		"for no MSP":         {fabric.Identity{MSP: "org1msp", Certificate: good.Certificate}, "unknown_msp"},
		"a CA of that name":  {fabricca.New("Org1MSP").Issue("User1", fabricca.Options{}).Fabric(), "untrusted"},
		"an unlisted sub-CA": {ca.Intermediate("sub").Issue("User1", fabricca.Options{}).Fabric(), "untrusted"},
		"the CA itself":      {ca.Fabric(), "form"},
		"Idemix":             {fabric.Identity{MSP: "Org1MSP", Certificate: []byte("\x0a\x20nym")}, "form"},
		"a weak key":         {issue(fabricca.Options{Key: p224}), "form"},
		"revoked":            {revoked.Fabric(), "revoked"},
		"expired":            {issue(fabricca.Options{NotAfter: today.Add(-time.Second)}), "expired"},
		"not valid yet":      {edited(func(c *x509.Certificate) { c.NotBefore = today.Add(time.Hour) }), "expired"},
		"older than its CA": {edited(func(c *x509.Certificate) { c.NotBefore = c.NotBefore.Add(-time.Hour) }),
			"untrusted"},
		"no role": {issue(fabricca.Options{Unit: "sales"}), "unit"},
		"two roles": {edited(func(c *x509.Certificate) { c.Subject.OrganizationalUnit = []string{"client", "admin"} }),
			"unit"},
		"an account's issuer": {edited(func(c *x509.Certificate) {
			c.Subject.CommonName = "alice::CN=accounts.indenture.invalid"
		}), "form"},
		"an unknown critical extension": {edited(func(c *x509.Certificate) {
			c.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 3}, Critical: true}}
		}), "form"},
		"a URI that only GODEBUG allows": {edited(func(c *x509.Certificate) {
			names, _ := asn1.Marshal([]asn1.RawValue{{Class: 2, Tag: 6, Bytes: []byte("http://a:1:2")}})
			c.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 17}, Value: names}}
		}), "form"},
	} {
		for range 2 { // the second verdict is remembered
			if got := state.verdict(&verifier, test.Identity); got != test.want {
				t.Errorf("%s: %s, want %s", name, got, test.want)
			}
		}
	}
	state.with(t, fabricca.New("Org1MSP").MSPOf("org1"))
	if got := state.verdict(&verifier, good); got != "untrusted" {
		t.Errorf("after its CA was replaced: %s", got)
	}
}

func crlf(text []byte) []byte { return []byte(strings.ReplaceAll(string(text), "\n", "\r\n")) }

func TestIntermediatesIssueAndAreRevokedWithTheirClients(t *testing.T) {
	root := fabricca.New("Org1MSP")
	upper := root.Intermediate("upper")
	lower := upper.Intermediate("lower")
	var verifier fabric.Verifier
	plain := lower.MSPOf("org1")
	plain.NodeUnits = nil
	state, user := world{}.with(t, plain), lower.Issue("User1", fabricca.Options{}).Fabric()
	if got := state.verdict(&verifier, user); got != fabric.RoleMember {
		t.Errorf("under two intermediates: %s", got)
	}
	if got := state.verdict(&verifier, upper.Issue("User2", fabricca.Options{}).Fabric()); got != "untrusted" {
		t.Errorf("from a CA that has an intermediate below it: %s", got)
	}
	plain.Units = []fabric.Unit{{Name: "client", Issuer: sha256.Sum256(upper.Certificate.Raw)}}
	if got := state.with(t, plain).verdict(&verifier, user); got != "unit" {
		t.Errorf("in a unit that is another CA's: %s", got)
	}
	root.Revoke(&upper.Identity)
	if got := state.with(t, lower.MSPOf("org1")).verdict(&verifier, user); got != "revoked" {
		t.Errorf("under a revoked intermediate: %s", got)
	}
}

func TestAnMSPThatCannotWorkIsRefused(t *testing.T) {
	ca, other := fabricca.New("Org1MSP"), fabricca.New("Org1MSP")
	other.Revoke(other.Issue("User1", fabricca.Options{}))
	for want, edit := range map[string]func(*fabric.SetMSP){
		"kept for the accounts": func(s *fabric.SetMSP) { s.ID = "indenturemsp" },
		"1 to 64":               func(s *fabric.SetMSP) { s.ID = "Org:1" },
		"is no CA":              func(s *fabric.SetMSP) { s.Roots[0] = string(ca.Issue("u", fabricca.Options{}).PEM) },
		"one certificate":       func(s *fabric.SetMSP) { s.Roots[0] += string(other.PEM) },
		"does not lead":         func(s *fabric.SetMSP) { s.Intermediates = []string{string(other.PEM)} },
		"none of the MSP's CAs": func(s *fabric.SetMSP) { s.CRLs = other.MSPOf("").CRLs },
		"as its issuer":         func(s *fabric.SetMSP) { s.NodeUnits = other.MSPOf("").NodeUnits },
		"a different unit":      func(s *fabric.SetMSP) { s.NodeUnits["auditor"] = fabric.Unit{Name: "auditor"} },
	} {
		set := ca.MSPOf("org1")
		edit(&set)
		if _, err := set.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASignatureHasOneSpelling(t *testing.T) {
	ca := fabricca.New("Org1MSP")
	user, message := ca.Issue("User1", fabricca.Options{}), []byte("message")
	state := world{}.with(t, ca.MSPOf("org1"))
	client, err := new(fabric.Verifier).Identify(t.Context(), state.get, user.Fabric(), today)
	signature := user.Sign(message)
	if err := errors.Join(err, client.Verify(message, signature)); err != nil {
		t.Fatal(err)
	}
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(signature, &pair); err != nil {
		t.Fatal(err)
	}
	pair.S.Sub(elliptic.P256().Params().N, pair.S)
	high, _ := asn1.Marshal(pair)
	if err := client.Verify(message, high); err == nil || !strings.Contains(err.Error(), "low-S") {
		t.Errorf("a high s: %v", err)
	}
	if client.Verify(message, append(signature, 0)) == nil || client.Verify([]byte("other"), signature) == nil {
		t.Error("a longer signature, or another message, passed")
	}
}

type creator []byte

func (c creator) GetCreator() ([]byte, error) { return c, nil }

func TestChaincodeReadsAnAccountsIdentity(t *testing.T) {
	ca := fabricca.New("Org1MSP")
	state := world{ledger.AccountKey("alice"): jsonx.MustMarshal(ledger.Account{Organisation: "org1"})}.
		with(t, ca.MSPOf("org1"))
	for name, want := range map[string]string{"alice": "Org1MSP", "bob": fabric.AccountsMSP} {
		identity, _ := fabric.AccountIdentity(t.Context(), state.get, name)
		read, err := cid.New(creator(identity.Serialize()))
		if err != nil {
			t.Fatal(err)
		}
		msp, _ := read.GetMSPID()
		certificate, _ := read.GetX509Certificate()
		if msp != want || certificate.Subject.String() != "CN="+name+",OU=client" {
			t.Errorf("%s is %s of %s", name, certificate.Subject, msp)
		}
		identity.MSP = "Org1MSP"
		if got := state.verdict(new(fabric.Verifier), identity); got != "form" {
			t.Errorf("as a client, %s is %s", name, got)
		}
	}
	// Chaincode may have stored these bytes.
	identity, _ := fabric.AccountIdentity(t.Context(), state.get, "alice")
	if sum := sha256.Sum256(identity.Certificate); hex.EncodeToString(sum[:8]) != "d6b3b23cd844f591" {
		t.Errorf("alice's certificate has changed, to the hash %x", sum[:8])
	}
}
