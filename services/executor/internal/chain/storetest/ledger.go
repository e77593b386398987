package storetest

import (
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// LedgerID is the id of every Ledger.
const LedgerID = "0000000000000000000000000000000000000000000000000000000000000001"

// Contract owns the keys that Key names.
const Contract = "a"

var (
	signer = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	start  = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

// Ledger is a chain whose receipts are made up by a test. No contract runs.
type Ledger struct {
	*chain.Chain
	t *testing.T
}

// Open begins a term on a store.
func Open(t *testing.T, store chain.Store) *Ledger {
	t.Helper()
	opened, err := chain.Open(t.Context(), store, LedgerID, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	return &Ledger{opened, t}
}

// Key names a key of Contract.
func Key(name string) ledger.Key { return ledger.Key{Contract: Contract, Key: name} }

// Set writes JSON to a key of Contract. The value "null" deletes.
func Set(name, value string) ledger.Write {
	return ledger.Write{Key: Key(name), Value: jsonx.Raw(value)}
}

// Signed returns a signed transaction. Two are the same only if both arguments are.
func Signed(nonce ledger.Nonce, action string) *ledger.Transaction {
	return ledger.Sign(ledger.Claims{
		Ledger: LedgerID, Sender: "alice", Nonce: nonce, Exp: float64(start.Unix()),
		Actions: []ledger.Action{{Contract: Contract, Action: action, Args: jsonx.Raw("{}")}},
	}, signer)
}

// Settle applies a new transaction with the writes to the state. Each is dated a second after the last.
func (l *Ledger) Settle(writes ...ledger.Write) chain.Entry {
	return l.SettleAs(Signed(ledger.NewNonce(), "do"), writes...)
}

// SettleAs is Settle for a given transaction.
func (l *Ledger) SettleAs(tx *ledger.Transaction, writes ...ledger.Write) chain.Entry {
	l.t.Helper()
	return l.SettleWith(tx, func(receipt *ledger.Receipt) { receipt.Writes = writes })
}

// SettleWith is SettleAs with a receipt that the test completes.
func (l *Ledger) SettleWith(tx *ledger.Transaction, complete func(*ledger.Receipt)) chain.Entry {
	l.t.Helper()
	view := l.State.Latest()
	defer view.Close()
	receipt := &ledger.Receipt{
		Rules: ledger.FirstRules, ID: tx.ID, Sender: tx.Sender, Auth: ledger.AuthSignature,
		Status: ledger.StatusExecuted, Time: start.Add(time.Duration(view.Size()) * time.Second),
	}
	complete(receipt)
	replaced, err := view.Bases(l.t.Context(), receipt)
	if err != nil {
		l.t.Fatal(err)
	}
	leaf := receipt.Append(nil)
	l.State.Apply(receipt, leaf, replaced)
	return chain.Entry{Transaction: tx, Receipt: receipt, Leaf: leaf, Replaced: replaced}
}

// Next seals entries as the next block, and does not commit it.
func (l *Ledger) Next(entries ...chain.Entry) *chain.Block { return l.Seal(entries, nil, signer) }

// Add seals and commits a block.
func (l *Ledger) Add(entries ...chain.Entry) *chain.Block {
	l.t.Helper()
	block := l.Next(entries...)
	if err := l.Commit(l.t.Context(), block); err != nil {
		l.t.Fatal(err)
	}
	return block
}
