package admit

import (
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// BenchmarkClaims shows what checkClaims adds to parsing a signed transfer and checking its signature.
func BenchmarkClaims(b *testing.B) {
	public, key, _ := ed25519.GenerateKey(nil)
	now, args := time.Now(), jsonx.Raw(`{"to":"bob","amount":"1","symbol":"USD"}`)
	tx := ledger.Sign(ledger.Claims{
		Ledger: "ledger", Sender: "alice", Nonce: ledger.NewNonce(), Exp: float64(now.Unix()),
		Actions: []ledger.Action{{Contract: "token", Action: "transfer", Args: args}},
	}, key)
	b.Run("claims", func(b *testing.B) {
		for b.Loop() {
			if err := checkClaims(tx, now); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("parse and verify", func(b *testing.B) {
		for b.Loop() {
			parsed, err := ledger.ParseTransaction(tx.Body)
			if err != nil || !ledger.VerifySignatures([]*ledger.Transaction{parsed}, []ed25519.PublicKey{public})[0] {
				b.Fatal(err)
			}
		}
	})
}
