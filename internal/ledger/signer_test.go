package ledger_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/ledger"
)

func signAs(t *testing.T, key crypto.Signer) (*ledger.Transaction, []byte) {
	t.Helper()
	tx, err := ledger.SignWith(ledger.Claims{
		Ledger: "l", Sender: "alice", Nonce: "1", Exp: 1, Actions: []ledger.Action{{Contract: "c", Action: "a"}},
	}, key)
	if err != nil {
		t.Fatal(err)
	}
	public, _ := ledger.PublicKeyBytes(key.Public())
	return tx, public
}

func TestABatchTakesBothAlgorithms(t *testing.T) {
	p256, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	other, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	_, edwards, _ := ed25519.GenerateKey(nil)
	byP256, p256Key := signAs(t, p256)
	byEdwards, edwardsKey := signAs(t, edwards)
	_, otherKey := signAs(t, other)

	// An Ed25519 signature that is sound, under a header that names the other algorithm.
	signed := string(byP256.SignedBytes())
	mislabelled, err := ledger.ParseTransaction(
		signed + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(edwards, []byte(signed))))
	if err != nil {
		t.Fatal(err)
	}
	transactions := []*ledger.Transaction{byP256, byEdwards, byP256, byP256, byEdwards, mislabelled, byEdwards}
	keys := [][]byte{p256Key, edwardsKey, otherKey, edwardsKey, p256Key, edwardsKey, edwardsKey}
	want := []bool{true, true, false, false, false, false, true}
	if got := ledger.VerifySignatures(transactions, keys); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := ledger.VerifySignatures(transactions[2:4], keys[2:4]); slices.Contains(got, true) {
		t.Errorf("with nothing to batch: %v", got)
	}
	if err := jwt.SigningMethodES256.Verify(signed, byP256.Signature, &p256.PublicKey); err != nil {
		t.Errorf("a JWT library refuses the signature: %v", err)
	}
	p384, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	if _, err := ledger.SignWith(ledger.Claims{}, p384); err == nil || !strings.Contains(err.Error(), "P-256") {
		t.Errorf("with a key on P-384: %v", err)
	}
}

func TestAMirroredES256SignatureMakesNoSecondTransaction(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	tx, public := signAs(t, key)
	signature := slices.Clone(tx.Signature)
	new(big.Int).Sub(elliptic.P256().Params().N, new(big.Int).SetBytes(signature[32:])).FillBytes(signature[32:])
	mirrored, err := ledger.ParseTransaction(
		string(tx.SignedBytes()) + "." + base64.RawURLEncoding.EncodeToString(signature))
	if err != nil || !mirrored.IsSignedWith(public) || mirrored.ID != tx.ID {
		t.Fatalf("the mirrored signature: %v", err)
	}
	plain := tx.ID
	tx.Blind()
	mirrored.Blind()
	if mirrored.ID != tx.ID || tx.ID == plain {
		t.Errorf("the private ids are %s and %s, and the public one %s", tx.ID, mirrored.ID, plain)
	}
}
