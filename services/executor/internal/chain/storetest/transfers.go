package storetest

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Transfer makes up a transaction and a receipt like those of a signed transfer of token between two of so many
// accounts. The signature is random bytes, which are quicker to make and no easier to store.
func Transfer(source *rand.ChaCha8, accounts int, at time.Time) (*ledger.Transaction, *ledger.Receipt) {
	random := rand.New(source)
	randomBytes := func(count int) []byte {
		made := make([]byte, count)
		_, _ = source.Read(made) // it never fails
		return made
	}
	first := random.IntN(accounts)
	from, to := fmt.Sprint("a", first), fmt.Sprint("a", (first+1+random.IntN(accounts-1))%accounts)
	args := jsonx.Raw(fmt.Sprintf(`{"to":%q,"amount":"%d","symbol":"USD"}`, to, 1+random.IntN(100)))
	tx := ledger.Vouch(ledger.Claims{
		Ledger: LedgerID[32:], Sender: from, Exp: float64(at.Add(time.Hour).Unix()),
		Nonce:   ledger.Nonce(base32.StdEncoding.EncodeToString(randomBytes(20))[:26]),
		Actions: []ledger.Action{{Contract: "token", Action: "transfer", Args: args}},
	})
	tx.Signature = randomBytes(64)
	tx.Body = "eyJhbGciOiJFZERTQSJ9" + tx.Body[len("eyJhbGciOiJub25lIn0"):] +
		base64.RawURLEncoding.EncodeToString(tx.Signature)
	tx.ID = sha256.Sum256(tx.SignedBytes())
	receipt := &ledger.Receipt{
		Rules: ledger.FirstRules, ID: tx.ID, TransactionType: ledger.TypeCall, Sender: from,
		Auth: ledger.AuthSignature, KeyID: "main", Status: ledger.StatusExecuted, Time: at,
		Seed: ledger.Hash(randomBytes(32)), Reads: ledger.Hash(randomBytes(32)), SizeBytes: len(tx.Body),
		CPUMicros: random.Int64N(40),
		Actions: []ledger.Trace{
			{Receiver: "token", Code: "token", Action: "transfer", Sender: from, Version: 1, Args: args},
		},
	}
	for _, account := range []string{min(from, to), max(from, to)} {
		balance := fmt.Sprintf(`"%d"`, 999_000+random.IntN(2000))
		receipt.Actions[0].Events = append(receipt.Actions[0].Events, ledger.Event{
			Event: "balance",
			Args:  jsonx.Raw(fmt.Sprintf(`{"account":%q,"symbol":"USD","balance":%s}`, account, balance)),
		})
		receipt.Writes = append(receipt.Writes, ledger.Write{
			Key: ledger.Key{Contract: "token", Key: "balance:USD:" + account}, Value: jsonx.Raw(balance),
		})
	}
	return tx, receipt
}
