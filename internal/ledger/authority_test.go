package ledger_test

import (
	"crypto/ed25519"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

func TestOnlyAPublicKeyThatMayWriteSigns(t *testing.T) {
	public := make(ed25519.PublicKey, ed25519.PublicKeySize)
	account := ledger.Account{Keys: []ledger.Credential{
		{ID: "public", PublicKey: public},
		{ID: "public reader", PublicKey: public, ReadOnly: true},
		{ID: "api", APIKeyHash: ledger.Hash{1}},
		{ID: "api reader", APIKeyHash: ledger.Hash{2}, ReadOnly: true},
	}}
	for _, id := range []string{"public", "public reader", "api", "api reader", "unknown"} {
		if signs := account.SigningKey(id) != nil; signs != (id == "public") {
			t.Errorf("the key %q signs: %v", id, signs)
		}
		if vouched := account.Key(id).Authorizes(ledger.AuthAPIKey); vouched != (id == "api") {
			t.Errorf("the key %q is vouched for: %v", id, vouched)
		}
	}
}
